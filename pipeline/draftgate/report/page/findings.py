"""Findings, gathered so that thousands of them stay readable."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from draftgate.model import Finding, Report
from draftgate.report import remedies
from draftgate.report.grouping import grouped

_TITLES = {
    "error": "Errors",
    "gap": "Gaps: what could not be examined",
    "warning": "Warnings for the reviewer",
    "accepted": "Accepted by an exception",
}


class Case(NamedTuple):
    """Findings that say the same, told once with all their places."""

    first: Finding
    places: list[str]
    advice: str
    paste: str
    """The exception entries that would accept them."""


class Group(NamedTuple):
    anchor: str
    kind: str
    """A level, or `accepted`."""
    code: str
    total: int
    cases: list[Case]


class Findings(NamedTuple):
    by_kind: list[tuple[str, list[Group]]]
    """With their titles, the gravest first."""
    surprises: list[Group]
    """The warnings of `changes` and `compatibility`, which are shown beside the comparison."""

    def of_kind(self, kind: str) -> list[Group]:
        return [group for _, groups in self.by_kind for group in groups if group.kind == kind]


def gather(report: Report) -> Findings:
    listed: dict[str, list[Finding]] = {kind: [] for kind in (*_TITLES, "surprise")}
    for check in report.checks:
        for found in check.findings:
            kind = _kind(found)
            is_a_change = check.kind in ("changes", "compatibility") and kind == "warning"
            listed["surprise" if is_a_change else kind].append(found)
    by_kind = [
        (title, _groups(kind, grouped(listed[kind], lambda found: found.code).values()))
        for kind, title in _TITLES.items()
        if listed[kind]
    ]
    # Only neighbours are joined, since they come in order of surprise.
    neighbours = itertools.groupby(listed["surprise"], key=lambda found: found.code)
    return Findings(by_kind, _groups("surprise", (list(same) for _, same in neighbours)))


def _kind(found: Finding) -> str:
    return "accepted" if found.excepted else found.level


def _groups(anchor: str, by_code: Iterable[list[Finding]]) -> list[Group]:
    return [
        Group(f"{anchor}-{number}", _kind(same[0]), same[0].code, len(same), list(_cases(same)))
        for number, same in enumerate(by_code, 1)
    ]


def _cases(findings: list[Finding]) -> Iterator[Case]:
    def told(found: Finding) -> tuple[str | None, ...]:
        return found.fingerprint, found.message, found.detail, found.exception, remedies.advice(found)

    for same in grouped(findings, told).values():
        places = list(dict.fromkeys(found.place for found in same if found.where))
        yield Case(same[0], places, remedies.advice(same[0]), "\n\n".join(remedies.entries(same)))
