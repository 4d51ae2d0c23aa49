"""With real programs: from `init` to a package that pip installs, through a real Gitea."""

import json
import shlex
import subprocess
import sys

import pytest

from support.actions import Actions
from support.gitea import call, package_index
from support.runs import approve, contents

pytestmark = [
    pytest.mark.xdist_group("gitea"),
    pytest.mark.skipif(sys.platform == "win32", reason="it runs bash"),
]
SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"


def test_from_init_to_pip_install(project, gitea, command, env, tmp_path, monkeypatch):
    repository = project(tables="[tool.draftgate]\nrequire_approval = true")
    init = [sys.executable, "-m", "draftgate", "init", "--to", "gitea", "--publish", "--source", SOURCE]
    subprocess.run(init, cwd=repository.path, env=env, check=True, capture_output=True)
    commit = repository.commit(message="Adopt the gate", tag="v1.2.0")
    name, workflows = gitea.host(repository.path, env), repository.path / ".gitea/workflows"

    with package_index(tmp_path / "index") as index:
        context = {
            "repository": name,
            "server_url": gitea.address,
            "ref_name": "v1.2.0",
            "sha": commit,
            "run_id": "1",
        }
        ci = Actions(
            tmp_path / "ci",
            repository.path,
            env | {"TWINE_REPOSITORY_URL": index, "PIP_INDEX_URL": f"{index}/simple", "PIP_NO_INDEX": "0"},
            token=gitea.token,
            **context,
        )
        ci.run(workflows / "draftgate-release.yml")
        (release,) = gitea.api("GET", f"/repos/{name}/releases")
        assert (release["draft"], gitea.api("GET", f"/repos/{name}/releases", anonymous=True)) == (True, [])
        run = ci.store / "release-run"
        assert {path.name for path in run.iterdir()} == {"report.json", "draft"}
        assert gitea.token not in ci.output

        monkeypatch.setenv("GITEA_TOKEN", gitea.token)
        upload = ("draft", run, "--to", "gitea", "--repo", name, "--url", gitea.address)
        assert command("verify", run).exit_code == 1
        by_hand = approve(command, run).out.partition("To publish by hand: ")[2]
        assert shlex.split(by_hand) == ["twine", "upload", *map(str, sorted(run.glob("draft/acme-*")))]
        assert command(*upload).exit_code == 0
        gitea.api("PATCH", f"/repos/{name}/releases/{release['id']}", json={"draft": False})
        assert command(*upload, "--replace-assets").exit_code == 1
        assert contents(ci.run(workflows / "draftgate-publish.yml") / "assets") == contents(run / "draft")

        options = (
            "--isolated",
            "install",
            "--no-cache-dir",
            "--index-url",
            f"{index}/simple",
            "--target",
            tmp_path / "site",
        )
        pip = [
            sys.executable,
            "-m",
            "pip",
            *options,
            "--disable-pip-version-check",
            "--report",
            tmp_path / "pip.json",
            "acme",
        ]
        subprocess.run(pip, env=env, check=True, capture_output=True)
    installed = json.loads((tmp_path / "pip.json").read_bytes())["install"][0]["download_info"][
        "archive_info"
    ]
    validated = json.loads((run / "report.json").read_bytes())["artifacts"]
    assert installed["hashes"]["sha256"] in [
        each["sha256"] for each in validated if each["name"].endswith(".whl")
    ]


def test_gitea_keeps_two_assets_of_one_name_and_gives_no_digest(
    drafted, gitea, command, env, tmp_path, monkeypatch
):
    run, name = drafted.copy_run(tmp_path / "run"), gitea.host(drafted.project, env)
    monkeypatch.setenv("GITEA_TOKEN", gitea.token)
    upload = ("draft", run, "--to", "gitea", "--repo", name, "--url", gitea.address)
    assert command(*upload).exit_code == 0
    (release,) = gitea.api("GET", f"/repos/{name}/releases")
    assets, notes = f"/repos/{name}/releases/{release['id']}/assets", (run / "draft/notes.md").read_bytes()

    gitea.api("POST", f"{assets}?name=notes.md", data=notes)
    assert command(*upload).exit_code == 0
    gitea.api("POST", f"{assets}?name=notes.md", data=notes.upper())
    assert (command(*upload).exit_code, command(*upload, "--replace-assets").exit_code) == (1, 0)
    there = [
        (each["name"], call("GET", f"{gitea.address}/attachments/{each['uuid']}").content)
        for each in gitea.api("GET", assets)
    ]
    assert sorted(there) == contents(run / "draft")
