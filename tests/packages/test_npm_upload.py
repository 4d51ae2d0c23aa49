"""The upload workflow's own steps, from a release on a real Gitea to an npm registry on loopback."""

import subprocess
import sys

import pytest

from support import registry
from support.actions import Actions
from support.advisories import record, write_records
from support.programs import require
from support.workspaces import npm_app, npm_package, npm_root

pytestmark = [
    pytest.mark.xdist_group("gitea"),
    pytest.mark.skipif(sys.platform == "win32", reason="it runs bash"),
]
SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"


def test_an_upload_that_stopped_halfway_is_finished_and_other_bytes_are_refused(
    workspace, check, command, gitea, env, tmp_path, monkeypatch
):
    require("npm", "Install Node.")
    write_records(tmp_path / "advisories", record("TEST-2", "leaf", ecosystem="npm"))
    env["DRAFTGATE_ADVISORIES"] = str(tmp_path / "advisories")
    repository = workspace(npm_root(workspaces=["packages/*"]) | npm_app() | npm_package("core"), tag=None)
    uploads, statuses = [], [200, 503, 200]

    def on_publish(*upload):
        uploads.append(upload)
        return statuses.pop(0)

    with registry.running(None, on_publish=on_publish) as address:
        registry.use(env, address)
        init = [sys.executable, "-m", "draftgate", "init", "--to", "gitea", "--publish", "--source", SOURCE]
        subprocess.run(init, cwd=repository.path, env=env, check=True, capture_output=True)
        commit = repository.commit(message="Adopt the gate", tag="v1.2.0")
        run, name = check(repository), gitea.host(repository.path, env)
        assert run.has_draft, run
        monkeypatch.setenv("GITEA_TOKEN", gitea.token)
        said = command("draft", run.folder, "--to", "gitea", "--repo", name, "--url", gitea.address)
        assert said.exit_code == 0, said
        (release,) = gitea.api("GET", f"/repos/{name}/releases")
        gitea.api("PATCH", f"/repos/{name}/releases/{release['id']}", json={"draft": False})

        context = {"repository": name, "server_url": gitea.address, "ref_name": "v1.2.0", "sha": commit}
        ci = Actions(tmp_path / "ci", repository.path, env, token=gitea.token, **context)
        workflow = repository.path / ".gitea/workflows/draftgate-publish.yml"
        with pytest.raises(AssertionError, match="E503"):
            ci.run(workflow)
        ci.run(workflow)
    core, app = (
        (f"@acme/{each}", (run.folder / f"draft/acme-{each}-1.2.0.tgz").read_bytes(), "Bearer any")
        for each in ("core", "app")
    )
    assert uploads == [core, app, app]

    with registry.running(None, [({"name": "@acme/app", "version": "1.2.0"}, {})], on_publish) as address:
        registry.use(env, address)
        with pytest.raises(AssertionError, match=r"acme-app-1\.2\.0\.tgz already, with other bytes"):
            ci.run(workflow)
    assert uploads == [core, app, app]
