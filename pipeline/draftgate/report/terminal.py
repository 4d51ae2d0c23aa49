"""The result of a run, on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from draftgate import text
from draftgate.model import Report
from draftgate.report import check_table, finding_lines, job_summary, next_steps, one_screen, remedies
from draftgate.report.screen import STYLES, Screen, StyledLine, line
from draftgate.report.sections import sections

MOST_ENTRIES = 4
_THE_REST = "For all of it, add --verbose, or give that to `draftgate show`."


def present(
    report: Report,
    stored: bytes,
    folder: Path,
    *,
    as_json: bool,
    verbose: bool,
    is_kept: bool = True,
) -> None:
    """Prints the result. In CI the run's folder is not kept, so nothing may point into it."""
    if not is_kept:
        report = job_summary.without_the_folder(report)
    if as_json:
        sys.stdout.flush()
        sys.stdout.buffer.write(stored)
        sys.stdout.flush()
    screen = Screen(sys.stderr if as_json else sys.stdout)
    has_warnings = bool(finding_lines.still_open(report, "warning"))
    hint, ending = line((_THE_REST, "dim")), [*_ending(report, folder, is_kept=is_kept)]
    if report.validated and not verbose:
        opening = _opening(report)
        account = one_screen.fitted(report, screen.columns, [*opening, hint, *ending])
        is_whole = not has_warnings and set(check_table.whole(report.checks)) <= set(account)
        screen.show(*opening, *account, *([] if is_whole else [hint]), *ending)
        return
    screen.show(
        *outcome(report, verbose=verbose),
        *([hint] if has_warnings and not verbose else []),
        *_proposals(report, folder if is_kept else None),
        *(shown for heading, items in sections(report) for shown in _section(heading, items)),
        *ending,
    )


def outcome(report: Report, *, verbose: bool) -> list[StyledLine]:
    """Returns the checks, every error and gap, and the warnings."""
    stopping, warnings = (
        finding_lines.still_open(report, "error", "gap"),
        finding_lines.still_open(report, "warning"),
    )
    checks = report.checks if verbose else check_table.folded(report.checks)
    lines = [line(), *_opening(report), *check_table.whole(checks)]
    lines += finding_lines.in_full([*stopping, *warnings] if verbose else stopping, verbose=verbose)
    if warnings and not verbose:
        lines += [line(), *finding_lines.kinds(warnings, with_advice=True)]
    return lines


def _opening(report: Report) -> list[StyledLine]:
    apart = (
        line(text.one_line(f"  On {run.platform}: "), (run.verdict, STYLES[run.verdict]))
        for run in report.runs
    )
    return [title(report), *apart]


def title(report: Report) -> StyledLine:
    commit, tag = report.source.commit, report.source.tag
    name = " ".join(filter(None, (report.project.name, report.project.version)))
    origin = (f" at {commit:.12}" if commit else "") + (f" ({tag})" if tag else "")
    return line((text.one_line(name), "bold"), text.one_line(origin))


def _proposals(report: Report, folder: Path | None) -> Iterator[StyledLine]:
    entries = remedies.entries(report.findings)
    if entries:
        heading = "To accept a finding instead, add its entry to release/exceptions.toml, with a reason"
        yield from _section(heading, ())
    shown = entries[:MOST_ENTRIES] if folder else entries
    yield from (line(f"  {row}") for entry in shown for row in entry.split("\n"))
    if folder and len(entries) > MOST_ENTRIES:
        yield line(text.one_line(f"  # All {len(entries)} entries are in {folder / remedies.PROPOSALS}"))


def _section(heading: str, items: Iterable[str]) -> Iterator[StyledLine]:
    yield line()
    yield line((heading, "bold"))
    yield from (line(text.one_line(item), indent=2) for item in items)


def _ending(report: Report, folder: Path, *, is_kept: bool) -> Iterator[StyledLine]:
    draft, sequel = folder / "draft", ""
    if report.command == "snapshot":
        made = f" The snapshot is in {text.one_line(str(draft))}. Nothing was published."
        sequel = made if draft.is_dir() else " There is no snapshot."
    elif next_steps.is_release(report):
        sequel = (
            " A local draft is ready. Nothing was published." if draft.is_dir() else " There is no draft."
        )
    yield line()
    yield line((report.verdict, f"bold {STYLES[report.verdict]}"), f" in {report.seconds:.1f} s.{sequel}")
    if is_kept and (page := folder / "report.html").is_file():
        yield line(text.one_line(f"Report: {page}"))
    if is_kept:
        steps = next_steps.after_run(report, next_steps.RunState.of(folder))
    else:
        has_failed = report.verdict == "FAILED" or any(found.stops_draft for found in report.findings)
        steps = [next_steps.repeat_elsewhere(report)] if has_failed and not report.validated else []
    yield from (line(text.one_line(words)) for words in next_steps.lines(*steps))
