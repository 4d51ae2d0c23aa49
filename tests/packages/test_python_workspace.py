"""A uv workspace, released in one run."""

import json
import shutil
import subprocess
import sys

import pytest

from support import wheelhouse
from support.projects import Repository, run_command
from support.runs import approve
from support.witnesses import what_it_shows
from support.workspaces import python_app, python_package, uv_root, uv_workspace

APP, CORE = "packages/app", "packages/core"


def make_workspace(folder, env):
    """The index has a later `core` that is broken, which no check may take."""
    wheelhouse.add_package(wheelhouse.beside(env, folder), "acme-core", "1.9", code="raise SystemExit(1)")
    files = uv_workspace() | python_package("core", needs=["leaf>=2"])
    files |= python_package("internal", project='classifiers = ["Private :: Do Not Upload"]')
    files |= {f"{CORE}/CHANGELOG.md": "## 1.2.0\n\n- Greets.\n"}
    repository = Repository(folder / "acme", env)
    repository.write(files)
    lock = [sys.executable, "-m", "uv", "lock", "--no-index", "--find-links", env["PIP_FIND_LINKS"]]
    subprocess.run(lock, cwd=repository.path, env=env, check=True, capture_output=True)
    repository.commit(message="Add the greeting", tag="v1.2.0")
    run = run_command(("check", "--project", repository.path), folder / "run", env)
    assert run.has_draft, run
    (folder / "screen.txt").write_text(run.stdout)


@pytest.fixture
def released(once, tmp_path):
    return shutil.copytree(once(make_workspace) / "run", tmp_path / "released")


def read(path):
    return json.loads(path.read_bytes())


def test_one_run_drafts_both_with_the_dependency_first(released):
    report, manifest = read(released / "report.json"), read(released / "draft/release.json")
    assert [(each["unit"], each["needs"]) for each in manifest["packages"]] == [(CORE, []), (APP, [CORE])]
    assert [each["name"].partition("-")[0] for each in manifest["assets"][:4]] == ["acme_core"] * 2 + [
        "acme_app"
    ] * 2
    ids = [check["id"] for check in report["checks"]]
    assert [ids.count(name) for name in ("checkout", "secrets", "history", f"tests@{APP}", "tests")] == [
        1,
        1,
        1,
        1,
        0,
    ]
    assert {file["where"].partition("!")[0] for file in report["files"]} == {
        f"{role}@{unit}" for role in ("wheel", "sdist") for unit in (APP, CORE)
    }
    assert any("packages/internal" in notice for notice in report["notices"])
    assert all((released / check["log"]).is_file() for check in report["checks"])


def test_each_has_its_own_sbom_and_notes(released):
    bills = {
        bill["metadata"]["component"]["name"]: {
            (each["name"], each["version"]) for each in bill["components"]
        }
        for bill in map(read, released.glob("draft/*.cdx.json"))
    }
    assert bills == {"acme-core": {("leaf", "2.0")}, "acme-app": {("acme-core", "1.2.0"), ("leaf", "2.0")}}
    notes = (released / "draft/notes.md").read_text()
    assert notes.replace("\\", "").startswith(
        "## acme-core 1.2.0\n\n- Greets.\n\n## acme-app 1.2.0\n\nCommits:"
    )


def test_it_fits_one_screen(once):
    screen = (once(make_workspace) / "screen.txt").read_text()
    assert len(screen.splitlines()) <= 35
    assert "acme-core 1.2.0, acme-app 1.2.0" in screen


def test_one_review_approves_it_and_a_changed_order_is_refused(released, command):
    by_hand = approve(command, released).out.partition("To publish by hand: ")[2]
    assert ["acme_core" in upload for upload in by_hand.split(" && ")] == [True, False]
    assert command("verify", released / "draft", "--require-approval").exit_code == 0
    manifest = read(released / "draft/release.json")
    (released / "draft/release.json").write_text(
        json.dumps(manifest | {"packages": manifest["packages"][::-1]})
    )
    assert command("verify", released / "draft").exit_code == 1


def test_built_once_it_is_checked_elsewhere_and_merged(once, released, draftgate, check, command):
    project = once(make_workspace) / "acme"
    given = check(project, "--artifacts", released / "artifacts", "--previous", "none")
    merged = draftgate("merge", released, given.folder)
    assert merged.has_draft, (given, merged)
    assert read(merged.folder / "draft/release.json")["packages"] == [
        each | {"archives": sorted(each["archives"])}
        for each in read(released / "draft/release.json")["packages"]
    ]
    assert command("verify", merged.folder).exit_code == 0
    (released / "artifacts/other-1.0.tar.gz").write_bytes(b"")
    assert "other-1.0.tar.gz is of no package" in check(project, "--artifacts", released / "artifacts").stderr


def test_a_sibling_comes_from_its_wheel_and_not_from_its_source(workspace, check, env):
    core = python_package("core", tables='[tool.flit.sdist]\nexclude = ["src/acme_core/words.py"]')
    app = python_package("app", needs=["acme-core"], code="from acme_core.words import greet\n")
    words = {f"{CORE}/src/acme_core/words.py": "def greet():\n    return 'hello'\n"}
    run = check(workspace(uv_root() | core | app | words), only=f"tests@{APP},install@{APP}")
    assert (run.status(f"tests@{APP}"), run.status(f"tests@{CORE}"), run.exit_code) == ("FAIL", "NOT_RUN", 1)
    (failed,) = run.findings("install.undeclared-import")
    assert (failed["unit"], failed["where"]) == (APP, f"wheel@{APP}!acme_app/__init__.py")
    assert "acme_core.words" in what_it_shows(failed, env)
    assert "logs/tests.packages--app.log" in run.findings("tests.failed")[0]["remedy"]


def test_what_needs_a_failed_build_does_not_start(workspace, check):
    run = check(workspace(uv_workspace() | {f"{CORE}/README.md": None}), only="tests,packages")
    assert {found["unit"] for found in run.findings("build.failed")} == {CORE}
    assert f"build@{CORE}" in run.check(f"tests@{APP}")["reason"]
    assert (run.status("packages"), run.exit_code) == ("BLOCKED", 1)


def test_a_sibling_may_be_a_build_requirement(workspace, check):
    app = python_app()
    app[f"{APP}/pyproject.toml"] = app[f"{APP}/pyproject.toml"].replace(
        '["flit_core"]', '["flit_core", "acme-core"]'
    )
    assert check(workspace(uv_workspace() | app), only="build").exit_code == 0


def test_the_roots_commands_run_once_in_its_folder(workspace, check):
    settings = (
        "prepare = [['python', 'make.py']]\nassets = ['out/*.txt', 'packages/app/*.cfg']\n"
        "commands = [['python', '-c', 'import acme_app, acme_core.made; open(\"make.py\")']]"
    )
    script = (
        "import os\nos.mkdir('out')\nfor name in 'out/all.txt', 'packages/app/app.cfg', "
        "'packages/core/src/acme_core/made.py':\n    open(name, 'w').write('MADE = 1')\n"
    )
    repository = workspace(uv_workspace(settings) | {"make.py": script})
    run = check(repository, only="commands,files")
    assert run.exit_code == 0, run
    assert (
        run.check("commands")["examined"]["commands"],
        run.check(f"commands@{APP}")["examined"]["commands"],
    ) == (1, 0)
    assert sorted(run.report["other_assets"]) == ["all.txt", "app.cfg"]
    repository.commit({"make.py": "raise SystemExit(3)"})
    assert check(repository, only="build").codes == {"build.prepare"}


def test_an_audit_needs_no_lock_and_tells_the_packages_apart(workspace, draftgate):
    repository = workspace(uv_workspace() | python_package("core", needs=["leaf<2"]))
    entry = '[[advisory]]\nid = "TEST-1"\npackage = "leaf"\nreason = "Unused here"\nexpires = 2999-01-01\n'
    repository.commit({f"{CORE}/release/exceptions.toml": entry})
    run = draftgate("audit", "--project", repository.path)
    assert {(found["unit"], found["excepted"]) for found in run.findings("audit.vulnerable")} == {
        (CORE, True),
        (APP, False),
    }, run
    assert f'unit = "{APP}"' in (run.folder / "proposed-exceptions.toml").read_text()


def test_one_member_is_still_a_project_of_its_own(once, check):
    run = check(once(make_workspace) / "acme" / CORE, only="files")
    assert (run.exit_code, run.report["packages"], run.status("files")) == (0, [], "PASS")
    assert {file["where"].partition("!")[0] for file in run.report["files"]} == {"wheel", "sdist"}


@pytest.mark.parametrize("is_imported", [True, False])
def test_the_tests_get_a_sibling_that_they_import_or_that_the_root_installs(workspace, check, is_imported):
    loading = "import acme_app" if is_imported else "__import__('acme_app')"
    files = uv_workspace() | {f"{CORE}/tests/conftest.py": f"{loading}\n"}
    files["pyproject.toml"] += "" if is_imported else '[dependency-groups]\ndev = ["acme-app"]\n'
    assert check(workspace(files), only=f"tests@{CORE}").exit_code == 0


def test_a_licence_that_the_sdist_brings_from_the_root_is_there(workspace, check):
    tables = '[tool.hatch.build.targets.sdist.force-include]\n"../../LICENSE" = "LICENSE"\n'
    core = python_package("core", project='license-files = ["LICENSE"]', tables=tables)
    manifest = core[f"{CORE}/pyproject.toml"].replace("flit_core.buildapi", "hatchling.build")
    core[f"{CORE}/pyproject.toml"] = manifest.replace("flit_core", "hatchling")
    run = check(workspace(uv_root() | core | {"LICENSE": "Take it.\n"}), only="files")
    assert (run.codes, run.exit_code) == (set(), 0), run
