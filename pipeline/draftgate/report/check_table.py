"""The checks of a run, as a terminal lists them."""

from collections.abc import Iterator, Sequence
from typing import get_args

from msgspec.structs import replace

from draftgate import text
from draftgate.model import CheckResult, Layer
from draftgate.report.grouping import grouped
from draftgate.report.screen import STYLES, StyledLine, line

ID_WIDTH = 12
_MOST_ROWS_OF_TESTS = 3
_QUIET = ("PASS", "NOT_RUN")


def folded(checks: Sequence[CheckResult]) -> list[CheckResult]:
    """Returns them with one result for all the packages in which a check passed, or did not run."""
    alike = grouped(checks, lambda check: (check.kind, check.status) if check.status in _QUIET else check.id)
    return [_as_one(same) if same[1:] else same[0] for same in alike.values()]


def _as_one(same: Sequence[CheckResult]) -> CheckResult:
    reason = text.count(len(same), "package")
    if len({check.reason for check in same}) == 1:
        reason = f"{reason}: {same[0].reason}"
    elif passed := sum(check.examined.get("passed", 0) for check in same):
        reason = f"{passed:,} passed, in {reason}"
    return replace(same[0], id=same[0].kind, reason=reason, seconds=max(check.seconds for check in same))


def whole(checks: Sequence[CheckResult]) -> Iterator[StyledLine]:
    """Yields a line for each check. With lanes, each kind of evidence stands apart."""
    width = max([ID_WIDTH, *(len(check.id) for check in checks)])
    for heading, own in _by_evidence(checks):
        yield from (*heading, *(check_line(check, width) for check in own))


def narrow(checks: Sequence[CheckResult], columns: int) -> Iterator[StyledLine]:
    """Yields the same without times, and cut to one row each."""
    for heading, own in _by_evidence(checks):
        yield from (*heading, *(_row(check, checks, columns) for check in own))


def packed(checks: Sequence[CheckResult], columns: int) -> Iterator[StyledLine]:
    """Yields a line for the tests, and one for each status with the names of the other checks."""
    tests = [check for check in checks if check.kind == "tests"]
    yield from (_row(check, tests, columns) for check in tests)
    for status, same in grouped((c for c in checks if c not in tests), lambda check: check.status).items():
        yield line((f"{status}  ", STYLES[status]), ", ".join(check.id for check in same), indent=2)


def check_line(check: CheckResult, width: int = ID_WIDTH, *, with_reason: bool = True) -> StyledLine:
    seconds = " " * 8 if check.status == "NOT_RUN" else f"{check.seconds:6.1f} s"
    reason = f"  {_reason(check)}" if with_reason else ""
    status = (f"  {check.status:<9}", STYLES[check.status])
    return line(status, f"{check.id:<{width}}", (seconds + reason, "dim"))


def _by_evidence(checks: Sequence[CheckResult]) -> list[tuple[list[StyledLine], Sequence[CheckResult]]]:
    if not any(check.id.startswith("lane:") for check in checks):
        return [([], checks)]
    layers = grouped(checks, lambda check: check.layer)
    headings = {layer: line((f" {layer.capitalize()} evidence", "bold")) for layer in get_args(Layer)}
    return [([heading], layers[layer]) for layer, heading in headings.items() if layer in layers]


def _row(check: CheckResult, among: Sequence[CheckResult], columns: int) -> StyledLine:
    status = check.status.ljust(max(len(other.status) for other in among))
    name = check.id.ljust(max(len(other.id) for other in among))
    row = line((f"  {status}  ", STYLES[check.status]), name, (f"  {_reason(check)}", "dim"))
    # The tests' summary says what was run, and that may have been our choice.
    return row.cut(columns * (_MOST_ROWS_OF_TESTS if check.kind == "tests" else 1))


def _reason(check: CheckResult) -> str:
    levels = [found.level for found in check.findings if found.stops_draft]
    if not levels:
        return text.one_line(check.reason)
    counted = ", ".join(text.count(levels.count(level), level) for level in dict.fromkeys(levels))
    return counted + (", waived" if check.waiver else "")
