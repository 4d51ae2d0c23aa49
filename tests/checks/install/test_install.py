"""install: the wheel alone, as a user gets it."""

from support.witnesses import what_it_shows

EXTRAS = '[project.optional-dependencies]\nfancy = ["optional"]\ndev = ["helper"]\n'


def places(run):
    return {(found["code"], found["where"], found["level"]) for found in run.findings()}


def test_an_import_that_only_pytest_brings(project, check):
    source = "import packaging\n\n\ndef greet():\n    return 'hello'\n"
    run = check(project({"src/acme/__init__.py": source, "src/acme/more.py": ""}), only="install,tests")
    [found] = run.findings()
    assert (run.status("tests"), run.status("install")) == ("PASS", "FAIL")
    assert (found["code"], found["where"], found["line"]) == (
        "install.undeclared-import",
        "wheel!acme/__init__.py",
        1,
    )


def test_modules_for_an_extra_or_another_system_are_no_failure(project, check):
    files = {
        "src/acme/fancy.py": "try:\n    import optional\nexcept ImportError:\n    raise "
        "SystemExit('install acme[fancy]')\n",
        "src/acme/registry.py": "import winreg, fcntl\n",
        "src/acme/console.py": "import windows_only\n",
        "src/acme/guarded.py": "import sys\nassert sys.platform == 'plan9'\n",
        "src/acme/__main__.py": "raise SystemExit(1)\n",
        "src/acme/plugin.py": "import pytest\n",
        "src/acme/tests/test_x.py": "import pytest\n",
    }
    entry_points = (
        '[project.scripts]\nfancy = "acme.fancy:optional.VERSION.upper"\n[project.entry-points.pytest11]\n'
        'acme = "acme.plugin"\n'
    )
    run = check(
        project(files, dependencies=["windows-only; sys_platform == 'plan9'"], tables=EXTRAS + entry_points),
        only="install",
    )
    assert (run.exit_code, run.findings()) == (0, [])
    assert run.check("install")["examined"] == {"modules": 6, "entry_points": 2, "needing_extras": 2}


def test_broken_modules_are_each_named(project, check, env):
    files = {
        "src/acme/a_crash.py": "import os\nos._exit(0)\n",
        "src/acme/data.py": "import pathlib\npathlib.Path(__file__).with_name('absent.json').read_text()\n",
        "src/acme/development.py": "import helper\n",
        "src/acme/lazy.py": "def run():\n    from . import development\n",
        "src/acme/m_spoils.py": "import csv\ndel csv.reader\n",
        "src/acme/n_spoilt.py": "import csv\ncsv.reader\n",
        "src/acme/sibling.py": "from acme.gone import thing\n",
        "src/acme/syntax.py": "def (\n",
    }
    run = check(project(files, tables=EXTRAS), only="install")
    shown = [what_it_shows(found, env) for found in run.findings()[:3]]
    assert shown[1].startswith("FileNotFoundError") and shown[2].endswith("No module named 'helper'")
    assert places(run) == {
        ("install.import-failed", "wheel!acme/a_crash.py", "error"),
        ("install.import-failed", "wheel!acme/data.py", "error"),
        ("install.undeclared-import", "wheel!acme/development.py", "error"),
        ("install.import-failed", "wheel!acme/sibling.py", "error"),
        ("install.import-failed", "wheel!acme/syntax.py", "error"),
    }


def test_entry_points_that_are_not_in_the_wheel(project, check):
    scripts = (
        '[project.scripts]\none = "acme.cli:main"\ntwo = "acme:absent"\nthree = "elsewhere:main"\n'
        'fine = "acme:greet"\n'
    )
    run = check(project(tables=scripts), only="install")
    assert (run.exit_code, run.codes, len(run.findings())) == (1, {"install.entry-point"}, 3)


def test_dependencies_that_cannot_be_met(project, check, env):
    run = check(project(dependencies=["branch", "leaf>=2"]), only="install")
    assert (run.exit_code, run.codes) == (1, {"install.failed"})
    assert "unsatisfiable" in what_it_shows(run.findings()[0], env)


def test_no_extra_or_marker_excuses_a_package_that_cannot_be_imported(project, check):
    files = {"src/acme/__init__.py": "import optional\n"}
    repository = project(files, dependencies=["optional; python_version < '3'"], tables=EXTRAS)
    assert places(check(repository, only="install")) == {
        ("install.undeclared-import", "wheel!acme/__init__.py", "error")
    }


def test_faults_that_a_name_or_a_function_would_hide(project, check):
    files = {
        "src/acme/win.py": "def (\n",
        "src/acme/core.py": "from acme.win_rate import rate\n",
        "src/acme/mac.py": "import cryptography\n",
        "src/acme/__main__.py": "import click\n",
        "src/acme/lazy.py": "def f():\n    from . import helper, greet\n",
        "src/acme/helper.py": "",
    }
    tables = '[tool.hatch.build.targets.wheel]\npackages = ["src/acme"]\nexclude = ["helper.py"]'
    assert places(check(project(files, back_end="hatch", tables=tables), only="install,files")) == {
        ("install.import-failed", "wheel!acme/win.py", "error"),
        ("install.import-failed", "wheel!acme/core.py", "error"),
        ("install.optional-import", "wheel!acme/mac.py", "warning"),
        ("install.undeclared-import", "wheel!acme/__main__.py", "error"),
        ("install.import-failed", "wheel!acme/lazy.py", "error"),
        ("files.missing", "src/acme/helper.py", "warning"),
    }
