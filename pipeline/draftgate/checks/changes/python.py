"""What the users of one wheel will notice in the next."""

from collections.abc import Collection, Iterator

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.checks.changes import public_names
from draftgate.codes import finding
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.declared import Declared
from draftgate.model import Finding
from draftgate.products.losses import Losses

_PYTHONS = ["2.7", *(f"3.{minor}" for minor in range(30))]


def compare(
    before: Archive, after: Archive, losses: Losses, left_out: Collection[str] | None
) -> Iterator[Finding]:
    """`left_out` has the files whose loss is told already. With None, each side of a loss is told."""
    old, new = distribution.declared_by(before), distribution.declared_by(after)
    where = after.where(f"{distribution.dist_info(after)}/METADATA")
    yield from _dependencies(old, new, where)
    gone = losses.over(public_names.gone(before, after))
    yield from _entry_points(before, after, {*losses.told, *(() if left_out is None else gone)})
    yield from _python_range(old, new, where)
    if gone := {name: file for name, file in gone.items() if file not in (left_out or ())}:
        yield finding(
            "changes.public-name",
            after.where(next(iter(gone.values()))),
            f"{text.count(len(gone), 'public name')} of the previous release "
            f"{'is' if len(gone) == 1 else 'are'} gone: {text.some(gone, 3)}.",
            "If that is meant, say so in the notes, and choose a version that warns of it.",
            detail="\n".join(gone) if len(gone) > 3 else "",
        )


def _dependencies(old: Declared, new: Declared, where: str) -> Iterator[Finding]:
    def names(project: Declared, extras: list[str]) -> dict[str, str]:
        requirements = project.with_extras(extras, production=True)
        return {canonicalize_name(requirement.name): str(requirement) for requirement in requirements}

    always = names(new, [])
    before = names(old, [])
    # One that was for some systems alone is new to all the others.
    added = [
        line
        for name, line in always.items()
        if name not in before or (";" in before[name] and ";" not in line)
    ]
    known = names(old, old.feature_extras()).keys() | always.keys()
    for extra in new.feature_extras():
        brought = names(new, [extra])
        added += [f"{line} (with the extra {extra})" for name, line in brought.items() if name not in known]
        known |= brought.keys()
    for line in added:
        remedy = "Check that the name is spelt right, and that you trust the package."
        yield finding("changes.dependency", where, f"There is a new dependency: {line}.", remedy)


def _entry_points(before: Archive, after: Archive, lost: set[str]) -> Iterator[Finding]:
    old, new = _ways_in(before), _ways_in(after)
    lines = [f"new: {what}{new[what]}" for what in new if what not in old]
    lines += [
        f"changed: {what}{new[what]}, was{old[what]}" for what in new if old.get(what, new[what]) != new[what]
    ]
    told = {*lost, *(f"the top-level name {name}" for name in lost)}
    lines += [f"gone: {what}" for what in old if what not in new and what not in told]
    if lines:
        yield finding(
            "changes.entry-point",
            "wheel",
            f"What the wheel offers to run or import has changed ({text.some(lines, 2)}).",
            "Check that each of these is meant.",
            detail="\n".join(lines) if len(lines) > 2 else "",
        )


def _ways_in(wheel: Archive) -> dict[str, str]:
    found = {
        f"{'the command' if group.endswith('_scripts') else f'the {group} plugin'} {name}": f" = {target}"
        for (group, name), target in distribution.entry_points(wheel).items()
    }
    scripts = (member.name.rpartition("/")[2] for member in wheel.members if ".data/scripts/" in member.name)
    tops = (module.partition(".")[0] for module in distribution.modules(distribution.installed_paths(wheel)))
    found |= {f"the command {name}": "" for name in scripts}
    return found | {f"the top-level name {top}": "" for top in tops if not top.endswith("__mypyc")}


def _python_range(old: Declared, new: Declared, where: str) -> Iterator[Finding]:
    was, now = SpecifierSet(old.requires_python), SpecifierSet(new.requires_python)
    dropped = []
    for minor in _PYTHONS if was != now else ():
        versions = [f"{minor}.{micro}" for micro in range(30)]
        if lost := [version for version in was.filter(versions) if version not in now]:
            span = f"{lost[0]} to {lost[-1]}" if lost[1:] else lost[0]
            dropped.append(span if any(now.filter(versions)) else minor)
    if listed := text.some(dropped, 4):
        ranges = f"was {old.requires_python or 'absent'}, and is {new.requires_python}"
        message = f"No longer for Python {listed}: `Requires-Python` {ranges}."
        yield finding("changes.python-range", where, message, "If that is meant, say so in the notes.")
