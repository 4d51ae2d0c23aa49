"""Evidence that tests ran, and how they ended."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class TestCounts(NamedTuple):
    passed: int
    failed: tuple[str, ...]
    """The names of the tests that failed or raised."""
    skipped: int
    unfinished: str = ""
    """Why the run did not reach its end, if it did not."""


def read_junit(path: Path) -> TestCounts:
    """Counts the cases themselves, since a suite's totals may disagree with them."""
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        why = "was not written" if isinstance(error, OSError) else f"is not well-formed XML ({error})"
        return TestCounts(0, (), 0, f"{path.name} {why}")
    passed = skipped = 0
    failed = []
    for case in root.iter("testcase"):
        outcomes = {child.tag for child in case}
        if outcomes & {"failure", "error"}:
            failed.append("::".join(filter(None, (case.get("classname"), case.get("name")))))
        elif "skipped" in outcomes or case.get("status") in ("notrun", "disabled", "skipped"):
            skipped += 1
        else:
            passed += 1
    for suite in root.iter("testsuite"):
        if not failed and {suite.get("failures", "0"), suite.get("errors", "0")} - {"0", ""}:
            failed.append(suite.get("name", "a suite"))
    return TestCounts(passed, tuple(failed), skipped)
