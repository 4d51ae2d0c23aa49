"""Settings, exceptions and file lists, at the root and in a package's folder."""

import subprocess

import pytest

from draftgate import places
from support import following
from support.projects import command_line
from support.workspaces import python_app, python_package, uv_root, uv_workspace

APP, CORE = "packages/app", "packages/core"
SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"


def said(repository, *arguments):
    done = subprocess.run(
        command_line(*arguments), cwd=repository.path, env=repository.env, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def test_init_offers_a_workspace_and_its_list_tells_the_packages_apart(workspace, check):
    files = uv_workspace() | {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*", "examples/*"]\n'
    }
    repository = workspace(files | python_package("demo", folder="examples/demo/"), tag=None)
    assert said(repository, "init", "--source", SOURCE, "--publish")[0] == 0
    assert 'packages = ["packages/*"]' in (repository.path / "pyproject.toml").read_text()
    assert len(list(repository.path.glob(".github/workflows/*"))) == 4
    repository.commit()
    assert (
        check(repository, only="files").codes,
        said(repository, "doctor")[1].count("packages/core: "),
    ) == (set(), 2)

    # The same name is approved for `core` alone.
    stray = "src/acme_{}/more.py"
    repository.commit({f"{APP}/{stray.format('app')}": "", f"{CORE}/{stray.format('core')}": ""})
    following.edit(
        repository,
        "release/files.txt",
        lambda lines: f"{lines}wheel@{CORE}!*/more.py\nsdist@{CORE}!*/more.py\n",
    )
    repository.commit()
    unlisted = check(repository, only="files").findings()
    assert {found["where"].partition("!")[0] for found in unlisted} == {f"wheel@{APP}", f"sdist@{APP}"}
    following.commands(repository, unlisted[0]["remedy"])
    repository.commit()
    assert check(repository, only="files").exit_code == 0


def test_a_list_in_a_packages_folder_serves_both_ways_of_releasing_it(workspace, check):
    repository = workspace(
        uv_workspace() | {f"{CORE}/release/files.txt": "gone.py\n", "release/files.txt": "wheel@old!a\n"}
    )
    run = check(repository, only=f"files@{CORE}")
    assert run.findings("files.gone")[0]["where"] == f"{CORE}/release/files.txt"
    assert any("lines for no package" in notice for notice in run.report["notices"])
    assert said(repository, "files", "--write")[0] == 0
    repository.commit()
    assert "core" not in (repository.path / "release/files.txt").read_text()
    assert [check(path, only="files").exit_code for path in (repository.path, repository.path / CORE)] == [
        0,
        0,
    ]


def test_a_pasted_exception_covers_one_package(workspace, check):
    repository = workspace(
        uv_workspace() | {f"{APP}/src/acme_app/.env": "A=1\n", f"{CORE}/src/acme_core/.env": "A=1\n"}
    )
    stopping = [found for found in check(repository, only="files").findings() if found["unit"] == APP]
    for found in stopping:
        following.entry(repository, found["remedy"] + "\n")
    repository.commit(
        {f"{CORE}/release/exceptions.toml": '[[finding]]\ncode = "files.gone"\nreason = "It is ours."\n'}
    )
    run = check(repository, only="files")
    assert (run.status(f"files@{APP}"), run.status(f"files@{CORE}")) == ("PASS", "FAIL")
    assert [found["where"] for found in run.findings("files.exception-unused")] == [
        f"{CORE}/release/exceptions.toml"
    ]


def test_a_package_inherits_the_roots_settings_and_a_waiver_may_name_it(workspace, check):
    own = python_package("core", tables='[tool.draftgate.tests]\ncommand = "python -m pytest -k it"')
    repository = workspace(uv_workspace(tables='[tool.draftgate.tests]\ncommand = "python -V"') | own)
    run = check(repository, "--waive", f"tests@{APP}=It has none.", only="tests")
    assert [(run.status(f"tests@{unit}"), run.check(f"tests@{unit}")["waiver"]) for unit in (APP, CORE)] == [
        ("BLOCKED", "It has none."),
        ("PASS", None),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pyproject.toml": '[tool.draftgate]\npackages = ["pakages/core"]'}, "Did you mean `packages/core`"),
        ({"pyproject.toml": '[tool.draftgate]\npackages = ["../other"]'}, "outside the project"),
        (
            {"pyproject.toml": '[tool.draftgate]\npackages = ["packages/*", "!packages/*"]'},
            "nothing to release",
        ),
        (python_package("core", folder="packages/twin/"), "each hold a package named acme-core"),
        (python_app(tables="[tool.draftgate]\ntimout = 1"), f"In {APP}: pyproject.toml"),
        (python_app(tables="[tool.draftgate]\npackages = ['a']"), "names `packages` of its own"),
    ],
)
def test_a_mistake_is_told_before_any_work(workspace, check, change, message):
    run = check(workspace(uv_workspace() | change))
    assert (run.exit_code, message in run.stderr) == (2, True), run


def test_the_root_may_be_one_of_them(workspace, check):
    tables = uv_root()["pyproject.toml"].replace(
        'packages = ["packages/*"]', 'packages = [".", "packages/*"]'
    )
    run = check(
        workspace(python_app(folder="./", tables=tables) | python_package("core")), only="tests,packages"
    )
    assert [each["unit"] for each in run.report["packages"]] == [CORE, "."]
    assert (run.exit_code, run.check("tests@.")["examined"]["passed"]) == (0, 1), run


def test_a_root_that_only_brings_its_members_is_offered_too(workspace, check):
    root = python_app(folder="./", tables='[tool.uv.workspace]\nmembers = ["packages/*"]')["pyproject.toml"]
    root = root.replace("flit_core.buildapi", "hatchling.build").replace("flit_core", "hatchling")
    root += "[tool.hatch.build.targets.wheel]\nbypass-selection = true\n"
    root += '[tool.uv]\ndefault-groups = ["site"]\n[dependency-groups]\nsite = ["helper"]\n'
    files = {
        "pyproject.toml": root,
        "README.md": "# acme\n",
        "chores.py": "",
        f"{CORE}/tests/conftest.py": "import helper\n",
    }
    repository = workspace(python_package("core") | files, tag=None)
    assert 'packages = [".", "packages/*"]' in said(repository, "init", "--source", SOURCE)[1]
    repository.commit()
    run = check(repository, only="files,tests")
    assert [(found["code"], found["unit"]) for found in run.findings()] == [("tests.no-evidence", ".")], run
    assert "`--waive tests@.=WHY`" in run.findings()[0]["remedy"]


def test_no_two_folders_share_a_files_name():
    folders = [".", "_", "a/b", "a--b", "a-/b", "a/-b", "A/b", "a b", "a_b", "é", "x" * 300, "x" * 301]
    names = list(map(places.as_a_name, folders))
    assert len({name.casefold() for name in names}) == len(folders)
    assert all(name.isascii() and len(name) < 60 for name in names)
