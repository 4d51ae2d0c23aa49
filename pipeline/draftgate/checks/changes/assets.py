"""The other assets against those of the previous release."""

from collections.abc import Sequence
from functools import partial

from draftgate.archives import assets
from draftgate.archives.archive import Archive
from draftgate.checks.changes.members import Comparer, Difference
from draftgate.codes import finding
from draftgate.model import FileChange


def compare(
    comparer: Comparer, earlier: Sequence[Archive], present: Sequence[Archive], versions: tuple[str, str]
) -> Difference:
    """Compares each asset with its namesake, whose version may differ. The earlier version is first."""
    left = {assets.name_of(asset): asset for asset in earlier}
    same_name = {asset: left.pop(assets.name_of(asset), None) for asset in present}
    files, unchanged, findings = [], 0, []
    for after, before in same_name.items():
        lasting = assets.lasting_name(assets.name_of(after), versions)
        alike = (name for name in list(left) if assets.lasting_name(name, versions) == lasting)
        if (before := before or left.pop(next(alike, ""), None)) is None:
            files += [FileChange(after.where(now.name), "added", None, now.size) for now in after.members]
            continue
        if "plain" in (before.form, after.form):
            pair, comparable = (assets.whole(before), assets.whole(after)), _one_name
        else:
            pair, comparable = (before, after), partial(assets.unversioned, versions=versions)
        difference = comparer.compare(*pair, comparable)
        files += difference.files
        unchanged += difference.unchanged
        findings += difference.findings
    for name, gone in left.items():
        files += [FileChange(gone.where(was.name), "removed", was.size, None) for was in gone.members]
        message = f"{versions[0]} had the asset {name}, and this release has none like it."
        remedy = "If users download it, let `prepare` make it again, and name it in `assets`."
        findings.append(finding("changes.removed", gone.place, message, remedy))
    return Difference(files, unchanged, findings, set())


def _one_name(name: str) -> str:
    return ""
