"""Findings, gathered so that thousands of them stay readable."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from draftgate.model import Finding, Report
from draftgate.report import remedies, standing
from draftgate.report.grouping import grouped
from draftgate.report.standing import Judged

_TITLES = {
    "error": "Errors",
    "gap": "Gaps: what could not be examined",
    "optional": "Gaps in optional checks, which do not stop the draft",
    "warning": "Warnings for the reviewer",
    "waived": "Waived gaps",
    "accepted": "Accepted by an exception",
}


class Case(NamedTuple):
    """Findings that say the same, told once with all their places."""

    first: Finding
    places: list[str]
    advice: str
    paste: str
    """The exception entries that would accept them."""
    reason: str | None
    """That of its exception or its waiver."""


class Group(NamedTuple):
    anchor: str
    kind: str
    """Its standing."""
    code: str
    total: int
    cases: list[Case]


class Findings(NamedTuple):
    by_kind: list[tuple[str, list[Group]]]
    """With their titles, the gravest first."""
    surprises: list[Group]
    """The warnings of `changes`, which are shown beside the comparison."""
    interface: list[Group]
    """All that `compatibility` found. Its errors are among the others too."""

    @property
    def changes(self) -> list[Group]:
        return [*self.surprises, *(group for group in self.interface if group.kind == "warning")]

    def of_kind(self, kind: str) -> list[Group]:
        return [group for _, groups in self.by_kind for group in groups if group.kind == kind]


def gather(report: Report) -> Findings:
    every = list(standing.gravest_first(report))
    listed: dict[str, list[Judged]] = {kind: [] for kind in _TITLES}
    apart: dict[str, list[Judged]] = {"changes": [], "compatibility": []}
    for one in every:
        is_apart = one.check.kind in apart and one.standing == "warning"
        (apart[one.check.kind] if is_apart else listed[one.standing]).append(one)
    by_kind = [(title, _by_code(kind, listed[kind])) for kind, title in _TITLES.items() if listed[kind]]
    # Only neighbours are joined, since they come in order of surprise.
    neighbours = itertools.groupby(apart["changes"], key=lambda one: one.found.code)
    breaks = (one for one in every if one.check.kind == "compatibility" and one.found.level != "gap")
    surprises = _groups("surprise", (list(same) for _, same in neighbours))
    return Findings(by_kind, surprises, _by_code("interface", breaks))


def _by_code(anchor: str, findings: Iterable[Judged]) -> list[Group]:
    return _groups(anchor, grouped(findings, lambda one: (one.standing, one.found.code)).values())


def _groups(anchor: str, by_code: Iterable[list[Judged]]) -> list[Group]:
    return [
        Group(f"{anchor}-{number}", same[0].standing, same[0].found.code, len(same), list(_cases(same)))
        for number, same in enumerate(by_code, 1)
    ]


def _cases(findings: list[Judged]) -> Iterator[Case]:
    def told(one: Judged) -> tuple[str | None, ...]:
        found = one.found
        return found.fingerprint, found.message, found.detail, _reason(one), remedies.advice(found)

    for judged in grouped(findings, told).values():
        same = [one.found for one in judged]
        places = list(dict.fromkeys(found.place for found in same if found.where))
        entries = "\n\n".join(remedies.entries(same))
        yield Case(same[0], places, remedies.advice(same[0]), entries, _reason(judged[0]))


def _reason(one: Judged) -> str | None:
    return {"accepted": one.found.exception, "waived": one.check.waiver}.get(one.standing)
