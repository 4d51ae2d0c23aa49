"""A validated run on one screen. The more it has to tell, the less it says of each thing."""

from collections.abc import Iterable, Iterator

from draftgate import text
from draftgate.model import Report
from draftgate.report import check_table, finding_lines
from draftgate.report.screen import StyledLine, line
from draftgate.report.sections import TRIED_IN, UNFINISHED, sections

# Nox prints two more, around a session.
MOST_ROWS = 33
_MOST_KINDS = 48


def fitted(report: Report, columns: int, around: Iterable[StyledLine]) -> list[StyledLine]:
    """Returns the fullest account that leaves room for the lines `around` it, or else the shortest."""
    room = MOST_ROWS - sum(shown.rows(columns) for shown in around)
    account: list[StyledLine] = []
    for account in _accounts(report, columns):
        if len(account) <= room and sum(shown.rows(columns) for shown in account) <= room:
            break
    return account


def _accounts(report: Report, columns: int) -> Iterator[list[StyledLine]]:
    """Yields ever shorter accounts. Each has every gap, which a waived or optional check may have."""
    gaps = [*finding_lines.unquoted(finding_lines.still_open(report, "error", "gap"))]
    warnings = finding_lines.still_open(report, "warning")

    def account(
        checks: Iterable[StyledLine], warned: Iterable[StyledLine], rest: Iterable[StyledLine]
    ) -> list[StyledLine]:
        findings = [*gaps, *warned]
        return [*checks, *([line()] if findings else []), *findings, *rest]

    # The limitations name the unfinished checks too.
    every = [(heading, items) for heading, items in sections(report) if heading != UNFINISHED]
    needed = [(heading, items) for heading, items in every if heading != TRIED_IN]
    advised = [*finding_lines.kinds(warnings, with_advice=True)]
    rows_of = check_table.folded(report.checks)
    yield account(check_table.whole(rows_of), advised, _whole(every))
    narrow, packed = ([*table(rows_of, columns)] for table in (check_table.narrow, check_table.packed))
    yield account(narrow, advised, _whole(every))
    for checks in (narrow, packed):
        yield account(checks, advised, _whole(needed))
        yield account(checks, finding_lines.kinds(warnings, with_advice=False), _whole(needed))
    rows, names = (
        [*finding_lines.kind_rows(warnings, columns)],
        [*finding_lines.kind_names(warnings, len(warnings))],
    )
    yield account(packed, rows, _whole(needed))
    yield account(packed, names, _whole(needed))
    for most in range(MOST_ROWS, -1, -1):
        yield account(packed, names, _first(needed, most, columns))
    packed = [shown.cut(3 * columns) for shown in packed]
    for most in range(_MOST_KINDS, 0, -1):
        yield account(packed, finding_lines.kind_names(warnings, most), _first(needed, 0, columns))


def _whole(listed: list[tuple[str, list[str]]]) -> Iterator[StyledLine]:
    for number, (heading, items) in enumerate(listed):
        yield from ([] if number else [line()])
        yield line((heading, "bold"))
        yield from (line(text.one_line(item), indent=2) for item in items)


def _first(listed: list[tuple[str, list[str]]], most: int, columns: int) -> Iterator[StyledLine]:
    """Yields a row for each of a section's first items. Its heading counts them all."""
    for heading, items in listed:
        yield line((heading, "bold"), f" ({most} of {len(items):,})" if items[most:] else "")
        yield from (line(text.one_line(item), indent=2).cut(columns) for item in items[:most])
