"""What the users of one tarball will notice in the next."""

from collections.abc import Collection, Iterator

import nodesemver

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems.npm import scripts, targets
from draftgate.ecosystems.npm.manager import admits_node
from draftgate.ecosystems.npm.manifest import FILE, PRODUCTION, Package
from draftgate.model import Finding
from draftgate.products.losses import Losses

_WHERE = f"tarball!{FILE}"


def compare(
    before: Archive, after: Archive, losses: Losses, left_out: Collection[str] | None
) -> Iterator[Finding]:
    """With None for `left_out`, a change is told beside the loss that follows from it."""
    old, new = Package.in_archive(before), Package.in_archive(after)
    earlier = scripts.on_install(before, old)
    for name, script in scripts.on_install(after, new).items():
        if earlier.get(name) != script:
            message = (
                f"The script `{name}` is {'changed' if name in earlier else 'new'}, and runs on every "
                f"machine that installs the package: {script}"
            )
            remedy = "Check that it is meant, and what it does."
            yield finding("changes.install-script", _WHERE, message, remedy)
    known = old.needs(*PRODUCTION, "peerDependencies")
    for name, wanted in new.needs(*PRODUCTION, "peerDependencies").items():
        # An alias or an address can put another package behind a known name.
        if name not in known or (wanted != known[name] and nodesemver.valid_range(wanted, True) is None):
            remedy = "Check that the name is spelt right, and that you trust the package."
            message = f"There is a new dependency: {name} {wanted}."
            yield finding("changes.dependency", _WHERE, message, remedy)
    lines = [f"new: the command {name}" for name in new.commands if name not in old.commands]
    dropped = [f"the command {name}" for name in old.commands if name not in new.commands]
    lines += [f"gone: {command}" for command in dropped if command not in losses.told]
    gone = losses.over(dict.fromkeys(_ways_in(before, old) - _ways_in(after, new), FILE))
    # That `require` no longer works is all that users notice of a new `type`.
    is_lost = old.name in losses.told or any(way.startswith("`require`") for way in gone)
    is_told = is_lost and left_out is not None
    if (old.string("type") == "module") != (new.string("type") == "module") and not is_told:
        lines.append(f"changed: `type` is {new.string('type') or 'commonjs'}")
    if lines:
        message = f"What the package offers to run or import has changed ({text.some(lines)})."
        yield finding("changes.entry-point", _WHERE, message, "Check that each of these is meant.")
    if gone:
        message = f"These worked with the previous release, and are gone: {text.some(gone)}."
        remedy = "If that is meant, say so in the notes, and choose a version that warns of it."
        yield finding("changes.public-name", _WHERE, message, remedy)
    was, now = old.node_range, new.node_range
    majors = range(4, 40) if was != now else ()
    if dropped := [str(major) for major in majors if admits_node(was, major) and not admits_node(now, major)]:
        ranges = f"was {was or 'absent'}, and is {now}"
        message = f"No longer for Node {text.some(dropped, 4)}: `engines.node` {ranges}."
        yield finding("changes.node-range", _WHERE, message, "If that is meant, say so in the notes.")


def _ways_in(tarball: Archive, package: Package) -> set[str]:
    loads = targets.loads(package, {member.name for member in tarball.members})
    return {f"`{load.how}` of {load.specifier}" for load in loads if not load.is_from_a_pattern}
