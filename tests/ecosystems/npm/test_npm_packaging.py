"""A Node project's locks, its package manager, and what a publish would do that the gate does not."""

import json
import os
import secrets
from pathlib import Path

import pytest

from draftgate.ecosystems.npm import locks, scripts
from draftgate.ecosystems.npm.manifest import Package
from draftgate.errors import Blocked
from support.programs import require
from support.registry import package_files, running, tarball
from support.servers import serving

POLICY = "release/policy.toml"
TOKEN = secrets.token_hex(12)
NPM_LOCK = json.dumps({"lockfileVersion": 3, "packages": {"": {"name": "acme", "version": "1.2.0"}}})
PNPM_LOCK = "lockfileVersion: '9.0'\nsettings:\n  autoInstallPeers: true\nimporters:\n  .: {}\n"


@pytest.fixture
def package(package):
    """Each of these has a lock."""
    return lambda files=None, **fields: package({"package-lock.json": NPM_LOCK} | (files or {}), **fields)


def test_two_locks_are_a_gap_until_the_setting_names_one(package, check, env):
    env["PATH"] = os.pathsep.join(
        [str(Path(require("pnpm", "`make test-all` fetches it.")).parent), env["PATH"]]
    )
    repository = package({"pnpm-lock.yaml": PNPM_LOCK})
    run = check(repository, only="build,audit")
    assert run.codes == {"build.incomplete", "audit.incomplete"}
    for found in run.findings():
        assert "pnpm-lock.yaml, package-lock.json" in found["message"]
        assert "`audit.source`" in found["remedy"]
    for lock, manager in (("package-lock.json", "npm"), ("pnpm-lock.yaml", "pnpm")):
        repository.commit({POLICY: f"[audit]\nsource = '{lock}'\n"})
        run = check(repository, only="build,version,commands,audit")
        assert (run.exit_code, run.report["audit"]["source"]) == (0, lock)
        assert f"tgz, by {manager}" in run.stdout


@pytest.mark.parametrize(
    ("other", "fields", "chosen"),
    [
        ("yarn.lock", {}, None),
        ("npm-shrinkwrap.json", {}, None),
        ("yarn.lock", {"packageManager": "npm@10.9.0"}, "package-lock.json"),
        ("pnpm-lock.yaml", {"packageManager": "npm@10.9.0"}, "package-lock.json"),
        ("pnpm-lock.yaml", {"packageManager": "pnpm@10.33.0"}, "pnpm-lock.yaml"),
        ("pnpm-lock.yaml", {"devEngines": {"packageManager": {"name": "npm"}}}, "package-lock.json"),
    ],
)
def test_only_the_named_package_manager_decides_between_locks(tmp_path, other, fields, chosen):
    (tmp_path / "package.json").write_text(json.dumps(fields))
    for name in ("package-lock.json", other):
        (tmp_path / name).touch()
    if chosen:
        assert locks.find(tmp_path) == tmp_path / chosen
    else:
        with pytest.raises(Blocked, match="several locks"):
            locks.find(tmp_path)


@pytest.fixture
def served_pnpm(env, tmp_path):
    """Serves one made-up pnpm from a registry on loopback, to an empty cache."""
    env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    served = {}

    def respond(request, _):
        if request.path.endswith(".tgz"):
            return 200, tarball(served["fields"], served["files"])
        described = served["fields"] | {"dist": {"tarball": f"{address}/pnpm/-/pnpm.tgz"}}
        return 200, {"name": "pnpm", "versions": {"99.0.0": described}}, {"Content-Type": "application/json"}

    def serve(files, **fields):
        served.update(files=files, fields={"name": "pnpm", "version": "99.0.0", "bin": "pnpm"} | fields)
        (tmp_path / "home/.npmrc").write_text(f"registry={address}/\n")

    with serving(respond) as address:
        yield serve


@pytest.mark.skipif(os.name == "nt", reason="The made-up pnpm is a shell script.")
def test_a_pnpm_that_is_a_placeholder_is_set_up_once_its_hash_is_right(
    package, served_pnpm, check, env, tmp_path
):
    real = require("pnpm", "`make test-all` fetches it.")
    marker = tmp_path / "set-up"
    files = {"pnpm": "# A placeholder.\n", "program": f'#!/bin/sh\nexec "{real}" "$@"\n'}
    served_pnpm(files, scripts={"preinstall": f"cat program > pnpm && touch '{marker}'"})
    # The one on PATH is a placeholder too.
    (tmp_path / "pnpm").write_text(files["pnpm"])
    (tmp_path / "pnpm").chmod(0o755)
    env["PATH"] = os.pathsep.join([str(tmp_path), env["PATH"]])

    repository = package({"pnpm-lock.yaml": PNPM_LOCK}, packageManager=f"pnpm@99.0.0+sha512.{'0' * 128}")
    assert "does not have the hash" in check(repository, only="build").findings()[0]["message"]
    assert not marker.exists()
    repository.commit(package_files(packageManager="pnpm@99.0.0"))
    assert check(repository, only="build").status("build") == "PASS"


def test_a_pnpm_that_needs_a_newer_node_says_which(package, served_pnpm, check):
    served_pnpm({"pnpm": "#!/usr/bin/env node\nrequire('node:not-yet');\n"}, engines={"node": ">=99"})
    [found] = check(package(packageManager="pnpm@99.0.0"), only="build").findings()
    assert "pnpm@99.0.0 requires Node >=99" in found["message"]


def test_install_scripts_run_where_npm_would_skip_them(package, check, tmp_path):
    """npm 12 skips what `allowScripts` does not allow, and late versions of npm 11 what it denies."""
    repository = package(
        {"package-lock.json": None, POLICY: "[npm]\nscripts = ['scripted']\n"},
        devDependencies={"scripted": "1"},
        allowScripts={"scripted": False},
        scripts={"build": "node -e \"fs.statSync('node_modules/scripted/ran')\"", "postinstall": "exit 1"},
    )
    with running(TOKEN) as address:
        (tmp_path / "home/.npmrc").write_text(f"registry={address}/\n{address[5:]}/:_authToken={TOKEN}\n")
        assert check(repository, only="install").codes == {"build.no-lock", "install.failed"}


def test_a_check_before_publishing_is_offered_for_commands_and_then_runs(package, check):
    steps = {
        "test": "node --test",
        "types": "node -e 'process.exit(2)'",
        "prepublishOnly": "npm test && npm run types",
    }
    repository = package(scripts=steps)
    [found] = check(repository, only="metadata,commands").findings()
    assert (found["code"], found["level"], found["where"]) == (
        "metadata.skipped-script",
        "warning",
        "package.json",
    )
    assert "process.exit" in found["message"]
    assert "--test" not in found["message"]
    offered = found["remedy"].split('"')[1]
    repository.commit({POLICY: f"commands = ['{offered}']"})
    assert check(repository, only="metadata,commands").codes == {"commands.failed"}


def test_what_pushes_or_follows_the_upload_is_not_offered(package, check):
    steps = {"build": "node -e 0", "prepublish": "npm run build"}
    steps |= {"prepublishOnly": "eslint . && git push", "postpublish": "node deploy.js"}
    before, after = check(package(scripts=steps), only="metadata").findings("metadata.skipped-script")
    assert ("git push" in before["message"], "deploy.js" in after["message"]) == (True, True)
    assert "npm run" not in before["remedy"] + after["remedy"]


@pytest.mark.parametrize(
    ("line", "steps"),
    [
        ("npm run --silent lint", ["node prelint.js", "eslint ."]),
        ("run-s check:*", ["tsc --noEmit"]),
        ("echo Checking && npx tsc  --noEmit; pnpm loop", ["tsc --noEmit"]),
        ("npm run lint -- --fix", ["npm run lint -- --fix"]),
        ("pnpm -r lint", ["pnpm -r lint"]),
        ("npm run lint || true", ["npm run lint || true"]),
    ],
)
def test_the_steps_of_a_script(line, steps):
    declared = {
        "prelint": "node prelint.js",
        "lint": "eslint .",
        "check:types": "tsc --noEmit",
        "loop": "pnpm loop",
    }
    assert scripts.steps(Package(json.dumps({"scripts": declared}).encode()), [line]) == steps


TRUSTED = {".github/workflows/up.yml": "permissions:\n  id-token: write\nrun: npm publish\n"}


@pytest.mark.parametrize(
    ("files", "fields", "level"),
    [
        (TRUSTED, {}, "warning"),
        (TRUSTED, {"repository": {"url": "git+https://github.com/acme/acme.js.git"}}, "warning"),
        ({}, {"publishConfig": {"provenance": True}}, "error"),
        (TRUSTED, {"repository": "Acme/acme.js"}, None),
        (TRUSTED, {"repository": {"url": "git+https://github.com/Acme/acme.js.git"}}, None),
        (TRUSTED, {"publishConfig": {"provenance": False}}, None),
        ({}, {}, None),
    ],
)
def test_provenance_needs_the_repository_that_publishes(package, check, files, fields, level):
    repository = package(files, **fields)
    # Only its text is read.
    repository.git("config", "remote.origin.url", "git@github.com:Acme/acme.js.git")
    findings = check(repository, only="metadata").findings()
    assert [(found["code"], found["level"]) for found in findings] == [("metadata.repository", level)] * bool(
        level
    )
    assert all("github.com/Acme/acme.js.git" in found["remedy"] for found in findings)
