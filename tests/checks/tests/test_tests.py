"""tests: against the wheel, with evidence."""

import json
import subprocess
import sys

import pytest
import uv

from draftgate.ecosystems.python import test_plan
from draftgate.ecosystems.python import test_plan as planning
from draftgate.ecosystems.python.manifest import ProjectManifest
from support.projects import pyproject

FROM_WHEEL = "import acme\n\n\ndef test_origin():\n    assert 'site-packages' in acme.__file__\n"
UNITTEST = (
    "import unittest, acme\nclass T(unittest.TestCase):\n    def test_a(self): {}\n"
    "    @unittest.skip('no')\n    def test_b(self): pass\n"
)
JUNIT = (
    "import acme\nopen('out.xml', 'w').write('<testsuite><testcase name=\"a\">{}</testcase></testsuite>')\n"
)
FLAT = {"src/acme/__init__.py": None, "acme/__init__.py": "def greet():\n    return 'hello'\n"}


def settings(**values):
    return "[tool.draftgate.tests]\n" + "".join(
        f"{key} = {json.dumps(value)}\n" for key, value in values.items()
    )


def counts(run):
    return tuple(run.check("tests")["examined"][name] for name in ("passed", "failed", "skipped"))


@pytest.mark.parametrize(
    ("files", "tables"),
    [
        ({}, '[tool.pytest.ini_options]\npythonpath = ["src"]'),
        (
            {"tests/conftest.py": "import sys\nsys.path.insert(0, 'src')\n"},
            settings(command="pytest -n 2", dependencies=["pytest-xdist"]),
        ),
        (FLAT | {"tests/__init__.py": ""}, ""),
        (
            FLAT | {"acme/test_inside.py": FROM_WHEEL, "acme/more.py": ""},
            '[tool.pytest.ini_options]\naddopts = "--import-mode=importlib --doctest-modules"',
        ),
    ],
    ids=["pythonpath", "conftest and workers", "flat layout", "importlib mode"],
)
def test_the_package_comes_from_the_wheel_whatever_the_import_path(project, check, files, tables):
    run = check(project(files | {"tests/test_acme.py": FROM_WHEEL}, tables=tables), only="tests")
    examined = run.check("tests")["examined"]
    assert (run.exit_code, run.findings()) == (0, [])
    assert examined["modules_from_wheel"] >= 1
    assert examined["modules_from_checkout"] == 0


def test_tests_inside_the_package_need_not_be_shipped(project, check):
    files = FLAT | {
        "tests/test_acme.py": None,
        "acme/tests/__init__.py": "",
        "acme/tests/test_in.py": "from .. import greet\n" + FROM_WHEEL,
    }
    run = check(
        project(files, back_end="setuptools", tables='[tool.setuptools]\npackages = ["acme"]'),
        only="tests,files",
    )
    assert (run.findings(), counts(run)) == ([], (1, 0, 0))


def test_a_subpackage_that_only_the_checkout_has(project, check):
    files = FLAT | {
        "acme/sub/__init__.py": "",
        "tests/test_acme.py": "def test_sub():\n    import acme.sub\n",
    }
    run = check(
        project(files, back_end="setuptools", tables='[tool.setuptools]\npackages = ["acme"]'),
        only="tests,files",
    )
    assert {"tests.failed", "files.missing"} == run.codes


def test_source_that_is_loaded_by_force(project, check):
    test = (
        "import importlib.machinery, sys, types\nmodule = sys.modules['acme'] = types.ModuleType('acme')\n"
        "module.__file__ = 'src/acme/__init__.py'\nexec(open(module.__file__).read(), vars(module))\ndef "
        "test_it(): pass\n"
    )
    run = check(project({"tests/test_acme.py": test}), only="tests")
    assert (run.exit_code, run.codes) == (1, {"tests.source-imported"})


@pytest.mark.parametrize(
    ("files", "tables", "words"),
    [
        (
            {},
            settings(command="python -c 'print(\"3 passed\")'", dependencies=[]),
            "no test runner that we know",
        ),
        ({}, settings(command="pytest --collect-only"), "ran 0 of the 1"),
        ({"tests/test_acme.py": None}, "", "No test was found"),
        ({"tests/test_acme.py": "import pytest\ndef test_a():\n    pytest.skip()\n"}, "", "skipped"),
        ({"tests/test_z.py": "import os\ndef test_z():\n    os._exit(0)\n"}, "", "before it gave a result"),
        ({"tests/test_z.py": "import pytest\ndef test_z():\n    pytest.exit('bye', 0)\n"}, "", "to the end"),
        (
            {"out.xml": "<testsuite><testcase name='a'/></testsuite>"},
            settings(command="python -c 'import acme'", junit="out.xml", dependencies=[]),
            "was not written",
        ),
    ],
    ids=["no runner", "collected only", "none", "all skipped", "died", "left early", "committed results"],
)
def test_a_status_of_zero_is_no_evidence(project, check, files, tables, words):
    run = check(project(files, tables=tables), only="tests")
    [found] = run.findings()
    assert (run.exit_code, found["code"]) == (3, "tests.no-evidence")
    assert words in found["message"]


def test_a_failure_that_the_exit_status_hides(project, check):
    files = {
        "run.py": "import pytest\npytest.main([])\n",
        "tests/test_bad.py": "def test_bad():\n    assert 0\n",
    }
    run = check(project(files, tables=settings(command="python run.py")), only="tests")
    assert (run.codes, counts(run), run.findings()[0]["where"]) == (
        {"tests.failed"},
        (1, 1, 0),
        "tests/test_bad.py::test_bad",
    )


def test_a_run_that_a_test_starts_is_not_counted(project, check):
    test = (
        "import acme\npytest_plugins = 'pytester'\ndef test_it(pytester):\n"
        "    pytester.makepyfile('def test_x(): assert 0')\n    assert pytester.runpytest().ret == 1\n"
        "    assert pytester.runpytest_subprocess().ret == 1\n"
    )
    run = check(project({"tests/test_acme.py": test}), only="tests")
    assert (run.exit_code, counts(run)) == (0, (1, 0, 0))


@pytest.mark.parametrize(("body", "expected"), [("pass", (1, 0, 1)), ("self.fail()", (0, 1, 1))])
def test_unittest_is_evidence(project, check, body, expected):
    run = check(
        project(
            {"tests/test_acme.py": UNITTEST.format(body)},
            tables=settings(command="python -m unittest discover tests"),
        ),
        only="tests",
    )
    assert (run.exit_code, counts(run)) == (expected[1], expected)


@pytest.mark.parametrize(("inside", "exit_code"), [("", 0), ("<error/>", 1), ("<skipped/>", 3)])
def test_junit_is_evidence(project, check, inside, exit_code):
    tables = settings(command="python run.py", junit="out.xml", dependencies=[])
    assert (
        check(project({"run.py": JUNIT.format(inside)}, tables=tables), only="tests").exit_code == exit_code
    )


def test_a_project_whose_tox_runs_unittest(project, check):
    test = """import unittest, acme
def test_helper(case): ...
def load_tests(*_):
    return unittest.TestSuite([unittest.FunctionTestCase(acme.greet)])
"""
    tox = "[testenv]\ncommands =\n  coverage run -m unittest discover {toxinidir}/tests {posargs}\n  flake8\n"
    run = check(project({"tests/test_acme.py": test, "tox.ini": tox}), only="tests")
    assert (run.exit_code, "1 passed" in run.stdout) == (0, True)


def test_unittest_is_not_sent_into_the_package_itself(project, check):
    files = {
        "src/acme/tools/__init__.py": "",
        "src/acme/test_it.py": "import acme\ndef test_it(): assert acme.greet()\n",
        "tox.ini": "[testenv]\ncommands = python -m unittest discover src/acme\n",
    }
    run = check(project(files), only="tests")
    assert (run.exit_code, run.codes) == (0, set())


def test_a_package_may_have_the_name_of_a_sample_folder(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "profiler"\n')
    files = ["profiler/test_inside.py", "samples/test_usage.py", "tests/test_outside.py"]
    assert planning.default_command(ProjectManifest(tmp_path), files, [])[3:] == ["--ignore=samples"]


def test_benchmarks_and_samples_are_not_the_suite(project, check):
    files = {
        "benchmarking/conftest.py": "def pytest_benchmark_update_json(): ...\n",
        "samples/test_usage.py": "import absent\n",
        "tests/test_acme.py": "import acme\ndef test_it(): assert acme\n",
    }
    run = check(project(files), only="tests")
    assert (run.exit_code, run.codes) == (0, set())


@pytest.mark.skipif(sys.platform == "win32", reason="it sets a POSIX limit")
def test_a_child_that_may_not_write_hears_nothing_from_the_guard(project, check):
    test = """import subprocess, sys, acme
def test_it():
    child = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (0, 0))"
    assert subprocess.run([sys.executable, "-c", child], capture_output=True).stderr == b""
"""
    assert check(project({"tests/test_acme.py": test}), only="tests").exit_code == 0


def test_tests_that_alter_tracked_files(project, check):
    test = (
        "import os, acme\ndef test_it():\n    open('README.md', 'a').write('x')\n    os.remove('old.txt')\n"
        "    open('new.txt', 'w')\n"
    )
    run = check(project({"tests/test_acme.py": test, "old.txt": ""}), only="tests")
    assert (run.exit_code, [found["where"] for found in run.findings("tests.altered-files")]) == (
        1,
        ["README.md", "old.txt"],
    )


def test_tests_that_never_import_the_package(project, check):
    run = check(project({"tests/test_acme.py": "def test_it(): pass\n"}), only="tests")
    assert (run.exit_code, run.codes, len(run.report["limitations"])) == (0, {"tests.wheel-unused"}, 1)


def test_tests_that_hang(project, check):
    run = check(
        project(
            tables=settings(command="python -c 'import time; time.sleep(60)'", timeout=1, dependencies=[])
        ),
        only="tests",
    )
    assert (run.exit_code, run.codes) == (3, {"tests.incomplete"})


def test_the_lock_gives_the_versions(project, check, env):
    test = "import acme, leaf\ndef test_it():\n    assert leaf.VERSION == '1.0'\n"
    repository = project({"tests/test_acme.py": test}, tables='[dependency-groups]\ntest = ["leaf"]')
    lock = [
        uv.find_uv_bin(),
        "lock",
        "-q",
        "--no-index",
        "-f",
        env["PIP_FIND_LINKS"],
        "--upgrade-package",
        "leaf==1.0",
    ]
    subprocess.run(lock, cwd=repository.path, env=env, check=True)
    repository.commit()
    assert check(repository, only="tests").exit_code == 0


@pytest.mark.parametrize(
    ("files", "tables", "expected"),
    [
        (
            {},
            '[dependency-groups]\nbase = ["a"]\ntests = [{include-group = "base"}, "b"]\ndocs = ["c"]',
            ["a", "b"],
        ),
        ({}, '[project.optional-dependencies]\ntesting = ["a", "acme[x]"]\nx = ["b"]\ny = ["c"]', ["a", "b"]),
        ({}, '[project.optional-dependencies]\ndev = ["a", "sphinx", "mypy"]', ["a"]),
        (
            {},
            '[tool.poetry.group.dev.dependencies]\na = "^1.2"\nb = {version = "~0.3", python = "<3.11"}',
            ["a<2,>=1.2", 'b<0.4,>=0.3; python_version < "3.11"'],
        ),
        ({}, '[tool.pdm.dev-dependencies]\ntest = ["a"]', ["a"]),
        ({}, '[tool.hatch.envs.hatch-test]\nextra-dependencies = ["a"]', ["a"]),
        (
            {
                "tox.ini": "[testenv]\ndeps =\n  a\n  py27: old\n  -r{toxinidir}/more.txt\n",
                "more.txt": "b  # why\n",
            },
            "",
            ["a", "b"],
        ),
        (
            {"tox.ini": "[testenv:py27]\ndeps = old\n[testenv:py{311,312}]\nextras = links, testing\n"},
            '[project.optional-dependencies]\ntesting = ["a"]\nlinks = ["b"]\nother = ["c"]',
            ["a", "b"],
        ),
        (
            {"tests/speed/plot.py": "import c", "tests/test_x.py": "import b"},
            '[dependency-groups]\ntest = ["a"]\ndev = ["b", "c"]\n'
            '[tool.pytest.ini_options]\naddopts = ["--ignore", "./tests/speed/"]',
            ["a", "b"],
        ),
        ({"tox.toml": '[env_run_base]\ndeps = ["a"]'}, "", ["a"]),
        (
            {"requirements/tests.txt": "-e .\na==1 \\\n  --hash=sha256:00\n", "requirements/docs.txt": "c"},
            "",
            ["a==1"],
        ),
        ({"dev-requirements.txt": "a\n".encode("utf-16")}, "", ["a"]),
        ({"setup.py": "NEEDS = ['a']\nsetup(tests_require=NEEDS)"}, "", ["a"]),
        (
            {"tests/test_x.py": "import yaml, acme.cli"},
            '[dependency-groups]\ntest = ["a"]\ndev = ["PyYAML", "c"]\n'
            '[project.optional-dependencies]\ncli = ["b"]',
            ["a", "b", "PyYAML"],
        ),
        ({"pytest.ini": "[pytest]\naddopts = --cov=acme"}, "", ["pytest-cov"]),
    ],
)
def test_where_test_dependencies_are_found(tmp_path, files, tables, expected):
    for name, content in (files | {"pyproject.toml": pyproject(tables=tables)}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    manifest = ProjectManifest(tmp_path)
    assert planning.requirements(manifest, manifest.declared, list(files))[0] == expected


def test_a_wheel_that_ships_the_wrong_package(project, check):
    files = FLAT | {"util/__init__.py": ""}
    run = check(
        project(files, back_end="setuptools", tables='[tool.setuptools]\npackages = ["util"]'), only="tests"
    )
    assert (run.exit_code, run.findings("tests.source-imported")[0]["where"]) == (1, "acme/__init__.py")


def test_a_shipped_script_that_imports_multiprocessing_is_not_taken_for_the_source(project, check):
    files = {
        "src/acme/tool.py": "import multiprocessing\n",
        "tests/test_tool.py": "import subprocess, sys\n\n\ndef test_tool():\n"
        "    subprocess.run([sys.executable, 'src/acme/tool.py'], check=True)\n",
    }
    assert check(project(files), only="tests").findings() == []


DJANGO_TEST = "from django.test import TestCase\n"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"app/tests.py": DJANGO_TEST}, "python manage.py test --noinput"),
        ({"app/tests.py": DJANGO_TEST, "conftest.py": ""}, None),
        ({"app/tests.py": DJANGO_TEST, "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = a"}, None),
        ({"app/test_a.py": DJANGO_TEST + "def test_a(client): ..."}, None),
        ({"app/test_a.py": "import unittest"}, None),
        ({"manage.py": "import flask", "app/tests.py": DJANGO_TEST}, None),
        (
            {"manage.py": "", "api/manage.py": "django", "api/pytest.ini": "[pytest]\na = b"},
            "python -m pytest api",
        ),
        (
            {
                "manage.py": "",
                "sandbox/manage.py": "django",
                "sandbox/tests.py": DJANGO_TEST,
                "test_a.py": "",
            },
            None,
        ),
        ({"manage.py": "", "example/manage.py": "django", "example/tests.py": DJANGO_TEST}, None),
    ],
)
def test_manage_py_runs_only_the_tests_that_pytest_would_not(tmp_path, files, command):
    files = {"manage.py": "import django"} | files
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert test_plan.of_django(tmp_path, list(files), tmp_path) == (command and command.split())
