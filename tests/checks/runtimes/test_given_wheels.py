"""runtimes: each given wheel is installed and tested, where a Python at hand can load it."""

import pytest

from support import compiled
from support.archives import copy_wheel
from support.compiled import ON_LINUX, OURS, SUFFIX, extension, library
from support.programs import require_fetched
from support.projects import Repository, healthy_files, run_command
from support.runtimes import offer, tried

pytestmark = ON_LINUX
SETTINGS = "[tool.draftgate.runtimes]\nversions = []"
OPTIONAL = (
    "try:\n    from . import _fast\nexcept ImportError:\n    pass\n\n\ndef greet():\n    return 'hello'\n"
)
ONLY = "tests,runtimes"


def make_native(folder, env):
    files = healthy_files(back_end="setuptools", python=">=3.10", tables=SETTINGS) | compiled.files()
    Repository(folder / "acme", env).commit(files | {"src/acme/__init__.py": OPTIONAL}, "Add the answer")
    assert run_command(("build", "--project", folder / "acme"), folder / "run", env).exit_code == 0


@pytest.fixture
def given(once, check, env, tmp_path):
    """Checks the sample's own wheel, and one with each C source for that Python and glibc."""
    sample = once(make_native)
    own = next(sample.glob("run/artifacts/*.whl"))
    offer(env, "python-3.14")

    def run(sources):
        copy_wheel(own, tmp_path / f"dist/acme-1.2.0-{OURS}-{OURS}-manylinux_2_17_x86_64.whl")
        for (python, glibc), source in sources.items():
            include = require_fetched("python-3.14") / "include/python3.14" if python == "cp314" else None
            module = library(tmp_path / "a.so", source, include=include)
            changes = {
                f"acme/_fast{SUFFIX}": None,
                f"acme/_fast{SUFFIX.replace(OURS[2:], python[2:])}": module,
            }
            copy_wheel(
                own, tmp_path / f"dist/acme-1.2.0-{python}-{python}-manylinux_2_{glibc}_x86_64.whl", changes
            )
        return check(sample / "acme", "--artifacts", tmp_path / "dist", only=ONLY)

    return run


def test_each_wheel_that_can_be_loaded_is_tested(given):
    run = given(dict.fromkeys([(OURS, 12), ("cp314", 17), ("cp339", 17)], extension()))
    assert (run.exit_code, run.findings()) == (0, [])
    assert [place.get("archive", "").removeprefix("acme-1.2.0-") for place in run.report["environments"]] == [
        "",
        f"{OURS}-{OURS}-manylinux_2_12_x86_64.whl",
        "cp314-cp314-manylinux_2_17_x86_64.whl",
    ]
    assert ("3.14", "newest", "tests") in tried(run)
    (untried,) = run.report["limitations"]
    assert "-cp339-manylinux_2_17_x86_64.whl was checked statically" in untried


def test_a_wheel_that_fails_where_a_new_build_works(given):
    faults = {
        ("cp314", 17): (extension("41"), "test_answer fails"),
        ("cp314", 12): (extension("absent()", "long absent(void);"), "`acme._fast` cannot be loaded"),
        (OURS, 12): (extension("*(volatile long *)0"), "the tests break off"),
    }
    run = given({wheel: source for wheel, (source, _) in faults.items()})
    assert (run.exit_code, run.status("tests"), run.codes) == (1, "PASS", {"runtimes.wheel-failed"})
    messages = [found["message"] for found in run.findings()]
    for (python, glibc), (_, words) in faults.items():
        assert any(f"{python}-manylinux_2_{glibc}_" in one and words in one for one in messages), messages
