"""runtimes: a wheel with the lowest and the newest dependencies that it admits."""

import pytest

from support import wheelhouse
from support.runtimes import tried
from support.witnesses import what_it_shows

GREET = "\n\ndef greet():\n    return 'hello'\n"


@pytest.fixture(autouse=True)
def releases(env, tmp_path):
    """`lib` gains a function in 1.3, and loses another in 1.5."""
    folder = wheelhouse.beside(env, tmp_path)
    for minor in range(1, 7):
        code = "def new(): ...\n" * (minor >= 3) + "def old(): ...\n" * (minor < 5)
        wheelhouse.add_package(folder, "lib", f"1.{minor}", code=code)


def test_a_bound_that_is_too_low_is_told_with_the_lowest_that_works(project, check, env):
    files = {"src/acme/__init__.py": "from lib import new\n" + GREET}
    run = check(project(files, dependencies=["lib>=1.1", "leaf>=1"]), only="runtimes")

    (found,) = run.check("runtimes")["findings"]
    assert (found["code"], found["level"]) == ("runtimes.import-failed", "error")
    assert "with lib 1.1" in found["message"] and found["remedy"].startswith("Require `lib>=1.3`.")
    assert "cannot import name 'new'" in what_it_shows(found, env)


def test_the_bound_of_a_feature_is_lowered_too(project, check, env):
    extras = '[project.optional-dependencies]\nfast = ["lib>=1.2"]'
    run = check(project({"src/acme/fast.py": "from lib import new\n"}, tables=extras), only="runtimes")

    (found,) = run.check("runtimes")["findings"]
    assert found["level"] == "error" and found["remedy"].startswith("Require `lib>=1.3`.")
    assert "cannot import name 'new'" in what_it_shows(found, env)


def test_a_lock_does_not_hide_that_the_newest_breaks(project, check, env):
    files = {
        "src/acme/__init__.py": "import lib\n\n\ndef greet():\n    return lib.old() or 'hello'\n",
        "pylock.toml": 'lock-version = "1.0"\ncreated-by = "tests"\n'
        '[[packages]]\nname = "lib"\nversion = "1.1"\n',
    }
    run = check(project(files, dependencies=["lib>=1.1"]), only="runtimes")

    (found,) = run.check("runtimes")["findings"]
    assert (run.status("tests"), found["code"], found["level"]) == ("PASS", "runtimes.test-failed", "error")
    assert "first version that breaks is 1.5" in found["message"] and "`lib>=1.1,<1.5`" in found["remedy"]
    assert "has no attribute 'old'" in what_it_shows(found, env, lines=20)


def test_a_dependency_with_no_bound_is_not_lowered(project, check):
    files = {"src/acme/__init__.py": "from lib import new\n" + GREET}
    run = check(project(files, dependencies=["lib"]), only="runtimes")

    assert (run.exit_code, run.check("runtimes")["findings"]) == (0, [])


def test_a_bound_with_no_release_gets_the_lowest_that_there_is_and_says_so(project, check):
    run = check(project(dependencies=["lib>=0.9"]), only="runtimes")

    assert (run.exit_code, "lib 1.1 for 0.9" in run.stdout) == (0, True)
    assert ("lowest", "tests") in {place[1:] for place in tried(run)}


def test_lowering_can_be_switched_off(project, check):
    files = {"src/acme/__init__.py": "from lib import new\n" + GREET}
    tables = "[tool.draftgate.runtimes]\nlowest = false\ntests = false"
    run = check(project(files, dependencies=["lib>=1.1"], tables=tables), only="runtimes")

    assert (run.exit_code, run.check("runtimes")["findings"]) == (0, [])
