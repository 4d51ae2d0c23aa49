"""The jobs that hold a token: their own install step, and their commands among no other packages."""

import base64
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
import uv
import yaml
from packaging.requirements import Requirement

from draftgate.adoption import workflows
from support import github as fake
from support import samples, wheelhouse
from support.gitea import USER, package_index
from support.projects import Repository
from support.runs import rewrite_run
from support.secrets import github_token
from support.terminals import converse

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it runs bash")
ROOT = Path(__file__).parents[2]
MASK_EACH = (
    "import json, sys; from draftgate.scan.redaction import mask; "
    "print(json.dumps([mask(text) for text in json.load(sys.stdin)]))"
)


def pins(name):
    return [
        *map(Requirement, re.findall(r"(?m)^(\w.*) \\$", (ROOT / f"requirements/{name}.txt").read_text()))
    ]


def install_script(pin):
    written = workflows.render(workflows.Setup("github", pin, ["linux"], ["3.12"]))
    steps = yaml.safe_load(written[".github/workflows/draftgate-release.yml"])["jobs"]["draft"]["steps"]
    (step,) = (step for step in steps if step.get("name", "").startswith("Install draftgate"))
    return step["run"], step["env"]


def run_step(script, variables, pin, folder, env, credential=""):
    files = {"GITHUB_PATH": str(folder / "path"), "GITHUB_STEP_SUMMARY": str(folder / "summary")}
    env = (
        env | variables | files | {"DRAFTGATE_PIN": pin, "RUNNER_TEMP": str(folder), "CREDENTIAL": credential}
    )
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=env, capture_output=True, text=True)


def install(name, folder, env):
    """Runs the step on a copy of draftgate whose list has the hashes of our own repacked wheels."""
    (wheels := folder / "wheels").mkdir()
    lines = []
    for pin in (pin for pin in pins(name) if not pin.marker or pin.marker.evaluate()):
        package = metadata.distribution(pin.name)
        own = (path for path in package.files if path.parts[0] != ".." and path.suffix != ".pyc")
        files = {str(path): path.read_binary() for path in own if path.name not in wheelhouse.INSTALLER_FILES}
        wheel = wheelhouse.write_wheel(wheels, pin.name, package.version, files)
        # The installed version, which is newer than the pin when the gate runs these tests.
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        lines.append(f"{pin.name}=={package.version} --hash=sha256:{digest}\n")
    copy = Repository(folder / "copy", env)
    shutil.copytree(ROOT / "pipeline", copy.path / "pipeline", ignore=shutil.ignore_patterns("__pycache__"))
    pin = f"git+{copy.path.as_uri()}@{copy.commit({f'requirements/{name}.txt': ''.join(lines)})}"
    script, variables = install_script(pin)
    path = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    env = env | {"PATH": path, "PIP_FIND_LINKS": str(wheels), "PIP_COMPILE": "0"}
    done = run_step(script.replace("/draft.txt", f"/{name}.txt"), variables, pin, folder / "a runner", env)
    assert done.returncode == 0, done.stderr


def make_draft_job(folder, env):
    install("draft", folder, env)


def make_upload_job(folder, env):
    install("upload", folder, env)
    # Its wheel was packed again without it.
    (programs_of(folder) / "uv").symlink_to(uv.find_uv_bin())


def programs_of(job):
    return Path((job / "a runner/path").read_text().strip())


def succeed(env, *command, **options):
    done = subprocess.run(command, env=env, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def github(drafted, env):
    with fake.running(os.urandom(12).hex()) as server:
        server.tags["v1.2.0"] = drafted.report["source"]["commit"]
        env["GITHUB_TOKEN"] = server.token
        yield server


@pytest.mark.parametrize("name", ["draft", "upload"])
def test_a_list_is_short(name):
    # pip and draftgate itself come on top.
    assert 0 < len(pins(name)) + 2 <= 25


def test_from_the_runs_to_the_index(once, drafted, github, env, tmp_path):
    drafting, uploading = (programs_of(once(make)) for make in (make_draft_job, make_upload_job))
    runs, merged = [drafted.copy_run(tmp_path / name) for name in ("linux", "macos")], tmp_path / "merged"
    for run in runs:
        rewrite_run(run, platform=run.name, notices=["A terminal measures the width of 日本語."])
    exit_code, shown = converse([drafting / "draftgate", "merge", *runs, "--out", merged], env, [])
    assert exit_code == 0, shown
    succeed(env, drafting / "draftgate", "verify", merged)
    server = ("--repo", fake.REPOSITORY, "--url", github.api)
    succeed(env, drafting / "draftgate", "draft", merged, "--to", "github", *server)

    github.releases[0]["draft"] = False
    gate, assets = uploading / "draftgate", tmp_path / "assets"
    succeed(env, gate, "download", "v1.2.0", assets, "--from", "github", *server)
    succeed(env, gate, "verify", assets, "--tag", "v1.2.0")
    with package_index(tmp_path / "index") as index:
        env |= {"PIP_INDEX_URL": f"{index}/simple", "TWINE_USERNAME": "any", "TWINE_PASSWORD": "any"}
        del env["PIP_NO_INDEX"]
        archives = succeed(env, gate, "pending", assets).splitlines()
        succeed(env, uploading / "twine", "upload", "--non-interactive", "--repository-url", index, *archives)
        assert (len(archives), succeed(env, gate, "pending", assets)) == (2, "")


@pytest.mark.parametrize("make", [make_draft_job, make_upload_job])
def test_they_mask_as_a_whole_install_does(once, env, make):
    templates = samples.certain_templates() | samples.guess_templates()
    texts = [samples.fill(template)[0] for template in templates.values()]
    for method in (zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA):
        with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
            archive.writestr("a", f"token: {github_token(method)}\n")
        texts.append(base64.b64encode(packed.getvalue()).decode())
    zstd = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    texts.append(base64.b64encode(zstd.compress(f"token: {github_token()}\n".encode() * 9)).decode())
    # Enough text for a whole install to change to its faster search.
    texts += ["word " * 5000, *(f"{text}\n" for text in texts)]
    least, whole = (
        json.loads(succeed(env, python, "-c", MASK_EACH, input=json.dumps(texts)))
        for python in (programs_of(once(make)) / "python", sys.executable)
    )
    assert least == whole
    assert [text for text in least if "[redacted]" not in text] == ["word " * 5000]


class TestAPrivateCopy:
    @pytest.fixture
    def fetch(self, env, tmp_path):
        def run(pin, credential):
            script, variables = install_script(pin)
            folder = tmp_path / f"job-{len(credential)}"
            done = run_step(script.partition("python -m venv")[0], variables, pin, folder, env, credential)
            kept = [path for path in folder.rglob("*") if path.is_file()]
            assert not credential or not any(credential.strip().encode() in one.read_bytes() for one in kept)
            return done.returncode, (folder / ("summary" if done.returncode else "draftgate/a")).read_text()

        return run

    @pytest.fixture
    def copy(self, env, tmp_path):
        repository = Repository(tmp_path / "copy", env)
        return repository.path, repository.commit({"a": "fetched"})

    @pytest.mark.xdist_group("gitea")
    def test_with_a_token(self, fetch, copy, gitea, env, tmp_path):
        name = gitea.host(copy[0], env)
        gitea.api("PATCH", f"/repos/{name}", json={"private": True})
        (tmp_path / "home/.gitconfig").write_text("[credential]\nhelper = store\n[http]\nproxy =\n")
        pin = f"git+{gitea.address}/{name}@{copy[1]}"
        exit_code, said = fetch(pin, "")
        assert (exit_code, "the secret DRAFTGATE_TOKEN" in said) == (1, True)
        assert fetch(pin, gitea.token) == (0, "fetched")
        assert not (tmp_path / "home/.git-credentials").exists()

    def test_with_a_key(self, fetch, copy, env, tmp_path):
        # In place of ssh and its server: it demands the key, without the line ends of Windows.
        (ssh := tmp_path / "bin/ssh").parent.mkdir()
        ssh.write_text(
            '#!/bin/bash\n[[ "$*" = *BatchMode=yes*"-i .git/key"* && "$(cat .git/key)" = our-key ]] '
            '&& exec sh -c "${@: -1}"\n'
        )
        ssh.chmod(0o755)
        env["PATH"] = os.pathsep.join([str(ssh.parent), env["PATH"]])
        pin = f"git+ssh://{USER}@127.0.0.1{copy[0]}@{copy[1]}"
        exit_code, said = fetch(pin, "")
        assert (exit_code, "the secret DRAFTGATE_SSH_KEY" in said) == (1, True)
        assert fetch(pin, "our-key\r\n") == (0, "fetched")
