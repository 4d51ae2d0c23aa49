"""Remedies that narrow what a release admits, or what is tried."""

import re
import sys

import pytest

from support.following import (
    commands,
    edit,
    requirement,
    settings,
)
from support.remedies import NPM, UV, Case, each_of, needing, node, python
from support.runtimes import offer
from support.settings import POLICY, table

pytestmark = pytest.mark.skipif(
    not (3, 11) <= sys.version_info < (3, 14), reason="The main Python must lie between the fetched ones."
)
LOAD_ONLY = {POLICY: "runtimes.tests = false"}
GREET = "\n\ndef greet():\n    return 'hello'\n"


def narrow(repository, remedy):
    bound, key = re.search(r"put `([^`]+)` in `([^`]+)`", remedy).groups()
    if key == "engines.node":
        edit(
            repository,
            "package.json",
            lambda content: re.sub(r'"node": "[^"]*"', f'"node": "{bound}"', content),
        )
    else:
        edit(
            repository, "pyproject.toml", lambda content: re.sub(f"{key} = .*", f'{key} = "{bound}"', content)
        )
    commands(repository, remedy)


ENDING = "import os, sys\n\nif sys.version_info >= (3, 14):\n    os._exit(0)\n"
CASES = {
    "a bound that is too low": Case(
        "runtimes.import-failed",
        needing("moving>=1.0", code="from moving import NEW\n") | LOAD_ONLY,
        requirement,
        UV,
    ),
    "a dependency that is too new": Case(
        "runtimes.test-failed",
        needing(
            "moving>=1.1",
            code="import moving\n\n\ndef greet():\n    return moving.OLD and moving.NEW and 'hello'\n",
        ),
        requirement,
        f"{UV} -P moving==1.1",
    ),
    "a Python that is too old": Case(
        "runtimes.import-failed", needing(code="import tomllib\n", python=">=3.10") | LOAD_ONLY, narrow, UV
    ),
    "a Python that is too new": Case(
        "runtimes.import-failed",
        needing(code="from ast import Num\nimport tomllib\n") | LOAD_ONLY,
        narrow,
        UV,
    ),
    "a dependency that a Python cannot have": Case(
        "runtimes.unresolvable", needing("recent", python=">=3.10") | LOAD_ONLY, narrow
    ),
    "a Node that is too old": Case(
        "runtimes.import-failed", node("/a/v;", engines={"node": ">=18"}) | LOAD_ONLY, narrow, NPM
    ),
    "npm's bound that is too low": Case(
        "runtimes.import-failed",
        node("require('moving').fresh()", dependencies={"moving": ">=1.0.0"}) | LOAD_ONLY,
        requirement,
        NPM,
    ),
    "a bound on a dependency with an extra": Case(
        "runtimes.import-failed",
        needing("moving[more]>=1.0,<2", code="import helper\nfrom moving import NEW, OLD\n") | LOAD_ONLY,
        requirement,
        UV,
    ),
    "tests that give no result at an end": Case(
        "runtimes.untried",
        python({"tests/conftest.py": ENDING}, tables=table("runtimes", versions=["3.14"], strict=True)),
        settings,
    ),
}


@pytest.fixture(autouse=True)
def ends(env):
    offer(env, "python-3.10", "python-3.14", "nodejs-18")


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)


def test_naming_the_folder_of_a_runtime(follow, env):
    def name_it(repository, remedy):
        env[re.search(r"folder of one in (\w+)", remedy)[1]] = folders

    folders = env.pop("DRAFTGATE_RUNTIMES")
    asked = table("runtimes", versions=["3.14"], strict=True, tests=False)
    follow(Case("runtimes.untried", python(tables=asked), name_it))
