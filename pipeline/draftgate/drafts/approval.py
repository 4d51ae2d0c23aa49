"""A reviewer's decisions, and approval.json, which binds them to a report and its assets."""

import collections
import datetime
from collections.abc import Iterator, Sequence

import msgspec

from draftgate import text
from draftgate.drafts.manifest import Manifest
from draftgate.model import Asset
from draftgate.scan.redaction import mask_message

APPROVAL_FORMAT = 1
_IN_EVERY_REVIEW = {"files", "notes"}


class Decision(msgspec.Struct, frozen=True):
    id: str
    passed: bool | None = None
    """None while it is undecided."""
    reason: str = ""
    carried_from: str | msgspec.UnsetType = msgspec.UNSET
    """The release whose approval this decision was carried over from."""
    first_decided: str | msgspec.UnsetType = msgspec.UNSET
    """Who last looked at it, and for which release. That may be several releases back."""


class Decisions(msgspec.Struct, frozen=True):
    report_sha256: str = ""
    reviewer: str = ""
    decisions: list[Decision] = []
    since: str = ""
    """The folder that decisions were carried over from."""

    @property
    def rejected(self) -> list[str]:
        return [decision.id for decision in self.decisions if decision.passed is False]

    def is_for(self, report_sha256: str) -> bool:
        return self.report_sha256.strip().lower().removeprefix("sha256:") == report_sha256


class Approval(msgspec.Struct, frozen=True, kw_only=True):
    """It is public, like the manifest."""

    format: int
    reviewer: str
    created: str
    commit: str | None
    tag: str | None
    report_sha256: str
    manifest_sha256: str
    assets: list[Asset]
    decisions: list[Decision]
    subjects: dict[str, list[str]] = {}
    """For each item that a later review may carry over, the digests of what was decided on."""


def objections(decisions: Decisions, items: Sequence[str], report_sha256: str) -> Iterator[str]:
    """Yields the reasons why these decisions give no approval."""
    if not decisions.is_for(report_sha256):
        yield f"The decisions are for another report. This one's SHA-256 is {report_sha256}."
    if not any(character.isalnum() for character in decisions.reviewer):
        yield "No reviewer is named."
    times = collections.Counter(normal_id(decision.id) for decision in decisions.decisions)
    decided = {normal_id(decision.id) for decision in decisions.decisions if decision.passed is not None}
    known = set(map(normal_id, items))
    for what, ids in (
        ("Rejected", decisions.rejected),
        ("Not decided", [item for item in items if normal_id(item) not in decided]),
        ("Decided more than once", [item for item, number in times.items() if number > 1]),
        ("No item of this review", [item for item in times if item not in known]),
    ):
        if ids:
            yield f"{what}: {text.some(ids, 10)}."


def approve(
    decisions: Decisions, subjects: dict[str, list[str]], manifest: Manifest, manifest_sha256: str
) -> Approval:
    return Approval(
        format=APPROVAL_FORMAT,
        reviewer=mask_message(decisions.reviewer.strip()),
        created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        commit=manifest.commit,
        tag=manifest.tag,
        report_sha256=manifest.report_sha256,
        manifest_sha256=manifest_sha256,
        assets=manifest.assets,
        decisions=[
            msgspec.structs.replace(decision, id=normal_id(decision.id), reason=mask_message(decision.reason))
            for decision in decisions.decisions
        ],
        subjects={normal_id(item): digests for item, digests in subjects.items()},
    )


def mismatch(approval: Approval, manifest: Manifest, manifest_sha256: str) -> str | None:
    """Returns why the approval does not hold for this draft, or None if it does."""
    bound = (approval.manifest_sha256, approval.report_sha256, approval.assets, approval.commit, approval.tag)
    if bound != (manifest_sha256, manifest.report_sha256, manifest.assets, manifest.commit, manifest.tag):
        return "was made for other bytes"
    answered = {decision.id.rpartition(":")[0] for decision in approval.decisions}
    if any(normal_id(lane) not in answered for lane in manifest.manual_lanes):
        return "has no answers for a manual lane"
    if not approval.reviewer.strip():
        return "names no reviewer"
    passed = {decision.id for decision in approval.decisions if decision.passed}
    if not passed >= _IN_EVERY_REVIEW or not all(decision.passed for decision in approval.decisions):
        return "does not record a review that passed"
    return None


def normal_id(item: str) -> str:
    return item.strip().lower()
