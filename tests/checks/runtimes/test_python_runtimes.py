"""runtimes: a wheel on the oldest and the newest Python that it admits."""

import json
import sys

import msgspec
import pytest

from draftgate.drafts import body
from draftgate.drafts.manifest import Manifest
from support import wheelhouse
from support.projects import command_line
from support.runtimes import offer, tried
from support.warm import launch
from support.witnesses import what_it_shows

pytestmark = pytest.mark.skipif(
    not (3, 11) <= sys.version_info < (3, 14), reason="The main Python must lie between the fetched ones."
)
MAIN = f"3.{sys.version_info.minor}"
GREET = "\n\ndef greet():\n    return 'hello'\n"
# The packed pytest needs a newer Python than the oldest of these.
UNITTEST = '[tool.draftgate.tests]\ncommand = "python -m unittest discover -s tests"\ndependencies = []\n'


def unit_tests(**bodies):
    methods = (f"    def test_{name}(self):\n        {body}\n" for name, body in bodies.items())
    return f"import unittest\nimport acme\n\n\nclass Acme(unittest.TestCase):\n{''.join(methods)}"


def by_level(run):
    return {(found["level"], found["where"]): found for found in run.check("runtimes")["findings"]}


def test_a_healthy_release_says_everywhere_where_it_was_tried(project, check, env):
    offer(env, "python-3.9", "python-3.10", "python-3.14")
    files = {
        "tests/test_acme.py": unit_tests(greeting="self.assertEqual(acme.greet(), 'hello')"),
        "src/acme/__init__.py": "import sys\n\nif sys.version_info >= (3, 11):\n    from . import _new\n"
        + GREET,
        "src/acme/_new.py": "from . import _helper\n",
        "src/acme/choice.py": "import importlib, sys\n\n"
        "importlib.import_module('._named' if sys.version_info >= (3, 11) else '.choice', 'acme')\n\n"
        "def later():\n    if sys.version_info < (3, 11):\n        return\n    from . import _late\n",
        **{f"src/acme/_{name}.py": "import tomllib\n" for name in ("helper", "named", "late")},
    }
    run = check(project(files, python=">=3.9", dependencies=["helper>=1.0"], tables=UNITTEST), "--verbose")

    assert (run.exit_code, run.check("runtimes")["findings"]) == (0, [])
    assert {("3.9", "lowest", "tests"), ("3.14", "newest", "tests")} < tried(run)
    manifest = json.loads((run.folder / "draft/release.json").read_bytes())
    assert manifest["environments"] == run.report["environments"]
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    account = body._account(msgspec.convert(manifest, Manifest))
    for shown in (run.stdout, page, account):
        assert "Python 3.9." in shown and "Python 3.14." in shown


def test_a_fallback_to_an_undeclared_package_fails_on_each_python_that_takes_it(project, check, env):
    offer(env, "python-3.9", "python-3.10")
    code = "try:\n    import tomllib\nexcept ImportError:\n    import tomli as tomllib\n"
    run = check(project({"src/acme/__init__.py": code + GREET}, python=">=3.9"), only="runtimes")

    (found,) = run.findings("runtimes.import-failed")
    assert (found["level"], found["where"], found["line"]) == ("error", "wheel!acme/__init__.py", 4)
    assert "on Python 3.9 and 3.10" in found["message"]
    assert f"`>={MAIN}` in `requires-python`" in found["remedy"]
    assert "No module named 'tomli'" in what_it_shows(found, env)


def test_a_python_between_the_ends_is_tried_where_the_imports_turn(project, check, env):
    offer(env, "python-3.9", "python-3.10")
    code = "import sys\n\nif sys.version_info >= (3, 10):\n    import tomllib\n"
    run = check(project({"src/acme/__init__.py": code + GREET}, python=">=3.9"), only="runtimes")

    (found,) = run.findings("runtimes.import-failed")
    assert "on Python 3.10:" in found["message"]


def test_a_marker_that_stops_one_python_short(project, check, env):
    offer(env, "python-3.9", "python-3.10")
    code = "try:\n    import tomllib\nexcept ImportError:\n    import helper\n"
    needs = ["helper; python_version < '3.10'"]
    run = check(
        project({"src/acme/__init__.py": code + GREET}, python=">=3.9", dependencies=needs), only="runtimes"
    )

    (found,) = run.findings("runtimes.import-failed")
    assert (found["level"], "on Python 3.10:" in found["message"]) == ("error", True)


def test_an_import_inside_a_function_is_a_warning(project, check, env):
    offer(env, "python-3.9")
    files = {
        "src/acme/late.py": "def now():\n    from datetime import UTC, date\n    import absent\n",
        "src/acme/toml.py": "def read():\n    try:\n        import tomllib\n"
        "    except ImportError:\n        import tomli\n",
        "src/acme/fine.py": "def now():\n    import json\n    if NEW:\n        import tomllib\n",
    }
    run = check(project(files, python=">=3.9"), only="runtimes")

    found = by_level(run)
    assert found.keys() == {("warning", f"wheel!acme/{name}.py") for name in ("late", "toml")}
    assert "No module named 'tomli'" in what_it_shows(found["warning", "wheel!acme/toml.py"], env)


def test_an_import_that_a_test_or_a_program_reaches_is_an_error(project, check, env):
    offer(env, "python-3.9")
    files = {
        "src/acme/__init__.py": "def zone():\n    from datetime import UTC\n",
        "src/acme/__main__.py": "from contextlib import chdir\n",
        "tests/test_acme.py": unit_tests(zone="acme.zone()"),
    }
    run = check(project(files, python=">=3.9", tables=UNITTEST), only="runtimes")

    assert by_level(run).keys() == {("error", f"wheel!acme/__{name}__.py") for name in ("init", "main")}


def test_a_failed_test_is_an_error_only_if_the_package_raised(project, check, env):
    offer(env, "python-3.9", "python-3.10")
    files = {
        "src/acme/__init__.py": "def pairs(a, b):\n    return list(zip(a, b, strict=True))\n",
        "tests/test_acme.py": unit_tests(
            pairs="acme.pairs('a', 'b')", modern="self.assertEqual((7).bit_count(), 3)", plain="pass"
        ),
    }
    run = check(project(files, python=">=3.9", tables=UNITTEST), only="runtimes")

    found = by_level(run)
    error = found.pop(("error", "wheel!acme/__init__.py"))
    assert (error["code"], error["line"], run.exit_code) == ("runtimes.test-failed", 2, 1)
    assert "on Python 3.9: TypeError" in error["message"] and "works on Python 3.10" in error["message"]
    assert "FAILED" in what_it_shows(error, env)
    ((level, _),) = found
    assert level == "warning"


def test_the_newest_python_is_tried_and_strict_makes_any_failure_an_error(project, check, env):
    offer(env, "python-3.14")
    files = {"tests/test_old.py": "import ast\n\n\ndef test_old():\n    assert ast.Num\n"}
    repository = project(files, tables="[tool.draftgate.runtimes]\nstrict = true")
    (found,) = check(repository, only="runtimes").findings("runtimes.test-failed")

    assert (found["level"], found["where"]) == ("error", "tests/test_old.py")
    assert "`<3.14`" in found["remedy"]


def test_the_package_is_loaded_where_the_test_tools_cannot_be_installed(project, check, env):
    offer(env, "python-3.9")
    run = check(project(python=">=3.9"), only="runtimes")

    assert (run.exit_code, ("3.9", "lowest", "load") in tried(run)) == (0, True)
    assert any("loaded but not tested on Python 3.9" in line for line in run.report["limitations"])


def test_a_dependency_that_an_admitted_python_cannot_have(project, check, env, tmp_path):
    offer(env, "python-3.9", "python-3.10")
    wheelhouse.add_package(wheelhouse.beside(env, tmp_path), "modern", "1.0", python=">=3.10")
    run = check(project(python=">=3.9", dependencies=["modern"]), only="runtimes")

    (found,) = run.findings("runtimes.unresolvable")
    assert (found["level"], "`>=3.10`" in found["remedy"]) == ("error", True)
    assert "modern" in what_it_shows(found, env, lines=5)


def test_a_native_wheel_is_built_again_for_an_end_and_not_drafted(project, check, env):
    offer(env, "python-3.14")
    files = {
        "setup.py": "from setuptools import Extension, setup\n\n"
        "setup(ext_modules=[Extension('acme.fast', ['fast.c'])])\n",
        "fast.c": '#include <Python.h>\nstatic PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};\n'
        "PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }\n",
        "src/acme/__init__.py": "from . import fast\n" + GREET,
    }
    run = check(project(files, back_end="setuptools"), only="runtimes")

    assert (run.exit_code, ("3.14", "newest", "tests") in tried(run)) == (0, True)
    assert not list(run.folder.rglob("*cp314*"))


@pytest.mark.parametrize("is_strict", [False, True])
def test_an_end_that_is_missing_is_named_with_the_command_that_installs_it(project, check, env, is_strict):
    offer(env, "python-3.10")
    tables = '[tool.draftgate.runtimes]\nversions = ["3.10", "3.37"]\ntests = false\n'
    repository = project(python=">=3.9", tables=tables + "strict = true" * is_strict)
    run = check(repository, only="runtimes")

    assert ("3.10", "lowest", "load") in tried(run)
    assert (run.exit_code, "runtimes.untried" in run.codes) == ((3, True) if is_strict else (0, False))
    assert "uv python install 3.37" in json.dumps(run.report)
    doctor = launch(command_line("doctor", "--project", repository.path), env=env)
    assert (doctor.returncode, "uv python install 3.37" in doctor.stdout) == (is_strict, True)


def test_an_empty_list_tries_none(project, check, env):
    offer(env, "python-3.9")
    files = {"src/acme/__init__.py": "import tomllib\n" + GREET}
    repository = project(files, python=">=3.9", tables="[tool.draftgate.runtimes]\nversions = []")
    run = check(repository, only="runtimes")

    assert (run.status("runtimes"), {series for series, _, _ in tried(run)} <= {MAIN}) == ("PASS", True)
