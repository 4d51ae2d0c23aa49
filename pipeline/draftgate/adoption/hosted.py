"""Which Pythons and Nodes a workflow asks its runner for, spelt as the actions that set them up take them."""

import re
from collections.abc import Iterator

from draftgate.checks.runtimes.ends import Range
from draftgate.policy.settings import RuntimeSettings
from draftgate.programs.runtimes import OLDEST, Kind, Numbers, dotted

GATE_PYTHON = "3.12"
GATE_RUNS_ON = ("3.11", "3.12", "3.13", "3.14")
# The series that the tools of a build are surest to support.
_USUAL: dict[Kind, list[Numbers]] = {"python": [(3, 12), (3, 13), (3, 14)], "node": [(24,)]}
_NEWEST: dict[Kind, Numbers] = {"python": (3, 15), "node": (26,)}
_LATE = 99
_NUMBERS = re.compile(r"\d+(?:\.\d+){0,2}")
_NAMED_PYTHON = re.compile(r"(?:c?python[-@]?)?((?:pypy)?3\.\d+(?:\.\d+|t)?)")


def main(promised: Range, setting: str | None = None) -> str:
    """Returns the version that builds and tests the project. `setting` is the `python` setting."""
    if named := _NAMED_PYTHON.fullmatch(setting or ""):
        is_a_series = re.fullmatch(r"3\.\d+", named[1])
        return (is_a_series and _spelt(promised, _numbers(named[1]))) or named[1]
    admitted = _admitted(promised)
    usual = [series for series in _USUAL[promised.kind] if series in admitted]
    ranked = [*usual, *sorted(admitted, key=lambda series: (not _is_passing(series), series), reverse=True)]
    # A whole series goes on getting its fixes.
    whole = (series for series in ranked if admitted[series] == dotted(series))
    chosen = next(whole, ranked[0] if ranked else _USUAL[promised.kind][0])
    return admitted.get(chosen, dotted(chosen))


def ends(promised: Range, settings: RuntimeSettings) -> list[str]:
    """Returns the versions that the `runtimes` check will look for, the oldest first."""
    if isinstance(settings.versions, list):
        listed = sorted(_numbers(str(version)) for version in settings.versions)
        spelt = (_spelt(promised, numbers) for numbers in listed if numbers >= OLDEST[promised.kind])
        return [version for version in spelt if version]
    admitted = _admitted(promised)
    # With no lower bound, nothing is promised about an older runtime.
    first = () if promised.oldest else _numbers(main(promised))
    tried = [series for series in admitted if series >= first[: len(series)]]
    outer = (*tried[: bool(promised.oldest)], *tried[-1:])
    inner = (series for series in tried if settings.versions == "all" and not _is_passing(series))
    return [admitted[series] for series in sorted({*outer, *inner})]


def _admitted(promised: Range) -> dict[Numbers, str]:
    """Returns each series that can be tried, with its spelling. One that is yet unknown must be demanded."""
    *stem, oldest = OLDEST[promised.kind]
    newest = max(_NEWEST[promised.kind], promised.oldest or ())[-1]
    every = ((*stem, last) for last in range(oldest, newest + 1))
    return {series: spelt for series in every if (spelt := _spelt(promised, series))}


def _spelt(promised: Range, series: Numbers) -> str | None:
    """Returns the words that get the latest admitted release that starts with those numbers."""
    within = (one for one in (series, *_bounds(promised.written)) if one[: len(series)] == series)
    fitting = [one for one in within if promised.admits(_latest(one))]
    return dotted(max(fitting, key=_latest)) if fitting else None


def _bounds(written: str) -> Iterator[Numbers]:
    """Yields the versions at which a range may end: each that it names, and the one just below that."""
    for named in map(_numbers, _NUMBERS.findall(written)):
        yield (*named, 0, 0)[:3]
        for length in range(1, len(named) + 1):
            *stem, last = named[:length]
            yield from ((*stem, number) for number in (last, last - 1) if number >= 0)


def _latest(numbers: Numbers) -> Numbers:
    return (*numbers, _LATE, _LATE)[:3]


def _is_passing(series: Numbers) -> bool:
    """Odd versions of Node are supported for months only."""
    return len(series) == 1 and series[0] % 2 == 1


def _numbers(version: str) -> Numbers:
    return tuple(map(int, version.split(".")))
