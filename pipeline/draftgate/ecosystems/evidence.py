"""Evidence that tests ran, and how each of them ended."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from draftgate import text

Ending = Literal["passed", "skipped", "not run", "failed"]
ENDINGS: tuple[Ending, ...] = ("passed", "skipped", "not run", "failed")
"""From the best to the worst."""
IN_THE_SETUP = "DRAFTGATE_IN_THE_SETUP"
"""The probes record nothing of a process that has this variable, such as a server of `tests.setup`."""
FOLDER = "DRAFTGATE_EVIDENCE"
"""Tells a `Launch` with a setup where the probes write. No command gets this variable."""


class Cases(dict[str, Ending]):
    """How each test ended."""

    were_run_by_a_session = False


class TestCounts(NamedTuple):
    passed: int
    failed: tuple[str, ...]
    """The names of the tests that failed or raised."""
    skipped: int
    unfinished: str = ""
    """Why the run did not reach its end, if it did not."""
    cases: Mapping[str, Ending] = {}
    """Each test by name, where the runner tells them."""
    deselected: int = 0
    """How many a filter left out, where the runner tells them from the skipped."""
    lacks_summary: bool = False
    """Whether it is unfinished only because a runner printed no summary."""


def worst(endings: Iterable[Ending]) -> Ending:
    return max(endings, key=ENDINGS.index, default="not run")


def joined(attempts: Iterable[Mapping[str, Ending]]) -> dict[str, Ending]:
    """Returns each case's worst ending, so that it has passed only if it did in every attempt."""
    every = list(attempts)
    names = dict.fromkeys(name for cases in every for name in cases)
    return {name: worst(cases.get(name, "not run") for cases in every) for name in names}


def ending_of(pattern: str, *runs: Mapping[str, Ending]) -> Ending:
    """Returns the worst ending of the cases that match the pattern, in any of the runs."""
    return worst(cases[name] for cases in runs for name in matching(pattern, cases))


def matching(pattern: str, cases: Iterable[str]) -> list[str]:
    """Returns the cases that match a pattern.

    A pattern is a case's name, or the end of it. `*` is any text, and parameters may be left out.
    """
    wanted = _dotted(pattern)
    return [
        name
        for name in cases
        if any(
            text.matches(form, spelling)
            for form in (wanted, f"*.{wanted}")
            for spelling in {_dotted(name), _dotted(name.partition("[")[0])}
        )
    ]


def _dotted(name: str) -> str:
    """Returns one spelling for pytest's `tests/a.py::b` and for its JUnit XML's `tests.a::b`."""
    return re.sub(r"(?:\.py)?::|/", ".", name)
