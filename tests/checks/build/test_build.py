"""build: the same bytes from each back end, and each way in which a build fails."""

import tarfile
import zipfile

import pytest

from support.projects import BACK_ENDS

NATIVE_SETUP = (
    "from setuptools import Extension, setup\n"
    "setup(ext_modules=[Extension('acme._fast', ['src/acme/fast.c'], optional=True)])\n"
)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_a_commit_gives_the_same_bytes_whoever_builds_it(project, check, env, back_end):
    repository = project({"src/acme/ü.txt": "data"}, back_end=back_end)
    first = check(repository, only="version")
    env |= {"TZ": "Asia/Tokyo", "LC_ALL": "C", "SOURCE_DATE_EPOCH": "1"}
    second = check(repository, only="version", umask=0o077)
    assert (first.exit_code, first.findings()) == (0, [])
    assert first.report["artifacts"] == second.report["artifacts"]

    commit_time = int(repository.git("show", "--no-patch", "--format=%ct"))
    sdist = next(first.folder.glob("artifacts/*.tar.gz"))
    assert sdist.read_bytes()[3:8] == bytes(5)
    with tarfile.open(sdist) as tar:
        assert {(each.mtime, each.uid, each.uname, each.mode & 0o644) for each in tar} == {
            (commit_time, 0, "", 0o644)
        }


def test_a_bare_setup_py(project, check):
    setup = (
        "from setuptools import setup\n"
        "setup(name='acme', version='1.2', packages=['acme'], package_dir={'': 'src'})\n"
    )
    run = check(project({"pyproject.toml": None, "setup.py": setup}, tag="1.2.0"), only="version,metadata")
    assert (run.exit_code, run.codes) == (0, {"metadata.no-requires-python", "metadata.description"})


def test_an_sdist_from_which_no_wheel_can_be_built(project, check):
    files = {"setup.py": "import setuptools\nopen('needed.txt')\nsetuptools.setup()\n", "needed.txt": ""}
    run = check(project(files, back_end="setuptools"), only="build")
    [found] = run.findings()
    assert (run.exit_code, found["code"], found["where"]) == (1, "build.failed", "wheel")
    assert "needed.txt" in found["detail"]


def test_prepare_runs_with_its_tools_before_the_build(project, check):
    script = "import helper\nopen('src/acme/made.txt', 'w').write(helper.VERSION)\n"
    run = check(
        project(
            {"make.py": script}, tables='[tool.draftgate]\nprepare = ["python make.py"]\ntools = ["helper"]'
        ),
        only="build",
    )
    with zipfile.ZipFile(next(run.folder.glob("artifacts/*.whl"))) as wheel:
        assert wheel.read("acme/made.txt") == b"1.0"


def test_a_failed_prepare(project, check):
    run = check(project(tables='[tool.draftgate]\nprepare = [["python", "-c", "exit(4)"]]'), only="build")
    assert (run.exit_code, run.codes) == (1, {"build.prepare"})


def test_tests_are_not_skipped_for_want_of_an_interpreter(project, check):
    run = check(project(python=">=3.99"))
    assert (run.exit_code, run.status("build"), run.status("tests")) == (3, "BLOCKED", "NOT_RUN")
    assert "no such interpreter" in run.check("build")["reason"]


def test_an_extension_that_was_silently_left_out(project, check):
    run = check(
        project({"setup.py": NATIVE_SETUP, "src/acme/fast.c": "not C"}, back_end="setuptools"), only="build"
    )
    assert (run.exit_code, run.codes) == (0, {"build.no-native-code"})
