"""A run that ended early or ran no test is no pass, and a failure stays one."""

import pytest

from draftgate.ecosystems import evidence
from draftgate.ecosystems.junit import with_junit
from support.settings import WAIVER, table

TWO = "import acme, pytest\ndef test_one(): pass\n@pytest.mark.slow\ndef test_two(): assert 0\n"
CASES = (
    "import acme, os, time, unittest\nclass T(unittest.TestCase):\n def test_a(s): {}\n def test_b(s): {}\n"
)


@pytest.mark.parametrize(
    ("command", "then"),
    [
        ("pytest", "time.sleep(99)"),
        ("pytest", "os._exit(0)"),
        ("python -m unittest discover tests", "os._exit(0)"),
    ],
)
def test_a_waiver_does_not_cover_a_failure_before_the_run_is_cut_short(project, check, command, then):
    files = WAIVER | {"tests/test_acme.py": CASES.format("s.fail()", then)}
    run = check(project(files, tables=table("tests", command=command, timeout=10)), only="tests")
    [failure] = run.findings("tests.failed")
    assert (run.exit_code, failure["where"][-6:]) == (1, "test_a")
    assert ("its deadline" if "sleep" in then else "did not run to the end") in failure["message"]
    assert "0 passed" not in failure["message"]


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ("pytest -k one", TWO),
        ("pytest -n 2 -m 'not slow'", TWO),
        ("python -m unittest discover tests -k T.test_a", CASES.format("pass", "s.fail()")),
    ],
    ids=["pytest", "workers", "unittest"],
)
def test_deselected_tests_are_counted_and_shown(project, check, command, source):
    tables = table("tests", command=command, dependencies=["pytest-xdist"])
    run = check(project({"tests/test_acme.py": source}, tables=tables), only="tests")
    assert (run.exit_code, run.check("tests")["examined"]["deselected"]) == (0, 1)
    assert "1 passed, 0 skipped, against the installed wheel, 1 deselected" in run.check("tests")["reason"]


@pytest.mark.parametrize("first", ["pytest early", "unittest early.conftest"])
def test_a_runner_that_ends_while_it_loads_is_not_hidden_by_the_next(project, check, first):
    script = f"import os\nos.system('python -m {first}')\nos.system('python -m pytest tests')\n"
    files = {"early/conftest.py": "import sys\nsys.exit(0)\n", "tests/both.py": script}
    run = check(project(files, tables=table("tests", command="python tests/both.py")), only="tests")
    assert (run.exit_code, run.codes) == (3, {"tests.no-evidence"})


def test_a_failure_in_half_of_a_junit_file_outranks_an_unfinished_run(tmp_path):
    (tmp_path / "out.xml").write_text('<testsuite><testcase name="a"><failure/></testcase><testc')
    stopped = evidence.TestCounts(1, (), 0, "it was stopped")
    assert with_junit(stopped, tmp_path / "out.xml").failed == ("a",)
