"""The checks on a timeline, with each kind of evidence and each platform apart."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from draftgate import text
from draftgate.model import CheckResult, Layer, PlatformRun, Report
from draftgate.report.grouping import grouped

_LAYERS: dict[Layer, str] = {
    "static": "Examines the source and the archives",
    "deterministic": "Runs the project's code, with no live service",
    "live": "Runs against real services",
    "manual": "Rests on a person's word",
}
_THINNEST_BAR = 0.8


class CheckRow(NamedTuple):
    check: CheckResult
    anchor: str
    examined: str
    bar: tuple[float, float] | None
    """Its start and width, in percent of the run."""
    log: str | None


class Timeline(NamedTuple):
    run: PlatformRun | None
    """None for the report's own checks."""
    seconds: float | None
    """None for merged results, which share no clock."""
    layers: list[tuple[Layer, str, list[CheckRow]]]


def timelines(report: Report, logs: Mapping[str, str]) -> list[Timeline]:
    # A path that several platforms' checks name cannot be known to be the log of one of them.
    named = Counter(check.log for run in report.runs for check in run.checks)
    unshared = {path: log for path, log in logs.items() if named[path] == 1}
    own = {path: log for path, log in logs.items() if path not in unshared}
    return [
        _timeline("check", None, report.checks, None if report.runs else report.seconds, own),
        *(
            _timeline(f"platform-{number}", run, run.checks, run.seconds, unshared)
            for number, run in enumerate(report.runs, 1)
        ),
    ]


def find(report: Report, check_id: str) -> CheckResult | None:
    """Of several packages' results, it returns one that did not pass, if there is one."""
    same = (check for check in report.checks if check.kind == check_id)
    return min(same, key=lambda check: check.status == "PASS", default=None)


def shortfall(check: CheckResult | None) -> str:
    """Returns why this check's section may not be the whole truth, or nothing if it is."""
    if check is None:
        return ""
    if check.waiver is not None:
        return f"`{check.id}` was waived: {check.waiver}"
    if check.status == "NOT_RUN":
        return f"`{check.id}` did not run: {check.reason}"
    if check.status == "BLOCKED":
        return f"`{check.id}` was blocked: {check.reason}"
    gap = next((found for found in check.findings if found.level == "gap"), None)
    return f"`{check.id}` did not examine everything: {gap.message}" if gap else ""


def _timeline(
    prefix: str,
    run: PlatformRun | None,
    checks: list[CheckResult],
    seconds: float | None,
    logs: Mapping[str, str],
) -> Timeline:
    if seconds is not None:
        seconds = max(seconds, 0.1, *(check.started + check.seconds for check in checks))
    rows = [
        CheckRow(
            check, f"{prefix}-{number}", _examined(check), _bar(check, seconds), logs.get(check.log or "")
        )
        for number, check in enumerate(checks, 1)
    ]
    by_layer = grouped(rows, lambda row: row.check.layer)
    layers = [(layer, meaning, by_layer[layer]) for layer, meaning in _LAYERS.items() if layer in by_layer]
    return Timeline(run, seconds, layers)


def _bar(check: CheckResult, seconds: float | None) -> tuple[float, float] | None:
    if seconds is None or check.status == "NOT_RUN":
        return None
    width = max(100 * check.seconds / seconds, _THINNEST_BAR)
    return round(min(100 * check.started / seconds, 100 - width), 2), round(width, 2)


def _examined(check: CheckResult) -> str:
    counts = (
        text.size(count) if what == "bytes" else f"{what.replace('_', ' ')}: {count:,}"
        for what, count in check.examined.items()
    )
    return " · ".join(count.replace(" ", "\N{NO-BREAK SPACE}") for count in counts)
