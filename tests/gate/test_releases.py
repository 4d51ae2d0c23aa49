"""Which releases the weekly audit covers."""

import json
import secrets
import subprocess

import pytest

from support import github as fake
from support import registry
from support.projects import command_line, pyproject
from support.servers import closed_address
from support.workspaces import uv_workspace

TAGS = ("v0.9.0", "v1.2.0", "v1.10.0", "v1.11.0", "v2.0.0", "v2.1.0", "v3.0.0rc1")


@pytest.fixture
def supported(env):
    def run(repository, *options, exit_code=0):
        line = command_line("supported", *options)
        done = subprocess.run(line, cwd=repository.path, env=env, capture_output=True, text=True)
        assert done.returncode == exit_code, done.stderr
        return [each.removeprefix("refs/tags/") for each in done.stdout.splitlines()], done.stderr

    return run


@pytest.fixture
def on_index(env, tmp_path):
    def serve(*names):
        (tmp_path / "index").mkdir()
        for name in names:
            (tmp_path / "index" / f"{name}.tar.gz").touch()
        env["PIP_FIND_LINKS"] += f" {tmp_path / 'index'}"

    return serve


def tagged(repository, tags=TAGS):
    for number, tag in enumerate(tags):
        repository.env["GIT_COMMITTER_DATE"] = f"2020-01-{number + 1:02}T00:00:00Z"
        repository.commit(tag=tag)
    return repository


def test_a_tag_that_never_reached_the_index_is_no_release(project, supported, on_index, draftgate):
    repository = tagged(project(tables='[tool.draftgate.audit]\nsupported = ["1.x", "1.2", "2", "4"]'))
    on_index("acme-1.2.0", "acme-1.10.0", "acme-2.0.0", "acme-3.0.0rc1")
    assert supported(repository) == (
        ["v2.0.0 newest", "v1.10.0 1", "v1.2.0 1.2"],
        "There is no published release of line 4 yet.\n",
    )
    assert draftgate("audit", "--last-release", cwd=repository.path).report["source"]["tag"] == "v2.0.0"


def test_the_forge_knows_the_releases_of_a_project_that_is_on_no_index(project, supported, env):
    repository = tagged(project(tables='[tool.draftgate]\nkind = "source"'))
    env |= {"PIP_NO_INDEX": "0", "PIP_INDEX_URL": closed_address(), "GITHUB_TOKEN": secrets.token_hex(12)}
    with fake.running(env["GITHUB_TOKEN"]) as github:
        forge = ("--from", "github", "--repo", fake.REPOSITORY, "--url", github.api)
        github.add_release("v2.1.0")
        assert supported(repository, *forge) == ([], "There is no published release yet.\n")
        github.add_release("v2.0.0", draft=False)
        assert supported(repository, *forge) == (["v2.0.0 newest"], "")

        repository.commit({"pyproject.toml": pyproject()})
        listed, said = supported(repository, *forge)
    assert (listed, "cannot be reached" in said) == (["v2.0.0 newest", "v2.1.0 newest-tag"], True)


def test_with_no_word_of_any_release_the_highest_tag_stands_in(project, supported):
    listed, said = supported(tagged(project()))
    assert (listed, "a tag is taken for a release" in said) == (["v2.1.0 newest"], True)


def test_an_npm_package(package, supported, env):
    repository = tagged(package(), ("v1.1.0", "v1.2.0"))
    with registry.running(None) as address:
        registry.use(env, address)
        assert supported(repository) == (["v1.1.0 newest"], "")


def test_packages_with_tags_of_their_own(project, supported, on_index):
    repository = tagged(project(uv_workspace()), ("core-v5.0.0", "app-v1.0.0", "app-v5.0.0"))
    on_index("acme_core-5.0.0", "acme_app-1.0.0")
    assert supported(repository) == (["app-v1.0.0 newest"], "")


@pytest.mark.parametrize("line", ["latest", ">=1", "1.x.2", ""])
def test_a_line_that_is_no_start_of_a_version(project, supported, line):
    repository = project(tables=f"[tool.draftgate.audit]\nsupported = [{json.dumps(line)}]")
    assert "audit.supported" in supported(repository, exit_code=2)[1]
