"""The result on one screen. All text is added as text, never as markup."""

import itertools
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from draftgate import text
from draftgate.errors import GateError
from draftgate.model import CheckResult, Finding, Report

PROPOSALS = "proposed-exceptions.toml"
MOST_IN_FULL = 3
MOST_PLACES = 10
MOST_ENTRIES = 4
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
        *_proposals(report, folder),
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
    for level in ("error", "gap", "warning"):
        alike: dict[tuple[str, ...], list[Finding]] = {}
        for found in (found for found in findings if found.level == level and not found.excepted):
            # One secret, or one kind of stray file, is told once with all its places.
            key = (found.fingerprint,) if found.fingerprint else (found.code, found.message, found.detail)
            alike.setdefault(key, []).append(found)
        for code, same_code in itertools.groupby(alike.values(), key=lambda group: group[0].code):
            groups = list(same_code)
            in_full = len(groups) if groups[0][0].ids else MOST_IN_FULL
            for group in groups[:in_full]:
                yield from _finding(group)
            if rest := groups[in_full:]:
                yield 0, Text()
                yield 0, Text(f"{len(rest)} more {code}, in full in the report:", _STYLES[level])
                yield from _places(group[0] for group in rest)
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
    level = (f"{first.level} ", f"bold {_STYLES[first.level]}")
    yield 0, Text()
    yield 0, Text.assemble(level, (first.code, "bold"), f"  {text.one_line(first.place)}")
    yield from ((2, Text(line)) for line in first.message.split("\n"))
    yield from _places((other for other in group if other.place != first.place), "also ")
    if first.detail and first.stops_draft:
        yield from (
            (4, Text(f"| {line:.300}", "dim")) for line in first.detail.split("\n")[-MOST_DETAIL_LINES:]
        )
    yield 2, Text(first.remedy.partition("\n")[0], "cyan")


def _places(findings: Iterable[Finding], lead: str = "") -> Iterator[Line]:
    places = list(dict.fromkeys(found.place for found in findings))
    yield from ((2, Text(lead + text.one_line(place))) for place in places[:MOST_PLACES])
    if len(places) > MOST_PLACES:
        yield 2, Text(f"and {len(places) - MOST_PLACES:,} more")


def _proposals(report: Report, folder: Path) -> Iterator[Line]:
    entries = proposed_exceptions(report)
    if entries:
        yield 0, Text()
        yield (
            0,
            Text(
                "To accept a finding instead, add its entry to release/exceptions.toml, with a reason", "bold"
            ),
        )
    # Never wrapped, so that they can be pasted.
    for entry in entries[:MOST_ENTRIES]:
        yield from ((0, Text(f"  {line}")) for line in entry.split("\n"))
    if len(entries) > MOST_ENTRIES:
        yield 0, Text(text.one_line(f"  # All {len(entries)} entries are in {folder / PROPOSALS}"))


def proposed_exceptions(report: Report) -> list[str]:
    """The entries that the remedies end in."""
    remedies = (found.remedy for check in report.checks for found in check.findings if found.stops_draft)
    return list(dict.fromkeys(remedy[remedy.index("\n[[") + 1 :] for remedy in remedies if "\n[[" in remedy))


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
        yield (
            0,
            Text(
                text.one_line(
                    f"Next: mend what is listed above, {'commit, ' if report.source.commit else ''}and "
                    f"run: {again}"
                )
            ),
        )
    elif not report.validated:
        yield 0, Text(text.one_line(f"Next: for a draft, let every check run: {again}"))
