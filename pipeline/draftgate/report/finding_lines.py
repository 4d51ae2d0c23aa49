"""Findings, as a terminal tells them: in full, or each kind of warning once."""

from collections.abc import Iterable, Iterator

from draftgate import text
from draftgate.model import Finding, Level, Report
from draftgate.report import remedies, standing
from draftgate.report.grouping import grouped
from draftgate.report.screen import STYLES, StyledLine, line, quoted, shortened

MOST_QUOTED = 3
MOST_DETAIL_LINES = 8
MOST_DIFF_LINES = 24
MOST_LISTED = 4


def still_open(report: Report, *levels: Level) -> list[Finding]:
    """Returns them with what stops the draft first."""
    every = (one.found for one in standing.gravest_first(report))
    return [found for found in every if found.level in levels and not found.excepted]


def in_full(findings: Iterable[Finding], *, verbose: bool) -> Iterator[StyledLine]:
    """Yields every place and message. Unless `verbose`, only the first few of a code quote their evidence."""
    for same_code in grouped(findings, lambda found: (found.level, found.code)).values():
        # One secret, or one kind of stray file, is told once with all its places.
        alike = grouped(same_code, lambda found: found.fingerprint or (found.message, found.detail))
        advised = set()
        for number, group in enumerate(alike.values()):
            first, is_quoted = group[0], verbose or number < MOST_QUOTED
            yield from (line(), *_stated(group))
            yield from quoted(excerpt(first, verbose=verbose) if is_quoted else [])
            if is_quoted or remedies.short_advice(first) not in advised:
                advised.add(remedies.short_advice(first))
                yield _advice(first)
            if first.witness and is_quoted:
                yield line(("To see it: ", "dim"), text.one_line(first.witness))


def unquoted(findings: Iterable[Finding]) -> Iterator[StyledLine]:
    """Yields every place, message and remedy, and no evidence."""
    for group in grouped(findings, lambda found: (found.code, found.message, found.remedy)).values():
        yield from (*_stated(group), _advice(group[0]))


def kinds(warnings: Iterable[Finding], *, with_advice: bool) -> Iterator[StyledLine]:
    """Yields each kind once, with its count and its first case."""
    for first, *rest in _by_code(warnings):
        yield _heading(first, f" ({len(rest) + 1:,})  {first.place}")
        yield line(text.one_line(first.message), indent=2)
        if with_advice:
            yield _advice(first)


def kind_rows(warnings: Iterable[Finding], columns: int) -> Iterator[StyledLine]:
    for first, *rest in _by_code(warnings):
        yield _heading(first, f" ({len(rest) + 1:,})  {first.message}").cut(columns)


def kind_names(warnings: Iterable[Finding], most: int) -> Iterator[StyledLine]:
    if names := [f"{same[0].code} ({len(same):,})" for same in _by_code(warnings)]:
        yield line(("Warnings", f"bold {STYLES['warning']}"))
        yield line(text.one_line(text.some(names, most)), indent=2)


def _by_code(findings: Iterable[Finding]) -> Iterable[list[Finding]]:
    return grouped(findings, lambda found: found.code).values()


def _heading(found: Finding, rest: str) -> StyledLine:
    return line((f"{found.level} ", f"bold {STYLES[found.level]}"), (found.code, "bold"), text.one_line(rest))


def _stated(group: list[Finding]) -> Iterator[StyledLine]:
    first, *others = dict.fromkeys(found.place for found in group)
    yield _heading(group[0], f"  {first}")
    yield line(text.one_line(group[0].message), indent=2)
    yield from (line(f"also {text.one_line(place)}", indent=2) for place in others)


def _advice(found: Finding) -> StyledLine:
    return line((remedies.short_advice(found), "cyan"), indent=2)


def excerpt(found: Finding, *, verbose: bool) -> list[str]:
    """Returns the start of a difference or a list, or the end of a command's output."""
    lines = found.detail.split("\n") if found.detail else []
    if verbose:
        return lines
    if not found.code.startswith(("files.", "changes.", "compatibility.", "reproducible.")):
        return lines[-MOST_DETAIL_LINES:]
    return shortened(lines, MOST_DIFF_LINES if found.detail.startswith("--- ") else MOST_LISTED)
