"""init hands the upload of a project's own workflow over to the gate."""

import subprocess

import pytest
import yaml

from support.programs import require
from support.projects import command_line
from support.registry import package_files
from support.warm import launch

SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"
PATH = ".github/workflows/release.yml"
SOLE = """\
name: Release
on:
  push:
    tags: ["v*"]
jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: production
    permissions:
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build
      - uses: pypa/gh-action-pypi-publish@release/v1
"""
AMONG_OTHERS = """\
name: CI
on: [push, pull_request]
permissions:
  contents: write
defaults:
  run:
    working-directory: src
jobs:
  # Every push is tested.
  test:
    runs-on: ubuntu-latest
    steps:
      - run: pytest
  lint:
    if: ${{ github.actor != 'bot' || github.ref_type == 'tag' }}
    runs-on: ubuntu-latest
    steps:
      - run: ruff check
  build:
    runs-on: ubuntu-latest
    steps:
      - run: pipx run build

  # The old way.
  publish:
    needs: [test, build]
    if: github.event_name == 'push' && startsWith(github.ref, 'refs/tags/')
    runs-on: ubuntu-latest
    environment: production
    permissions: {id-token: write}
    steps:
      - uses: actions/download-artifact@v4
      - uses: pypa/gh-action-pypi-publish@release/v1

  docs:
    needs: publish
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
      - run: gh release create "$GITHUB_REF_NAME" dist/*
      - run: mkdocs gh-deploy
"""
WITH_OTHER_WORK = """\
on:
    release:
        types: [created]
jobs:
    ship:
        runs-on: ubuntu-latest
        steps:
        - id: out
          run: uv publish
        - run: |
            pytest
            twine upload \\
              dist/*
            mkdocs gh-deploy
          env:
            TWINE_PASSWORD: ${{ secrets.PYPI_API_TOKEN }}
        - if: steps.out.outcome == 'success'
          run: echo done"""


@pytest.fixture
def adopted(project, env):
    """Returns a repository with these files, and a function that runs init in it."""

    def adopted(files):
        repository = project({"release/files.txt": "", **files})

        def init(*arguments, source=SOURCE):
            done = launch(command_line("init", "--source", source, *arguments), cwd=repository.path, env=env)
            assert done.returncode == 0, done
            return done.stdout

        return repository, init

    return adopted


def handed_over(repository, init, path=PATH):
    """Holds what is true of every handover, and returns the workflow."""
    assert "Nothing is missing" in init("--publish")
    files = sorted(repository.path.glob(".git*/workflows/*"))
    assert sum("draftgate verify assets" in file.read_text() for file in files) == 1
    program = require("actionlint", "`make test-all` fetches it, if micromamba or conda is installed.")
    done = subprocess.run([program, *files], capture_output=True, text=True, cwd=repository.path)
    assert done.returncode == 0, done.stdout
    return yaml.load((repository.path / path).read_text("utf-8-sig"), yaml.BaseLoader)


@pytest.mark.parametrize("old", [SOLE, AMONG_OTHERS, WITH_OTHER_WORK], ids=["sole", "among", "more"])
def test_it_prints_a_patch_and_edits_nothing_unasked(adopted, old):
    repository, init = adopted({PATH: old})
    said = init("--publish")
    assert f"{PATH}:" in said and "--take-over" in said
    assert "Nothing was written" in init("--take-over", "--dry-run")
    assert (repository.path / PATH).read_text() == old
    subprocess.run(["git", "apply"], input=said, text=True, cwd=repository.path, check=True)
    handed_over(repository, init)
    init("--update", source=SOURCE.replace("1", "2"))
    assert ("1" * 40 in (moved := (repository.path / PATH).read_text()), "2" * 40 in moved) == (False, True)


def test_a_workflow_that_only_uploads_becomes_ours_under_its_name(adopted):
    repository, init = adopted({PATH: SOLE})
    assert "keeps release.yml and the environment `production`" in init("--take-over")
    workflow = handed_over(repository, init)
    assert (list(workflow["on"]), workflow["jobs"]["upload"]["environment"]) == (["release"], "production")


def test_the_other_jobs_run_when_they_did_or_after_the_upload(adopted):
    repository, init = adopted({PATH: b"\xef\xbb\xbf" + AMONG_OTHERS.replace("\n", "\r\n").encode()})
    assert "no longer runs `gh release create`" in init("--take-over")
    workflow = handed_over(repository, init)
    jobs, written = workflow["jobs"], (repository.path / PATH).read_bytes()
    assert written.startswith(b"\xef\xbb\xbf") and written.count(b"\n") == written.count(b"\r\n")
    assert b"# Every push is tested." in written and b"The old way" not in written
    assert list(workflow["on"]) == ["push", "pull_request", "release"]
    assert {name: job.get("if") for name, job in jobs.items() if not name.startswith("draftgate")} == {
        "test": None,
        "lint": "github.event_name != 'release' && (github.actor != 'bot' || github.ref_type == 'tag')",
        "build": None,
        "publish": "github.event_name == 'release'",
        "docs": "(github.event_name == 'push' || github.event_name == 'release')",
    }
    assert (jobs["docs"]["needs"], len(jobs["docs"]["steps"])) == (["publish", "test", "build"], 2)
    assert (jobs["publish"]["environment"], "needs" in jobs["publish"]) == ("production", False)
    for ours in (job for job in jobs.values() if "DRAFTGATE_PIN" in job.get("env", {})):
        assert ours["defaults"]["run"]["working-directory"] == "."
        assert ours["permissions"].get("contents") != "write"


def test_a_job_with_other_work_loses_only_its_upload(adopted):
    repository, init = adopted({PATH: WITH_OTHER_WORK})
    assert "register release.yml and the environment `pypi`" in init("--take-over")
    workflow = handed_over(repository, init)
    first, *_, last = workflow["jobs"]["ship"]["steps"][1]["run"].splitlines()
    assert (first, last, workflow["on"]["release"]["types"]) == ("pytest", "mkdocs gh-deploy", ["published"])


def test_an_upload_workflow_that_was_edited_stays_and_must_be_registered(adopted):
    repository, init = adopted({PATH: AMONG_OTHERS})
    init("--publish")
    ours = repository.path / ".github/workflows/draftgate-publish.yml"
    ours.write_text(edited := ours.read_text().replace("environment: pypi", "environment: mine"))
    assert "register draftgate-publish.yml and the environment `mine`" in init("--take-over")
    assert list(handed_over(repository, init)["jobs"]) == ["test", "lint", "build", "publish", "docs"]
    assert ours.read_text() == edited


def test_of_a_reusable_workflow_the_caller_gets_the_job(adopted):
    caller = "on: {push: {tags: ['v*']}}\njobs:\n  call:\n    uses: ./.github/workflows/out.yml\n"
    called = SOLE.replace('push:\n    tags: ["v*"]', "workflow_call:")
    called = called.replace("uses: pypa/gh-action-pypi-publish@release/v1", "run: npm publish")
    files = {"pyproject.toml": None, **package_files(), PATH: caller, ".github/workflows/out.yml": called}
    repository, init = adopted(files)
    assert "the trusted publisher on npm stays" in init("--take-over")
    workflow = handed_over(repository, init)
    assert workflow["on"]["push"] == {"tags": ["v*"]}
    assert workflow["jobs"]["draftgate-upload"]["environment"] == "production"


def test_on_gitea_it_names_the_secret(adopted):
    path = ".gitea/workflows/release.yml"
    repository, init = adopted({path: AMONG_OTHERS})
    assert "from the secret PYPI_TOKEN" in init("--take-over")
    assert "twine upload" in str(handed_over(repository, init, path)["jobs"]["publish"])


@pytest.mark.parametrize(
    ("old", "why"),
    [
        (SOLE + "        with: {repository-url: 'https://index.example.com'}\n", "goes to another index"),
        ("on: push\njobs: {a: {steps: [{run: pytest}, {run: uv publish}]}}", "cannot write the change"),
    ],
)
def test_what_cannot_be_handed_over_is_left_and_explained(adopted, old, why):
    repository, init = adopted({PATH: old})
    said = init("--take-over")
    assert why in said and "`draftgate verify`" in said
    assert (repository.path / PATH).read_text() == old
