"""tests: with no setting, a project is tested as it declares."""

import sys

import pytest

from support.projects import TEST
from support.runtimes import offer, tried
from support.witnesses import what_it_shows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The sessions use POSIX commands.")
PY = f"py3{sys.version_info.minor}"
# A bare pytest fails on these.
DECLARED_ONLY = {"tests/test_acme.py": "import os, leaf\nassert os.environ['LEAF'] == leaf.VERSION\n" + TEST}
TOX = f"""
[tox]
envlist = lint, docs, py38-leaf1, {PY}-leaf{{1,2,main}}
[testenv]
deps =
    pytest
    leaf1: leaf<2
    leaf2: leaf>=2
    leafmain: leaf @ https://git.example.invalid/leaf.zip
setenv =
    leaf2: LEAF=2.0
changedir = {{toxinidir}}/tests
commands =
    flake8 .
    python {{envbindir}}/pytest {{posargs:test_acme.py}}
    coverage report --fail-under=100
    coveralls
[testenv:lint]
commands = ruff check tests
"""
HATCH = """
[tool.hatch.env]
requires = ["hatch-absent"]
collectors.absent = {}
[tool.hatch.envs.default]
dependencies = ["pytest", "leaf<2"]
env-vars.LEAF = "1.0"
scripts.test = ["pytest {args}", "pip install leaf==2.0", "LEAF=2.0 pytest {args}"]
[tool.hatch.envs.lint]
scripts.run = "ruff check tests"
"""
NOX = """
# /// script
# dependencies = ["nox", "absent"]
# ///
import draftgate, nox

draftgate.register(prefix="test_")
nox.options.sessions = ["release"]

@nox.session
@nox.parametrize("leaf", ["1.0", "2.0", "main"])
def tests(session, leaf):
    session.install(".", "pytest", f"leaf=={leaf}")
    session.run("pytest", env={"LEAF": "2.0"})
    session.notify("release")

@nox.session
def release(session):
    session.error("Never")
"""


@pytest.mark.parametrize(
    ("files", "tables", "chosen", "passed"),
    [
        ({"tox.ini": TOX}, "", f"tox -e {PY}-leaf2", 1),
        ({}, HATCH, "hatch run test", 2),
        ({"noxfile.py": NOX}, "", "nox -s 'tests(leaf=", 1),
    ],
)
def test_the_declared_session_is_run_and_named(project, check, files, tables, chosen, passed):
    run = check(project(DECLARED_ONLY | files, tables=tables), only="tests")

    assert (run.status("tests"), run.check("tests")["examined"].get("passed")) == ("PASS", passed), run
    assert chosen in run.check("tests")["reason"]


@pytest.mark.parametrize(
    ("environment", "said"),
    [
        ("deps = absent\ncommands = pytest", "could not be installed"),
        ("commands_pre = false\ncommands = pytest", "no test gave a result"),
        ("deps = pytest\ncommands = pytest", "does not install helper"),
        ("commands =\n  unit: pytest a\n  other: pytest b", "unclear"),
    ],
)
def test_the_default_is_used_if_no_session_gets_to_the_tests(project, check, environment, said):
    envlist = f"{PY}-{{unit,other}}" if said == "unclear" else PY
    files = {"tox.ini": f"[tox]\nenvlist = {envlist}\n[testenv]\n{environment}\n"}
    files["tests/test_acme.py"] = "import helper\n" + TEST
    run = check(project(files, tables='[dependency-groups]\ntest = ["helper"]'), only="tests")

    assert run.status("tests") == "PASS", run
    assert [notice for notice in run.report["notices"] if said in notice and "default" in notice]


def test_tests_that_failed_are_never_run_another_way(project, check):
    files = {
        "tox.ini": "[testenv]\ndeps = pytest\nsetenv = BAD=1\ncommands = pytest\n",
        "tests/test_bad.py": "import os\n\n\ndef test_bad():\n    assert 'BAD' not in os.environ\n",
    }
    assert check(project(files), only="tests").status("tests") == "FAIL"


def test_when_the_default_fails_the_remedy_lists_the_projects_own_ways(project, check):
    files = {
        "noxfile.py": "import nox\n@nox.session\ndef test_a(s): ...\n@nox.session\ndef test_b(s): ...\n"
        "@nox.session\ndef tests(s): 'Run `draftgate check`.'\n",
        "Makefile": "unittest:\n\tLEAF=2.0 pytest\n",
    }
    (found,) = check(project(DECLARED_ONLY | files), only="tests").findings("tests.failed")

    assert "`nox -s test_a`, `nox -s test_b`, `make unittest`" in found["remedy"]


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="The main Python must be older than the fetched one.")
def test_an_end_uses_the_session_if_it_can_and_else_only_loads(project, check, env):
    offer(env, "python-3.9", "python-3.14")
    files = {
        "tox.ini": "[testenv]\ndeps = pytest\nsetenv = OLD=Num\ncommands = pytest\n",
        "src/acme/old.py": "import ast, os\n\n\ndef old():\n    return getattr(ast, os.environ['OLD'])\n",
        "tests/test_old.py": "import acme.old\n\n\ndef test_old():\n    acme.old.old()\n",
    }
    run = check(project(files, python=">=3.9"), only="runtimes")

    assert {("3.9", "lowest", "load"), ("3.14", "newest", "tests")} < tried(run)
    (found,) = run.findings("runtimes.test-failed")
    assert "has no attribute 'Num'" in what_it_shows(found, env, lines=20)


def test_tests_inside_a_package_below_a_namespace(project, check):
    files = {
        "src/acme/__init__.py": None,
        "tests/test_acme.py": None,
        "src/ns/acme/__init__.py": "from .words import greet\n",
        "src/ns/acme/words.py": "def greet():\n    return __file__\n",
        "src/ns/acme/tests.py": "from . import greet\ndef test_it():\n    assert 'site-packages' in greet()",
    }
    run = check(project(files, tables='[tool.flit.module]\nname = "ns.acme"'), only="tests")

    assert (run.findings(), run.check("tests")["examined"]["modules_from_wheel"]) == ([], 2)
