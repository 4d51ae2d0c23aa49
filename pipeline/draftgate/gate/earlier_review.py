"""The approval of an earlier release: finding one, and carrying its decisions over."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from draftgate import text
from draftgate.drafts import signature
from draftgate.drafts.approval import Approval, Decision, normal_id
from draftgate.drafts.manifest import APPROVAL, SIGNATURE, Manifest
from draftgate.errors import GateError, Refused
from draftgate.gate.folder import runs_folder
from draftgate.gate.stored import StoredRun, verified_draft
from draftgate.model import ProjectRecord
from draftgate.report.agenda import Item
from draftgate.source.tags import version_of


class EarlierReview(NamedTuple):
    folder: Path
    release: str
    approval: Approval
    signed: str
    """What is known of its signature, in a few words."""

    @classmethod
    def open(cls, folder: Path, project: ProjectRecord, signers: list[str] | None) -> "EarlierReview":
        """Verifies the run or the assets, which must be approved and of this project."""
        draft = verified_draft(folder)
        manifest = draft.manifest
        if not _is_same(manifest.project, project):
            raise Refused(
                f"--since: {folder} is a release of {manifest.project.name} ({manifest.project.ecosystem}), "
                f"not of {project.name} ({project.ecosystem}).",
                "Name an approved run of this project, or review without --since.",
            )
        if draft.approval is None:
            raise Refused(
                f"--since: {folder} has no approval, so it has no decisions to carry over.",
                "Name an approved run, or the assets of a release that has approval.json.",
            )
        signed = "its signature was not checked" if SIGNATURE in draft.files else "it is not signed"
        if signers is not None:
            signed = f"it is signed by {signature.signer(draft, signers)}"
        release = manifest.tag or manifest.project.version or f"{manifest.commit:.12}"
        return cls(folder.absolute(), release, draft.approval, signed)

    def __str__(self) -> str:
        return f"{self.release}, which {self.approval.reviewer} approved ({self.signed})"

    def carried(self, items: Sequence[Item]) -> dict[str, Decision]:
        """Returns a decision for each item that holds nothing new, by the item's normal id."""
        earlier = [
            (_kind(decision.id), set(self.approval.subjects.get(decision.id, ())), decision)
            for decision in self.approval.decisions
        ]
        found = {}
        for item in (item for item in items if item.subject):
            for kind, seen, decision in earlier:
                if kind == _kind(item.id) and all(fact & seen for fact in item.subject):
                    first = decision.first_decided or f"by {self.approval.reviewer}, for {self.release}"
                    found[normal_id(item.id)] = Decision(item.id, True, decision.reason, self.release, first)
        return found

    def with_news_first(self, item: Item) -> Item:
        """Returns the item with those entries marked and in front that the earlier reviewer did not see."""
        seen = {digest for digests in self.approval.subjects.values() for digest in digests}
        if not any(entry.fact & seen for entry in item.entries):
            return item
        new = [entry for entry in item.entries if entry.fact and not entry.fact & seen]
        rest = [entry for entry in item.entries if not entry.fact or entry.fact & seen]
        marked = [entry._replace(title=f"New since {self.release}: {entry.title}") for entry in new]
        return item._replace(entries=marked + rest)

    def account(self, carried: Sequence[str]) -> str:
        if not self.approval.subjects:
            return (
                f"Nothing is carried over from {self.release}: an older draftgate made its approval, which "
                "does not record what each decision was about."
            )
        if not carried:
            return f"Nothing is carried over from {self}, because every item has something new."
        return f"Carried over from {self}: {text.some(carried, 40)}."


def at_hand(run: StoredRun, signers: list[str] | None) -> EarlierReview | None:
    """Returns the approval of the nearest release that is no later than this one, if one lies nearby."""
    own, candidates = _version(run.report.project), []
    for folder in dict.fromkeys(_places(run)):
        draft = folder if (folder / APPROVAL).is_file() else folder / "draft"
        manifest = Manifest.in_folder(draft) if (draft / APPROVAL).is_file() else None
        is_other = manifest and manifest.report_sha256 != run.report_sha256
        if manifest and is_other and _is_same(manifest.project, run.report.project):
            candidates.append((_version(manifest.project), (draft / APPROVAL).stat().st_mtime, folder))
    for version, _, folder in sorted(candidates, reverse=True):
        with contextlib.suppress(GateError):
            if version <= own:
                earlier = EarlierReview.open(folder, run.report.project, signers)
                if earlier.approval.subjects:
                    return earlier
    return None


def _places(run: StoredRun) -> Iterator[Path]:
    yield from map(Path, run.report.invocation.paths.get("--previous", ()))
    # Runs from CI, and the assets of releases, tend to be downloaded side by side.
    for parent in (run.folder.resolve().parent, runs_folder()):
        yield from (manifest.parent for manifest in parent.glob(f"*/{APPROVAL}"))
        yield from (manifest.parents[1] for manifest in parent.glob(f"*/draft/{APPROVAL}"))


def _version(project: ProjectRecord) -> Version:
    return version_of(project.version or "") or Version("0")


def _is_same(one: ProjectRecord, other: ProjectRecord) -> bool:
    names = {re.sub(r"[-_.]+", "-", project.name).lower() for project in (one, other)}
    return len(names) == 1 and one.ecosystem == other.ecosystem


def _kind(item: str) -> str:
    """Returns the id without its number, which changes as exceptions and limitations come and go."""
    return re.sub(r":\d+$", "", normal_id(item))
