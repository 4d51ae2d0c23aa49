"""A workspace's upload workflow, with a real Gitea and a real index."""

import shutil
import subprocess
import sys

import pytest

from support.actions import Actions
from support.gitea import package_index
from support.projects import command_line
from support.workspaces import uv_workspace

pytestmark = [
    pytest.mark.xdist_group("gitea"),
    pytest.mark.skipif(sys.platform == "win32", reason="it runs bash"),
]
SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"


def test_it_follows_the_manifest_and_can_be_run_again(
    workspace, check, gitea, command, env, tmp_path, monkeypatch
):
    repository = workspace(uv_workspace(), tag=None)
    init = command_line("init", "--to", "gitea", "--publish", "--source", SOURCE)
    subprocess.run(init, cwd=repository.path, env=env, check=True, capture_output=True)
    commit = repository.commit(tag="v1.2.0")
    run, name = check(repository), gitea.host(repository.path, env)
    monkeypatch.setenv("GITEA_TOKEN", gitea.token)
    assert (
        command("draft", run.folder, "--to", "gitea", "--repo", name, "--url", gitea.address).exit_code == 0
    )
    (release,) = gitea.api("GET", f"/repos/{name}/releases")
    gitea.api("PATCH", f"/repos/{name}/releases/{release['id']}", json={"draft": False})

    with package_index(tmp_path / "index") as index:
        # An earlier attempt got this far. The index refuses a second upload of a file.
        first = shutil.copy(run.folder / "draft/acme_core-1.2.0-py3-none-any.whl", tmp_path / "index")
        env |= {"TWINE_REPOSITORY_URL": index, "PIP_INDEX_URL": f"{index}/simple", "PIP_NO_INDEX": "0"}
        context = {"repository": name, "server_url": gitea.address, "ref_name": "v1.2.0", "sha": commit}
        ci = Actions(tmp_path / "ci", repository.path, env, token=gitea.token, **context)
        for _ in range(2):
            ci.run(repository.path / ".gitea/workflows/draftgate-publish.yml")
        uploaded = [line.split()[1] for line in ci.output.splitlines() if line.startswith("Uploading acme")]
        assert uploaded == [
            "acme_core-1.2.0.tar.gz",
            "acme_app-1.2.0-py3-none-any.whl",
            "acme_app-1.2.0.tar.gz",
        ]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path / "site", "acme-app"]
        subprocess.run(pip, env=env, check=True, capture_output=True)
        assert (tmp_path / "site/acme_core").is_dir()

        with open(first, "ab") as other:  # noqa: PTH123
            other.write(b"more")
        (tmp_path / "index/acme_app-1.2.0.tar.gz").unlink()
        refused = subprocess.run(command_line("pending", run.folder), env=env, capture_output=True, text=True)
        assert (refused.returncode, refused.stdout, "other bytes" in refused.stderr) == (1, "", True)
