"""Remedies that say how the tests and the lanes are run."""

import re
import shlex
import sys

import pytest

from support.following import (
    given,
)
from support.programs import put_on_path
from support.projects import TEST, Repository
from support.remedies import Case, each_of, node, python
from support.runtimes import offer
from support.settings import POLICY, table

IMPORTING = {"tests/test_acme.py": f"import helper\n{TEST}"}
SESSION = """
@nox.session
def {}(session):
    session.install(".", "pytest", "helper")
    session.run("pytest")
"""
TOX = f"""
[tox]
envlist = py3{sys.version_info.minor}-{{unit,other}}
[testenv]
deps = pytest
setenv = MODE=1
commands =
    unit: pytest tests
    other: pytest .
"""
WITH_A_MODE = {"tests/test_mode.py": "import os\n\nos.environ['MODE']\n"}
WITH_NOX = table("tests", command="nox -s tests")
COVERING = "pytest --cov=src --cov-fail-under=90"
NEEDS_HELPER = given("dependencies", ["helper"])
REPORTING = """
with open("out.xml", "w") as report:
    report.write('<testsuite tests="1"><testcase name="greets"/></testsuite>')
"""


def own_way(tool):
    def follow(repository, remedy):
        listed = re.search(rf"can be the `command`: .*?`({tool} [^`]+)`", remedy)[1]
        given("command", listed)(repository, remedy)

    return follow


CASES = {
    "a package that they import": Case("tests.failed", python(IMPORTING), NEEDS_HELPER),
    "packages that cannot be had": Case(
        "tests.incomplete",
        python(IMPORTING, tables='[dependency-groups]\ntest = ["absent", "helper"]'),
        NEEDS_HELPER,
    ),
    "a threshold of coverage": Case(
        "tests.failed",
        python(tables=table("tests", command=COVERING, dependencies=["pytest-cov"])),
        given("command", lambda remedy: f"{COVERING} {re.search(r'`(--.+?)`', remedy)[1]}"),
        said="coverage threshold",
    ),
    "a program for the setup": Case(
        "tests.setup-incomplete",
        python(tables=table("tests", setup=["linter"])),
        given("dependencies", ["linter"]),
    ),
    "a package for the setup": Case(
        "tests.setup-failed", python(tables=table("tests", setup=["python -m helper"])), NEEDS_HELPER
    ),
    "the time for the setup": Case(
        "tests.setup-incomplete",
        python(tables=table("tests", setup=["python -c 'import time; time.sleep(1)'"], timeout=0.01)),
        given("timeout", 600),
        said="setup command",
    ),
    "a variable": Case(
        "tests.failed",
        python({"tests/test_ci.py": "import os\n\nos.environ['UV_OFFLINE']\n"}),
        given("env", ["UV_OFFLINE"]),
    ),
    "one of the listed sessions": Case(
        "tests.failed",
        python(
            IMPORTING | {"noxfile.py": "import nox\n" + "".join(map(SESSION.format, ("test_a", "test_b")))}
        ),
        own_way("nox"),
    ),
    "one of the listed environments": Case(
        "tests.failed",
        python(WITH_A_MODE | {"tox.ini": TOX}),
        own_way("tox"),
    ),
    "a listed target": Case(
        "tests.failed",
        python(
            WITH_A_MODE
            | {
                "Makefile": "test:\n\tMODE=1 pytest\n",
            }
        ),
        own_way("make"),
        programs=("make",),
    ),
    "a package that the noxfile imports": Case(
        "tests.incomplete",
        python({"noxfile.py": "import leaf, nox\n" + SESSION.format("tests")}, tables=WITH_NOX),
        given("dependencies", ["leaf"]),
    ),
    "a program that is not there": Case(
        "tests.incomplete",
        python(tables=table("tests", command="runner")),
        given("dependencies", ["runner"]),
    ),
    "tests that pytest does not find": Case(
        "tests.no-evidence",
        python({"tests/test_acme.py": None, "tests/greeting.py": TEST}),
        given("command", "pytest tests/greeting.py"),
    ),
    "no `test` script": Case("tests.incomplete", node(scripts={}), given("command", "node --test")),
    "a runner of their own": Case(
        "tests.no-evidence",
        python({"run.py": f"import acme\n{REPORTING}"}, tables=table("tests", command="python run.py")),
        given("junit", "out.xml"),
    ),
    "a file that a lane writes": Case(
        "lane:report.write",
        python({"run.py": REPORTING}, tables=table("lanes.report", command="python run.py")),
        given("writes", ["out.xml"]),
    ),
    "a planned case that is gone": Case(
        "lane:more.case-not-run",
        python(tables=table("lanes.more", command="pytest", cases=["*gone*"])),
        given("cases", []),
    ),
    "a lane's packages that cannot be had": Case(
        "lane:more.incomplete",
        python(tables=table("lanes.more", command="pytest", dependencies=["absent"])),
        given("dependencies", []),
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="The main Python must be older than the fetched one.")
@pytest.mark.parametrize(
    "files",
    [
        {
            "noxfile.py": "import nox\n"
            + SESSION.format("tests").replace("session\n", "session(python='3.14')\n", 1),
            POLICY: "tests.command = 'nox -s tests'",
        },
        {POLICY: "tests.dependencies = ['modern']"},
    ],
    ids=["a session", "a dependency"],
)
def test_choosing_another_python(follow, env, files):
    offer(env, "python-3.14")
    follow(Case("tests.incomplete", python(files), given("python", "3.14")))


@pytest.mark.parametrize(
    ("code", "files"),
    [("tests.no-evidence", python({"tests/test_acme.py": None})), ("tests.incomplete", node(scripts={}))],
)
def test_a_waiver_for_a_project_without_tests(check, env, tmp_path, code, files):
    put_on_path(env, *["npm"] * ("package.json" in files))
    repository = Repository(tmp_path / "acme", env)
    repository.commit(files)
    (found,) = check(repository, only="tests").findings(code)
    option = shlex.split(re.search(r"`(--waive .*)`", found["remedy"])[1])
    assert check(repository, *option, only="tests").exit_code == 0
