"""What a finding means for the draft. The page and the terminal put them in this order."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from draftgate.model import CheckResult, Finding, Report

Standing = Literal["error", "gap", "optional", "warning", "waived", "accepted"]
"""`optional` is a gap of an optional check, which stops nothing."""
ORDER: tuple[Standing, ...] = get_args(Standing)


class Judged(NamedTuple):
    found: Finding
    check: CheckResult

    @property
    def standing(self) -> Standing:
        if self.found.excepted:
            return "accepted"
        if self.found.level != "gap":
            return self.found.level
        return "waived" if self.check.waiver is not None else "gap" if self.check.required else "optional"


def gravest_first(report: Report) -> Iterator[Judged]:
    every = (Judged(found, check) for check in report.checks for found in check.findings)
    return iter(sorted(every, key=lambda one: ORDER.index(one.standing)))
