"""The result on one screen. All text is added as text, never as markup."""

import itertools
import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from draftgate import text
from draftgate.errors import GateError
from draftgate.model import CheckResult, Finding, Report

MOST_WARNINGS_OF_A_CODE = 3
MOST_DETAIL_LINES = 8
_STYLES = {
    "PASS": "green",
    "FAIL": "red",
    "BLOCKED": "yellow",
    "NOT_RUN": "dim",
    "VALIDATED": "green",
    "VALIDATED_WITH_LIMITATIONS": "green",
    "INCOMPLETE": "yellow",
    "FAILED": "red",
    "error": "red",
    "gap": "yellow",
    "warning": "magenta",
}

Line = tuple[int, Text]
"""With its indent."""


def check_line(check: CheckResult, *, with_reason: bool = True) -> Text:
    seconds = " " * 8 if check.status == "NOT_RUN" else f"{check.seconds:6.1f} s"
    line = Text.assemble((f"  {check.status:<9}", _STYLES[check.status]), f"{check.id:<9}", (seconds, "dim"))
    if with_reason:
        line.append(f"  {_reason(check)}", "dim")
    return line


def _reason(check: CheckResult) -> str:
    if check.status in ("PASS", "NOT_RUN"):
        return text.one_line(check.reason)
    levels = [found.level for found in check.findings if found.stops_draft]
    counted = ", ".join(text.count(levels.count(level), level) for level in dict.fromkeys(levels))
    return counted + (", waived" if check.waiver else "")


def show_error(console: Console, error: GateError) -> None:
    console.print(Text.assemble(("error: ", "bold red"), text.printable(error.message)), soft_wrap=True)
    console.print(Text(text.printable(error.remedy)), soft_wrap=True)


def show(console: Console, report: Report, folder: Path, *, again: str) -> None:
    """`again` is the command that started the run."""
    for indent, line in (
        *_checks(report),
        *_findings(report),
        *_caveats(report),
        *_ending(report, folder, again),
    ):
        if console.is_terminal and indent:
            console.print(Padding(line, (0, 0, 0, indent), expand=False))
        else:
            console.print(Text(" " * indent) + line, soft_wrap=True)


def _checks(report: Report) -> Iterator[Line]:
    commit, tag = report.source.commit, report.source.tag
    title = " ".join(filter(None, (report.project.name, report.project.version)))
    origin = (f" at {commit:.12}" if commit else "") + (f" ({tag})" if tag else "")
    yield 0, Text()
    yield 0, Text.assemble((text.one_line(title), "bold"), text.one_line(origin))
    yield from ((0, check_line(check)) for check in report.checks)


def _findings(report: Report) -> Iterator[Line]:
    findings = [found for check in report.checks for found in check.findings]
    open_ones = [found for found in findings if not found.excepted]
    for level in ("error", "gap", "warning"):
        alike: dict[tuple[str, ...], list[Finding]] = {}
        for found in (found for found in open_ones if found.level == level):
            # One secret, or one kind of stray file, is told once with all its places.
            key = (found.fingerprint,) if found.fingerprint else (found.code, found.message, found.detail)
            alike.setdefault(key, []).append(found)
        for code, same_code in itertools.groupby(alike.values(), key=lambda group: group[0].code):
            groups = list(same_code)
            shown = (
                groups[:MOST_WARNINGS_OF_A_CODE] if level == "warning" and not groups[0][0].ids else groups
            )
            for group in shown:
                yield from _finding(group)
            if len(groups) > len(shown):
                yield 2, Text(f"... and {len(groups) - len(shown)} more {code} in the report", "dim")
    if excepted := [found for found in findings if found.excepted]:
        yield 0, Text()
        yield 0, Text("Accepted by an exception", "bold")
        by_reason: dict[str, list[str]] = {}
        for found in excepted:
            what = (
                f"{found.ids[0]} in {found.package} {found.version} ({found.severity})"
                if found.ids
                else found.where
            )
            by_reason.setdefault(found.exception, []).append(what)
        for reason, places in by_reason.items():
            yield 2, Text(text.one_line(f"{text.some(dict.fromkeys(places), 3)}: {reason}"))


def _finding(group: list[Finding]) -> Iterator[Line]:
    first = group[0]
    yield 0, Text()
    yield (
        0,
        Text.assemble(
            (f"{first.level} ", f"bold {_STYLES[first.level]}"),
            (first.code, "bold"),
            f"  {text.one_line(first.place)}",
        ),
    )
    yield from ((2, Text(line)) for line in first.message.split("\n"))
    for other in group[1 : None if first.stops_draft else MOST_WARNINGS_OF_A_CODE]:
        yield (
            2,
            Text(
                f"also {text.one_line(other.place)}"
                + (f" ({other.code})" if other.code != first.code else "")
            ),
        )
    detail = first.detail.split("\n") if first.detail else []
    most = MOST_DETAIL_LINES if first.stops_draft else 0
    yield from ((4, Text(f"| {line:.300}", "dim")) for line in (detail[-most:] if most else ()))
    advice, *entry = first.remedy.split("\n")
    yield 2, Text(advice, "cyan")
    yield from ((2, Text(line, "dim")) for line in entry[:1])
    # Never wrapped, so that it can be pasted.
    yield from ((0, Text(f"    {line}")) for line in entry[1:])


def _caveats(report: Report) -> Iterator[Line]:
    unfinished = [f"{check.id}: {check.reason}" for check in report.checks if check.status == "BLOCKED"]
    if not_run := [check.id for check in report.checks if check.status == "NOT_RUN"]:
        unfinished.append(f"{', '.join(not_run)}: not run")
    for title, lines in (
        ("Not checked", unfinished),
        ("Limitations", report.limitations),
        ("Notices", report.notices),
    ):
        if lines:
            yield 0, Text()
            yield 0, Text(title, "bold")
            yield from ((2, Text(text.one_line(line))) for line in lines)


def _ending(report: Report, folder: Path, again: str) -> Iterator[Line]:
    has_draft = (folder / "draft").is_dir()
    sequel = (
        "A local draft is ready. Nothing was published."
        if has_draft
        else "There is no draft."
        if report.command == "check"
        else ""
    )
    yield 0, Text()
    yield (
        0,
        Text.assemble(
            (report.verdict, f"bold {_STYLES[report.verdict]}"),
            f" in {report.seconds:.1f} s. {sequel}".rstrip(),
        ),
    )
    yield 0, Text(text.one_line(f"Report: {folder / 'report.html'}"))
    if has_draft:
        yield (
            0,
            Text(
                text.one_line(
                    f"Next: read the report, then: cd {shlex.quote(str(folder / 'draft'))} && sha256sum -c "
                    "SHA256SUMS"
                )
            ),
        )
    elif any(found.stops_draft for check in report.checks for found in check.findings):
        yield 0, Text(text.one_line(f"Next: mend what is listed above, commit, and run: {again}"))
    elif not report.validated:
        yield 0, Text(text.one_line(f"Next: for a draft, let every check run: {again}"))
