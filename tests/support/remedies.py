"""Faulty projects for tests/remedies: a remedy that is followed clears its finding, and leads to no other."""

import re
from collections.abc import Callable
from typing import NamedTuple

import pytest

from support.projects import healthy_files
from support.registry import package_files

INIT = "src/acme/__init__.py"
UV = "uv lock"
NPM, PNPM = "npm install --package-lock-only", "pnpm install --no-frozen-lockfile"


class Case(NamedTuple):
    code: str
    files: dict
    follow: Callable
    lock: str = ""
    """The command that writes the lock."""
    then: dict | None = None
    """What changes after that."""
    said: str = ""
    checks: str = ""
    """Those that are run beside the finding's own, and `commands`."""
    folder: str = ""
    programs: tuple[str, ...] = ()
    """Those that it needs beside the lock's."""


def each_of(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=list(cases))


def python(files=None, **options):
    return healthy_files(**options) | (files or {})


def needing(*dependencies, code="", **options):
    return python({INIT: code} if code else {}, dependencies=dependencies, **options)


def node(code=None, **fields):
    return package_files(**fields) | ({"index.js": code} if code else {})


def assert_cleared(repository, run, code, follow, said=""):
    """Follows the remedy of each such finding of `run()`. Then nothing may be left that stops a draft."""
    before = run()
    found = before.findings(code)
    assert found, before
    assert re.search(said, f"{found[0]['message']} {found[0]['remedy']}"), found
    for remedy in dict.fromkeys(each["remedy"] for each in found):
        follow(repository, remedy)
    after = run()
    left = [each for each in after.findings() if each["code"] == code or each["level"] != "warning"]
    told = f"{found[0]['remedy']}\n{after}"
    assert (after.exit_code, [each["code"] for each in left if not each["excepted"]]) == (0, []), told
