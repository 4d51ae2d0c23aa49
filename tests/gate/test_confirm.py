"""`draftgate confirm`, and the dist-tags that `pending` names."""

import json
import shlex
import shutil
import subprocess

import pytest

from draftgate.ecosystems.npm import dist_tags
from draftgate.ecosystems.npm.manifest import Package
from support import registry
from support.advisories import record, write_records
from support.gitea import USER
from support.projects import command_line
from support.runs import rewrite_run
from support.servers import closed_address

WHEEL, SDIST = "acme-1.2.0-py3-none-any.whl", "acme-1.2.0.tar.gz"


@pytest.fixture
def confirm(env, tmp_path):
    def run(folder):
        line = command_line("confirm", folder, "--wait", "0")
        done = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


@pytest.fixture
def index(drafted, env, tmp_path):
    folder = tmp_path / "index"
    folder.mkdir()
    for name in (WHEEL, SDIST):
        shutil.copy(drafted.run / "draft" / name, folder)
    env["PIP_FIND_LINKS"] += f" {folder}"
    return folder


def test_it_waits_for_the_index(drafted, index, env):
    late = (index / SDIST).rename(index.parent / SDIST)
    with subprocess.Popen(
        command_line("confirm", drafted.run), env=env, stdout=subprocess.PIPE, text=True
    ) as run:
        assert f"does not show {SDIST}" in run.stdout.readline()
        late.rename(index / SDIST)
        assert "2 archives with the drafted digests, and it installs" in run.stdout.read()
    assert run.returncode == 0


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (SDIST, None, "does not show"),
        (SDIST, b"other", "with other bytes"),
        ("acme-1.2.0-cp311-abi3-win_amd64.whl", b"other", "which the gate did not test"),
    ],
)
def test_what_is_not_as_drafted(drafted, index, confirm, name, content, words):
    (index / name).write_bytes(content) if content else (index / name).unlink()
    exit_code, said = confirm(drafted.run)
    assert (exit_code, name in said, words in said) == (1, True, True)


def test_a_dependency_that_the_index_lacks_and_an_index_out_of_reach(drafted, index, confirm, env):
    env["PIP_FIND_LINKS"] = str(index)
    exit_code, said = confirm(drafted.run)
    assert (exit_code, "does not install" in said, "leaf" in said) == (1, True, True)
    env |= {"PIP_NO_INDEX": "0", "PIP_INDEX_URL": closed_address()}
    assert confirm(drafted.run)[0] == 3


def test_wheels_for_other_platforms_are_named_as_not_tried(drafted, index, confirm, tmp_path):
    run, other = drafted.copy_run(tmp_path / "run"), "acme-1.2.0-py3-none-aix_7_1_ppc64.whl"
    for folder in (run / "draft", index):
        (folder / WHEEL).rename(folder / other)
    rewrite_run(run)
    exit_code, said = confirm(run)
    assert (exit_code, "The install was not tried" in said) == (0, True)


@pytest.mark.parametrize(
    ("version", "declared", "held", "expected"),
    [
        ("2.0.0", None, {"latest": "1.9.0", "next": "3.0.0"}, "latest"),
        ("2.0.0", None, {}, ""),
        ("2.0.0+a-b", None, {"latest": "3.0.0-beta.1"}, "latest"),
        ("1.9.1", None, {"latest": "2.0.0"}, "latest_1"),
        ("1.9.1", "latest", {"latest": "1.10.0", "latest_1": "1.10.0"}, "latest_1_9"),
        ("1.9.1", "legacy", {"latest": "2.0.0"}, "legacy"),
        ("2.0.0-rc.1", None, {}, "next"),
        ("2.0.0-rc.1", "beta", {}, "beta"),
        ("1.9.1-rc.1", None, {"next": "2.0.0-rc.1"}, "next_1"),
        ("1.0.0", "a\nb", {"latest": "0.1.0"}, ""),
    ],
)
def test_no_dist_tag_moves_backwards(version, declared, held, expected):
    package = Package(json.dumps({"version": version, "publishConfig": {"tag": declared}}).encode())
    assert dist_tags.choose(package, held) == expected


def test_the_command_by_hand_leaves_a_declared_tag_alone(package, check, command, env, tmp_path):
    env["DRAFTGATE_ADVISORIES"] = str(
        write_records(tmp_path / "osv", record("TEST-2", "leaf", ecosystem="npm"))
    )
    repository = package(tag="v2.0.0-rc.1", version="2.0.0-rc.1", publishConfig={"tag": "beta"})
    run = check(repository, "--previous", "none")
    printed = command("verify", run.folder).out.partition("To publish by hand: ")[2]
    assert shlex.split(printed) == ["npm", "publish", str(run.folder / "draft/acme-2.0.0-rc.1.tgz")]


@pytest.mark.xdist_group("gitea")
def test_a_backport_on_a_real_registry(package, check, confirm, gitea, env, tmp_path):
    env["DRAFTGATE_ADVISORIES"] = str(
        write_records(tmp_path / "osv", record("TEST-2", "leaf", ecosystem="npm"))
    )
    own = f"{gitea.address}/api/packages/{USER}/npm/"
    repository = package(tag="v1.2.0", name="backported", publishConfig={"registry": own})
    run = check(repository, "--previous", "none")
    repository.write({".npmrc": f"{own[5:]}:_authToken={gitea.token}\n"})
    newer = tmp_path / "newer.tgz"
    newer.write_bytes(registry.tarball({"name": "backported", "version": "2.0.0"}))
    repository.run("npm", "publish", newer, "--registry", own)
    assert confirm(run.folder)[0] == 1

    archive, tag = repository.run(*command_line("pending", run.folder, "--dist-tags")).strip().split("\t")
    repository.run("npm", "publish", archive, "--tag", tag)
    held = json.loads(repository.run("npm", "view", "--json", "--registry", own, "backported", "dist-tags"))
    assert held == {"latest": "2.0.0", "latest_1": "1.2.0"}
    exit_code, said = confirm(run.folder)
    assert (exit_code, "and it installs" in said) == (0, True), said
