"""Remedies that are commands of Poetry, PDM and Pipenv, with those tools and an index on loopback."""

import shutil

import pytest

from support import following, wheelhouse
from support.following import (
    commands,
    first_choice,
)
from support.programs import put_on_path
from support.projects import Repository
from support.remedies import assert_cleared, needing
from support.servers import closed_address


@pytest.fixture
def index(env, supplies, tmp_path):
    """At first it lacks the release of `leaf` that has the fix."""
    folder = shutil.copytree(
        supplies / "wheels", tmp_path / "index", ignore=shutil.ignore_patterns("leaf-2*")
    )
    env["PIP_FIND_LINKS"] = str(folder)
    with wheelhouse.serving_as_an_index(folder) as address:
        # These tools would ask for their own newer versions. Nothing but the index may answer.
        env |= {"PDM_CHECK_UPDATE": "false", "VIRTUALENV_NO_SEED": "1"}
        env |= {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring", "PIP_NO_INDEX": "0"}
        env |= {"HTTPS_PROXY": closed_address(), "https_proxy": closed_address()}
        yield address


def locked_with(tool, index, *needs):
    if tool == "pipenv":
        packages = "".join(f'{name} = "*"\n' for name in needs)
        source = f'[[source]]\nname = "pypi"\nurl = "{index}"\nverify_ssl = false\n'
        return {"Pipfile": f"{source}[packages]\n{packages}", "README.md": "# acme\n"}
    name = "pypi" if tool == "pdm" else "own"
    source = f'[[tool.{tool}.source]]\nname = "{name}"\nurl = "{index}"\n'
    return needing(*needs, tables=source) | {".gitignore": ".venv\n.pdm-python\n"}


@pytest.mark.parametrize("tool", ["poetry", "pdm", "pipenv"])
def test_a_vulnerable_package_that_another_needs_and_then_a_stale_lock(
    index, tool, supplies, env, check, tmp_path
):
    put_on_path(env, tool)
    repository = Repository(tmp_path / "acme", env)
    repository.write(locked_with(tool, index, "twig"))
    following.run(repository, f"{tool} lock")
    shutil.copy(next(supplies.glob("wheels/leaf-2*")), tmp_path / "index")

    def run():
        repository.git("add", "--all")
        repository.git("commit", "--message", "Change")
        return check(repository, only="audit,commands")

    assert_cleared(repository, run, "audit.vulnerable", first_choice)
    repository.write(locked_with(tool, index, "twig", "helper"))
    assert_cleared(repository, run, "commands.stale-lock", commands)
