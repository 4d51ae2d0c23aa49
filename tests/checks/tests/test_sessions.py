"""tests: a project's own session, named in the settings, tests the wheel."""

import sys

import pytest

from support.programs import require
from support.projects import TEST

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The sessions use POSIX commands.")
NEEDS_HELPER = {"tests/test_acme.py": "import helper\n" + TEST}
# The source has this module, and the wheel lacks it.
LOST = {
    "src/acme/lost.py": "",
    "tests/test_lost.py": "def test_lost():\n    import acme.lost\n",
}
TABLES = """
[project.optional-dependencies]
test = ["pytest", "helper"]
[dependency-groups]
dev = ["pytest", "helper"]
[tool.hatch.build]
exclude = ["lost.py"]
[tool.hatch.envs.default]
features = ["test"]
scripts.test = ["pytest {args:tests}", "codecov"]
"""
OWN_FILES = {
    "noxfile.py": """
import nox

@nox.session(python=["3.8", "3.11", "3.12", "3.13", "3.14"])
def tests(session):
    session.install("-e", ".[test]")
    session.run("pytest", env={"PYTHONPATH": "src"})
    session.run("twine", "upload", "dist/*")

@nox.session(venv_backend="uv")
def own_build(session):
    import glob
    session.run("uv", "build", "--wheel", "--out-dir", session.create_tmp(), external=True)
    session.install("-r", "needs.txt", *glob.glob(session.create_tmp() + "/*.whl"))
    session.run("python", "-m", "pytest")
""",
    "needs.txt": "pytest\nhelper\n",
    "tox.ini": "[tox]\nrequires = tox-uv\n[testenv]\nusedevelop = true\nextras = test\n"
    "commands = {envpython} -m pytest {posargs}\n",
    "Makefile": "test:\n\tpython3 -m venv .venv\n\t.venv/bin/pip install -qe '.[test]'\n\t.venv/bin/pytest\n"
    "nested:\n\tpython -m tox -e py\n",
}


def with_command(project, command, files, tables=""):
    setting = f'[tool.draftgate.tests]\ncommand = "{command}"\n'
    return project(files, back_end="hatch", tables=tables + setting)


@pytest.mark.parametrize(
    "command",
    [
        "nox -s tests",
        "nox -s own_build",
        "tox -e py",
        "make test",
        "make nested",
        "uv run pytest",
        "hatch run test",
    ],
)
def test_the_wheel_is_what_a_session_tests(project, check, command):
    require("make", "Install it.")
    run = check(with_command(project, command, OWN_FILES | NEEDS_HELPER | LOST, TABLES), only="tests")

    (found,) = run.check("tests")["findings"]
    assert (found["code"], found["where"]) == ("tests.failed", "tests/test_lost.py::test_lost"), run
    examined = run.check("tests")["examined"]
    assert (examined["passed"], examined["modules_from_wheel"], examined["modules_from_checkout"]) == (
        1,
        1,
        0,
    )


def test_a_lane_installs_from_outside_its_boundary_and_uploads_nothing(project, check):
    lane = '[tool.draftgate.lanes.own]\ncommand = "nox -s tests"\n'
    run = check(project(OWN_FILES | NEEDS_HELPER, back_end="hatch", tables=TABLES + lane), only="lane:own")

    assert (run.status("lane:own"), run.check("lane:own")["examined"]["passed"]) == ("PASS", 1)
    assert "leaves out `twine upload" in run.everything()


@pytest.mark.parametrize(
    ("decorator", "body", "said"),
    [
        ("", "session.run('pytest'); session.skip('No database')", "was skipped. No database"),
        ("python='2.7'", "session.run('pytest')", "but for 2.7"),
        ("", "session.install('absent')", "could not be installed"),
        (
            "",
            "session.run('python', '-c', 'import acme, os; os.remove(acme.__file__)')",
            "changed or removed the installed acme/__init__.py",
        ),
    ],
)
def test_a_session_that_shows_nothing_about_the_wheel_is_a_gap(project, check, decorator, body, said):
    noxfile = f"import nox\n@nox.session({decorator})\ndef tests(session):\n"
    noxfile += f"    session.install('pytest')\n    {body}\n"
    run = check(with_command(project, "nox -s tests", {"noxfile.py": noxfile}), only="tests")

    (found,) = run.check("tests")["findings"]
    assert (run.status("tests"), said in found["message"]) == ("BLOCKED", True), found


def test_a_runner_that_is_built_on_unittest_gives_its_counts(project, check):
    runner = """
import unittest, acme

class Cases(unittest.TestCase):
    def test_good(self):
        inner = Cases("bad")
        assert not inner.run(unittest.TestResult()).wasSuccessful()
    def bad(self):
        self.fail()
    def test_skipped(self):
        self.skipTest("Not today")
    def test_parts(self):
        with self.subTest():
            self.fail()

class Quiet(unittest.TestResult):
    def addSuccess(self, test):
        pass

unittest.defaultTestLoader.loadTestsFromTestCase(Cases)(Quiet())
"""
    run = check(with_command(project, "python runtests.py", {"runtests.py": runner}), only="tests")

    examined = run.check("tests")["examined"]
    assert (run.status("tests"), examined["passed"], examined["failed"], examined["skipped"]) == (
        "FAIL",
        1,
        1,
        1,
    )
