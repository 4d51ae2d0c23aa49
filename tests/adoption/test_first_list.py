"""The list that `init` writes passes the first check, and those after a project's ordinary changes."""

import json
import subprocess

import pytest

from support.programs import require
from support.projects import Repository, command_line
from support.registry import package_files

SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"
TOWNCRIER = '[tool.towncrier]\ndirectory = "fragments"\n'
USED_UP = {"docs/old.md": "", "examples/one.txt": "", ".github/old.yml": "", ".changeset/red-fox.md": ""}
ORDINARY = {
    **dict.fromkeys(USED_UP),
    **dict.fromkeys(("tests/test_more.py", "tests/data/a.json", "docs/new.md", ".github/new.yml"), ""),
    "release/policy.toml": "",
}


@pytest.fixture
def adopted(env, check):
    """Runs `init`, commits, makes the changes, and gives what the list then objects to."""

    def objections(repository):
        run = check(repository, only="files")
        assert "release/files.txt" in run.check("files")["reason"] or run.findings(), run
        return {(found["code"], found["where"]) for found in run.findings()}

    def adopt(repository, changes):
        command = command_line("init", "--source", SOURCE)
        subprocess.run(command, cwd=repository.path, env=env, check=True, capture_output=True)
        repository.commit()
        assert objections(repository) == set()
        repository.commit(changes)
        return objections(repository)

    return adopt


def test_a_library_whose_sdist_takes_all_that_is_tracked(project, adopted):
    inside = {"src/acme/docs/help.txt": "", "src/acme/tests/test_a.py": "", "src/acme/test_client.py": ""}
    repository = project(USED_UP | inside, back_end="hatch", tables=TOWNCRIER)
    ordinary = ORDINARY | {"fragments/1.feature": "", "src/acme/tests/test_b.py": ""}
    installed = ("acme/docs/more.txt", "acme/test_server.py", "acme/tests/dump.sql")
    assert adopted(repository, ordinary | {f"src/{name}": "" for name in installed}) == {
        ("files.unlisted", archive + name) for name in installed for archive in ("wheel!", "sdist!src/")
    }


def test_fragments_inside_the_package(project, adopted):
    repository = project(
        {"src/acme/newsfragments/1.feature": ""}, tables='[tool.towncrier]\npackage_dir = "src"'
    )
    assert adopted(repository, {"src/acme/newsfragments/1.feature": None}) == set()


def test_an_application(env, tmp_path, adopted):
    repository = Repository(tmp_path / "shop", env)
    code = ("app/main.py", "app/docs/views.py", "app/tests/test_a.py", "news/models.py", "tests/test_a.py")
    repository.commit(USED_UP | dict.fromkeys((*code, "requirements.txt"), ""))
    product = ("app/docs/more.py", "news/views.py")
    assert adopted(repository, ORDINARY | dict.fromkeys((*product, "app/tests/test_b.py"), "")) == {
        ("files.unlisted", f"snapshot!{name}") for name in product
    }


def test_an_npm_package_that_takes_all_that_is_tracked(env, tmp_path, adopted):
    require("npm", "Install Node.")
    repository = Repository(tmp_path / "acme", env)
    files = package_files(files=None, exports={".": "./index.js", "./demo/*": "./demo/*.js"})
    own = {"package-lock.json": json.dumps({"lockfileVersion": 3}), "demo/a.js": "", "tests/a.js": ""}
    repository.commit(files | USED_UP | own)
    assert adopted(repository, ORDINARY | dict.fromkeys(("more.test.js", "demo/b.js", "more.js"), "")) == {
        ("files.unlisted", "tarball!demo/b.js"),
        ("files.unlisted", "tarball!more.js"),
    }


def test_a_glob_for_what_users_install_must_still_match(project, check):
    listed = "*\nwheel!acme/locale/*.mo\nsdist!src/acme/data/*\nsdist!tests/*\ndocs/\nsdist!docs/index.md\n"
    run = check(project({"release/files.txt": listed}), only="files")
    assert [found["line"] for found in run.findings("files.gone")] == [2, 3, 6]
