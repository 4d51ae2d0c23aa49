"""A tarball that needs another package of its workspace."""

import json
import subprocess
import sys

import pytest
import yaml

from support import registry
from support.programs import require
from support.projects import Repository
from support.registry import package_files, tarball
from support.witnesses import what_it_shows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="A witness is for a POSIX shell.")


@pytest.fixture
def workspace(env, tmp_path):
    require("npm", "Install Node.")

    def make(name, **fields):
        own = package_files(dependencies={name: "^1.0.0"})
        repository = Repository(tmp_path / "root", env)
        repository.commit(
            {f"packages/acme/{path}": content for path, content in own.items()}
            | {
                "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
                "packages/other/package.json": json.dumps({"name": name, "version": "1.0.0", **fields}),
                "packages/other/index.js": "",
            }
        )
        return repository.path / "packages/acme"

    with registry.running(None) as address:
        (tmp_path / "home/.npmrc").write_text(f"registry={address}/\naudit=false\nupdate-notifier=false\n")
        yield make


@pytest.mark.parametrize(("name", "levels"), [("sibling", ["warning"]), ("real", [])])
def test_one_that_is_not_published_yet_is_named(workspace, check, name, levels):
    run = check(workspace(name), only="install")

    named = [found for found in run.findings("install.unpublished-sibling") if name in found["message"]]
    assert (run.exit_code, [found["level"] for found in named]) == (0, levels)


def test_a_private_one_is_an_error(workspace, check, env):
    run = check(workspace("sibling", private=True), only="install")

    (found,) = run.findings("install.failed")
    assert (run.exit_code, "sibling@^1.0.0, which is private" in found["message"]) == (1, True)
    assert "404" in what_it_shows(found, env, lines=20)


def test_the_upload_waits_for_it(workspace, env, tmp_path):
    project = workspace("sibling")
    source = f"https://git.example.invalid/draftgate@{'a' * 40}"
    init = ["init", "--project", project, "--to", "github", "--publish", "--source", source]
    subprocess.run([sys.executable, "-m", "draftgate", *init], env=env, check=True, capture_output=True)
    (workflow,) = (tmp_path / "root/.github/workflows").glob("*publish*")
    steps = (step for job in yaml.safe_load(workflow.read_bytes())["jobs"].values() for step in job["steps"])
    upload = next(step["run"] for step in steps if "npm publish" in step.get("run", ""))
    before_it = upload.partition("draftgate pending")[0]

    def attempt(needs):
        (tmp_path / "assets").mkdir(exist_ok=True)
        (tmp_path / "assets/acme.tgz").write_bytes(tarball({"name": "acme", "dependencies": needs}))
        return subprocess.run(
            ["bash", "-ec", before_it], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    assert attempt({"real": "^1.0.0"}).returncode == 0
    refused = attempt({"real": "^2.0.0", "sibling": "^1.0.0"})
    assert (refused.returncode, refused.stdout.count("::error::")) == (1, 2)
