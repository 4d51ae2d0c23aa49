"""How tests ended, from the summaries that Node's test runners print."""

import re

from draftgate import text
from draftgate.ecosystems.evidence import Ending, TestCounts

# Each is a pattern for the number that passed, for those that failed, and for those that were skipped.
_RUNNERS = {
    "node:test and tape": (
        r"^\W+pass +(\d+)$",
        r"^\W+(?:fail|cancelled) +(\d+)$",
        r"^\W+(?:skipped|skip|todo) +(\d+)$",
    ),
    "Jest and Vitest": (
        r"^\W*Tests:? .*?(\d+) passed",
        r"^\W*Tests:? .*?(\d+) failed",
        r"^\W*Tests:? .*?(\d+) skipped",
    ),
    "Mocha": (r"^ *(\d+) passing\b", r"^ *(\d+) failing\b", r"^ *(\d+) pending\b"),
    "AVA": (r"^\W*(\d+) tests? passed", r"^\W*(\d+) tests? failed", r"^\W*(\d+) tests? skipped"),
    "uvu": (r"^ *Passed: +(\d+)$", r"(?!)", r"^ *Skipped: +(\d+)$"),
    "tap": (r"^# \{ total: .*?pass: (\d+)", r"^# \{ total: .*?fail: (\d+)", r"^# \{ total: .*?skip: (\d+)"),
    "Jasmine": (
        r"^(\d+) specs?, 0 failures",
        r"^\d+ specs?, (\d+) failures?",
        r"^\d+ specs?, .*?(\d+) pending",
    ),
}
# pnpm puts a script's name before each of its lines, where it runs several.
_SCRIPT_PREFIX = re.compile(r"(?m)^\S+ [\w:.-]+: ")
_TAP_CASE = re.compile(r"(?m)^ *(not )?ok \d+(?: -)? (.*?)(?: # (SKIP|TODO|skip|todo)\b.*| # time=.*)?$")
_SPEC_CASE = re.compile(r"(?m)^ *(?:(✖)|✔|(﹣)) (.*?) \([\d.]+ms\)(?: # (\w+))?.*$")


def read(output: str) -> TestCounts | None:
    plain = _SCRIPT_PREFIX.sub("", text.without_styles(output))
    found = [
        [re.findall(pattern, plain, re.MULTILINE) for pattern in patterns] for patterns in _RUNNERS.values()
    ]
    cases = _cases(plain)
    failed = [name for name, ending in cases.items() if ending == "failed"]
    if any(numbers for runner in found for numbers in runner):
        passed, failures, skipped = (
            sum(int(number) for runner in found for number in runner[kind]) for kind in range(3)
        )
    elif cases and re.search(r"(?m)^1\.\.\d+", plain):
        endings = list(cases.values())
        passed, failures, skipped = endings.count("passed"), len(failed), endings.count("skipped")
    else:
        return None
    failed = [*failed, *(f"failure {number}" for number in range(len(failed) + 1, min(failures, 1000) + 1))][
        :failures
    ]
    numbered: dict[str, Ending] = {
        f"case {number}": "passed" for number in range(1, min(passed, 100_000) + 1)
    }
    return TestCounts(
        passed, tuple(failed), skipped, cases=cases or numbered | dict.fromkeys(failed, "failed")
    )


def _cases(plain: str) -> dict[str, Ending]:
    marked = [
        *_TAP_CASE.findall(plain),
        *((bad, name, dash or note) for bad, dash, name, note in _SPEC_CASE.findall(plain)),
    ]
    cases: dict[str, Ending] = {}
    for is_bad, name, is_skipped in marked:
        if cases.get(name) != "failed":
            cases[name] = "skipped" if is_skipped else "failed" if is_bad else "passed"
    return cases
