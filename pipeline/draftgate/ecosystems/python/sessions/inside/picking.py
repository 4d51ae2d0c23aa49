"""Which one of a tool's environments or sessions stands for the project's tests."""

import re
from collections.abc import Mapping

_NO_PLAIN_TEST = re.compile(
    r"lint\w*|docs?|doctests?|publish|release|upload|deploy|build|pack\w*|typ(?:es?|ing|echeck)|mypy|pyright|"
    r"style|format|fmt|report|clean|bench\w*|perf\w*|fuzz\w*|integ\w*|e2e|live|system|stress|update|downstream|"
    r"\w*(?:main|master|nightly|trunk|dev|devel|upstream)|head|tip|next|pre|prerelease|unreleased|git"
)
# These need a server, or test less than users have.
_SECOND_CHOICE = re.compile(
    r"postgres\w*|pg\d*|mysql|maria\w*|oracle|mssql|redis|mongo\w*|min\w*|low\w*|old\w*"
)
_PLAIN_TEST = re.compile(r"(?:run_?|py|unit_?)?tests?|unit|testing")


def is_plain(name: str) -> bool:
    """Returns whether nothing in the name says that it is for other work, or for unreleased dependencies."""
    return not any(map(_NO_PLAIN_TEST.fullmatch, _words(name)))


def is_named_for_tests(name: str) -> bool:
    return bool(_PLAIN_TEST.fullmatch(name.lower().replace("-", "_")))


def one_of(suites: Mapping[str, object]) -> str | None:
    """Returns the plainest name with the newest dependencies, or None if the choice is unclear.

    The values stand for what each runs. Equally plain names that run different things leave it unclear.
    """

    def oddness(name: str) -> tuple[bool, int]:
        words = [word for word in _words(name) if not word.isdigit()]
        return any(map(_SECOND_CHOICE.fullmatch, words)), len(words)

    least = min(map(oddness, suites), default=None)
    plainest = [name for name in suites if oddness(name) == least]
    variants = [name for name in plainest if _shape(name) == _shape(plainest[0])]
    if not plainest or any(suites[name] != suites[plainest[0]] for name in plainest if name not in variants):
        return None
    return max(variants, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


def _shape(name: str) -> str:
    return re.sub(r"[\d.]+", "", name)
