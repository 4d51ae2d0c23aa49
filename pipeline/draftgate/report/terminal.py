"""The result on one screen."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import get_args

from draftgate import text
from draftgate.model import CheckResult, Finding, Layer, Report
from draftgate.programs import shell
from draftgate.report import next_steps, remedies
from draftgate.report.grouping import grouped
from draftgate.report.public_log import without_secrets
from draftgate.report.screen import Screen, StyledLine, line, quoted, shortened
from draftgate.report.sections import sections

ID_WIDTH = 12
MOST_IN_FULL = 3
MOST_PLACES = 10
MOST_ENTRIES = 4
MOST_DETAIL_LINES = 8
MOST_DIFF_LINES = 24
MOST_LISTED = 4
_STYLES = {
    **dict.fromkeys(("PASS", "VALIDATED", "VALIDATED_WITH_LIMITATIONS"), "green"),
    **dict.fromkeys(("FAIL", "FAILED", "error"), "red"),
    **dict.fromkeys(("BLOCKED", "INCOMPLETE", "gap"), "yellow"),
    "NOT_RUN": "dim",
    "warning": "magenta",
}


def present(
    report: Report, stored: bytes, folder: Path, *, again: str, as_json: bool, public: bool = False
) -> None:
    """Prints the result. `again` is the command that started the run, and anyone can read a `public` log."""
    if public:
        report = without_secrets(report)
    if as_json:
        sys.stdout.flush()
        sys.stdout.buffer.write(stored)
        sys.stdout.flush()
    Screen(sys.stderr if as_json else sys.stdout).show(
        *outcome(report),
        *_proposals(report, folder),
        *(shown for heading, items in sections(report) for shown in _section(heading, items)),
        *_ending(report, folder, again),
    )


def outcome(report: Report) -> list[StyledLine]:
    apart = (
        line(text.one_line(f"  On {run.platform}: "), (run.verdict, _STYLES[run.verdict]))
        for run in report.runs
    )
    return [line(), title(report), *apart, *_checks(report.checks), *_findings(report)]


def _checks(checks: list[CheckResult]) -> Iterator[StyledLine]:
    """Yields a line for each check. With lanes, each kind of evidence stands apart."""
    width = max([ID_WIDTH, *(len(check.id) for check in checks)])
    if not any(check.id.startswith("lane:") for check in checks):
        yield from (check_line(check, width) for check in checks)
        return
    for layer in get_args(Layer):
        if own := [check_line(check, width) for check in checks if check.layer == layer]:
            yield from (line((f" {layer.capitalize()} evidence", "bold")), *own)


def title(report: Report) -> StyledLine:
    commit, tag = report.source.commit, report.source.tag
    name = " ".join(filter(None, (report.project.name, report.project.version)))
    origin = (f" at {commit:.12}" if commit else "") + (f" ({tag})" if tag else "")
    return line((text.one_line(name), "bold"), text.one_line(origin))


def check_line(check: CheckResult, width: int = ID_WIDTH, *, with_reason: bool = True) -> StyledLine:
    seconds = " " * 8 if check.status == "NOT_RUN" else f"{check.seconds:6.1f} s"
    reason = f"  {_reason(check)}" if with_reason else ""
    status = (f"  {check.status:<9}", _STYLES[check.status])
    return line(status, f"{check.id:<{width}}", (seconds + reason, "dim"))


def _reason(check: CheckResult) -> str:
    levels = [found.level for found in check.findings if found.stops_draft]
    if not levels:
        return text.one_line(check.reason)
    counted = ", ".join(text.count(levels.count(level), level) for level in dict.fromkeys(levels))
    return counted + (", waived" if check.waiver else "")


def _findings(report: Report) -> Iterator[StyledLine]:
    for level in ("error", "gap", "warning"):
        listed = (found for found in report.findings if found.level == level and not found.excepted)
        # One secret, or one kind of stray file, is told once with all its places.
        alike = grouped(listed, lambda found: found.fingerprint or (found.code, found.message, found.detail))
        for code, same_code in itertools.groupby(alike.values(), key=lambda group: group[0].code):
            groups = list(same_code)
            in_full = len(groups) if groups[0][0].ids else MOST_IN_FULL
            for group in groups[:in_full]:
                yield from _finding(group)
            if rest := groups[in_full:]:
                yield line()
                yield line((f"{len(rest)} more {code}, in full in the report:", _STYLES[level]))
                yield from _places(group[0] for group in rest)


def _finding(group: list[Finding]) -> Iterator[StyledLine]:
    first = group[0]
    yield line()
    level = (f"{first.level} ", f"bold {_STYLES[first.level]}")
    yield line(level, (first.code, "bold"), f"  {text.one_line(first.place)}")
    yield line(text.one_line(first.message), indent=2)
    yield from _places((other for other in group if other.place != first.place), "also ")
    yield from quoted(_excerpt(first))
    yield line((remedies.short_advice(first), "cyan"), indent=2)
    if first.witness and first.stops_draft:
        yield line(("To see it: ", "dim"), text.one_line(first.witness))


def _excerpt(found: Finding) -> list[str]:
    """Returns the start of a difference or a list, or the end of a command's output."""
    lines = found.detail.split("\n") if found.detail else []
    if not found.code.startswith(("files.", "changes.", "compatibility.", "reproducible.")):
        return lines[-MOST_DETAIL_LINES:] if found.stops_draft else []
    return shortened(lines, MOST_DIFF_LINES if found.detail.startswith("--- ") else MOST_LISTED)


def _places(findings: Iterable[Finding], lead: str = "") -> Iterator[StyledLine]:
    places = list(dict.fromkeys(found.place for found in findings))
    yield from (line(lead + text.one_line(place), indent=2) for place in places[:MOST_PLACES])
    if len(places) > MOST_PLACES:
        yield line(f"and {len(places) - MOST_PLACES:,} more", indent=2)


def _proposals(report: Report, folder: Path) -> Iterator[StyledLine]:
    entries = remedies.entries(report.findings)
    if entries:
        heading = "To accept a finding instead, add its entry to release/exceptions.toml, with a reason"
        yield from _section(heading, ())
    yield from (line(f"  {row}") for entry in entries[:MOST_ENTRIES] for row in entry.split("\n"))
    if len(entries) > MOST_ENTRIES:
        yield line(text.one_line(f"  # All {len(entries)} entries are in {folder / remedies.PROPOSALS}"))


def _section(heading: str, items: Iterable[str]) -> Iterator[StyledLine]:
    yield line()
    yield line((heading, "bold"))
    yield from (line(text.one_line(item), indent=2) for item in items)


def _ending(report: Report, folder: Path, again: str) -> Iterator[StyledLine]:
    draft, sequel = folder / "draft", ""
    if report.command == "snapshot":
        made = f" The snapshot is in {text.one_line(str(draft))}. Nothing was published."
        sequel = made if draft.is_dir() else " There is no snapshot."
    elif next_steps.is_release(report):
        sequel = (
            " A local draft is ready. Nothing was published." if draft.is_dir() else " There is no draft."
        )
    yield line()
    yield line((report.verdict, f"bold {_STYLES[report.verdict]}"), f" in {report.seconds:.1f} s.{sequel}")
    if (page := folder / "report.html").is_file():
        yield line(text.one_line(f"Report: {page}"))
    # A validated run's steps need its draft, which may not have come along with the report.
    if draft.is_dir() or not report.validated:
        steps = next_steps.after_run(report, shell.quote(folder), again)
        yield from (line(text.one_line(words)) for words in next_steps.lines(*steps))
