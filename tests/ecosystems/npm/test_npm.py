"""npm and pnpm projects, with the real package managers and a registry on loopback."""

import base64
import hashlib
import json
import os
import secrets
import shlex
import subprocess
from pathlib import Path

import pytest

from support import registry
from support.advisories import record, write_records
from support.gitea import USER
from support.programs import require
from support.projects import Repository, pyproject
from support.registry import package_files, tarball

POLICY = "release/policy.toml"
TOKEN = secrets.token_hex(12)


@pytest.fixture(scope="module")
def address():
    with registry.running(TOKEN) as served:
        yield served


@pytest.fixture
def env(env, address, tmp_path):
    require("npm", "Install Node.")
    (tmp_path / "home/.npmrc").write_text(
        f"registry={address}/\n{address[5:]}/:_authToken=${{REGISTRY_TOKEN}}\naudit=false\n"
        f"update-notifier=false\n"
    )
    advisory = record("TEST-2", "leaf", fixed="2.0.0-rc.1")
    advisory["affected"][0]["package"]["ecosystem"] = "npm"
    return env | {
        "REGISTRY_TOKEN": TOKEN,
        "DRAFTGATE_ADVISORIES": str(write_records(tmp_path / "osv", advisory)),
    }


@pytest.fixture
def pnpm(env):
    env["PATH"] = os.pathsep.join([str(Path(require("pnpm", "`make test` fetches it.")).parent), env["PATH"]])


@pytest.fixture
def package(env, tmp_path):
    def make(files=None, *, lock=None, tag=None, **fields):
        repository = Repository(tmp_path / "acme", env)
        repository.write(package_files(**fields) | (files or {}))
        if lock:
            manage(repository, lock, "install", "--package-lock-only" if lock == "npm" else "--lockfile-only")
        repository.commit(tag=tag)
        return repository

    return make


def manage(repository, *command):
    done = subprocess.run(command, cwd=repository.path, env=repository.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def places(run):
    return {(found["code"], found["where"]) for found in run.findings() if found["code"] != "build.no-lock"}


@pytest.mark.xdist_group("gitea")
def test_a_validated_tarball_is_published_by_the_printed_command_and_installs(
    package, check, command, gitea, tmp_path
):
    build = (
        "node -e \"fs.mkdirSync('lib'); fs.writeFileSync('lib/cli.js', '#!/usr/bin/env node'); "
        'console.log(process.env)"'
    )
    use = "require('assert').equal(require('acme').greet(), process.argv[2])"
    files = {
        "use.js": use,
        POLICY: (
            "[npm]\nscripts = ['scripted']\n[upgrade]\ncreate = 'node use.js hi'\ncheck = 'node use.js "
            "hello'\n[lanes.more]\ncommand = 'npm test'\nsafety = ['greets']\n"
        ),
    }
    steps = {
        "build": build,
        "test": "node --test && cat node_modules/scripted/ran",
        "prepublishOnly": "exit 1",
        "postinstall": "node -e 0",
    }
    fields = {
        "scripts": steps,
        "bin": "lib/cli.js",
        "devDependencies": {"scripted": "1"},
        "engines": {"node": ">=14"},
    }
    repository = package(files, lock="npm", tag="v1.1.0", **fields)
    repository.commit(tag="v1.2.0")
    run = check(repository)

    assert (run.exit_code, run.report["project"]) == (
        0,
        {"name": "acme", "version": "1.2.0", "ecosystem": "npm"},
    )
    assert [found["code"] for found in run.findings()] == [
        "metadata.skipped-script",
        "changes.install-script",
        "changes.entry-point",
        "changes.public-name",
        "changes.node-range",
    ]
    assert "ran on its source" in run.report["limitations"][0]
    assert {file["where"]: file["origin"] for file in run.report["files"]}[
        "tarball!lib/cli.js"
    ] == "generated"
    # Masking would hide a token that had reached the project's code, but not its variable's name.
    assert not [word for word in (TOKEN, "_authToken", "REGISTRY_TOKEN") if word in run.everything()]

    printed = shlex.split(command("verify", run.folder).out.partition("To publish by hand: ")[2])
    own = f"{gitea.address}/api/packages/{USER}/npm/"
    (tmp_path / "home/.npmrc").write_text(
        f"registry={own}\n{own[5:]}:_authToken={gitea.token}\naudit=false\nupdate-notifier=false\n"
    )
    user = Repository(tmp_path / "user", repository.env)
    manage(user, *printed)
    manage(user, "npm", "install", "--prefix", ".", "--ignore-scripts", "acme")
    digest = base64.b64encode(
        hashlib.sha512((run.folder / "draft/acme-1.2.0.tgz").read_bytes()).digest()
    ).decode()
    assert (
        json.loads((user.path / "package-lock.json").read_bytes())["packages"]["node_modules/acme"][
            "integrity"
        ]
        == f"sha512-{digest}"
    )


def test_what_the_tarball_promises_must_be_there_and_load(package, check):
    exports = {
        ".": {"types": "./lib/Index.d.ts", "source": "./src/index.ts", "default": "./index.js"},
        "./gone/*": "./dist/*.js",
        "./web": {"worker": "./lib/broken.js"},
        **{f"./{name}": f"./lib/{name}.js" for name in ("transitive", "peer", "dom", "late")},
        "./wrong": {"require": "./lib/broken.js"},
    }
    files = {
        "lib/index.d.ts": "",
        "lib/bundler.mjs": "export * from './chunk.mjs'",
        "lib/transitive.js": "require('leaf')",
        "lib/peer.js": "require('real')",
        "lib/dom.js": "window.alert()",
        "lib/late.js": "",
        "lib/broken.js": "require('./absent')",
        "lib/bare.js": "",
        "lib/cli.js": "#!/usr/bin/env node\nrequire('tool')",
    }
    peers = {"peerDependencies": {"real": "*"}, "peerDependenciesMeta": {"real": {"optional": True}}}
    fields = {
        "main": "dist/main",
        "module": "lib/bundler.mjs",
        "bin": {"a": "lib/bare.js", "b": "lib/cli.js"},
        "dependencies": {"branch": "1"},
    }
    run = check(package(files, exports=exports, **fields, **peers), only="install")
    assert {(found["code"], found["where"], found["level"]) for found in run.findings()} == {
        ("build.no-lock", "package.json", "warning"),
        ("install.entry-point", "tarball!src/index.ts", "warning"),
        *(
            ("install.entry-point", f"tarball!{name}", "error")
            for name in ("dist/main", "lib/Index.d.ts", "dist/*.js", "lib/bare.js")
        ),
        *(("install.undeclared-import", f"tarball!lib/{name}.js", "error") for name in ("transitive", "cli")),
        ("install.import-failed", "tarball!lib/broken.js", "error"),
        ("install.import-failed", "tarball!lib/bundler.mjs", "error"),
    }


def test_what_a_tarball_must_not_hold(package, check):
    files = {
        "lib/.env": "A=1",
        "lib/a.js.map": '{"sourcesContent": ["a"]}',
        "lib/.claude/settings.local.json": "{}",
        "near/package.json": '{"name": "near", "version": "1.0.0"}',
    }
    prepack = "node -e \"fs.appendFileSync('index.js', '// more')\""
    repository = package(
        files,
        lock="npm",
        tag="v1.2.0",
        license="UNLICENSED",
        dependencies={"near": "file:near"},
        scripts={"prepack": prepack},
    )
    run = check(repository, only="files,metadata,version,audit")
    assert (places(run), {found["level"] for found in run.findings()}) == (
        {
            ("files.denied", "tarball!lib/.env"),
            ("files.denied", "tarball!lib/.claude/settings.local.json"),
            ("files.source-map", "tarball!lib/a.js.map"),
            ("files.modified", "tarball!index.js"),
            ("metadata.local-dependency", "tarball!package.json"),
            ("audit.unauditable", "package-lock.json!near"),
        },
        {"error", "gap"},
    )


def test_a_stale_lock_fails(package, check):
    repository = package(lock="npm")
    repository.commit(package_files(dependencies={"leaf": "2"}))
    assert check(repository, only="build,commands,audit").codes == {
        "build.stale-lock",
        "commands.stale-lock",
        "audit.stale-lock",
    }


def test_a_script_that_may_publish_is_never_run(package, check, tmp_path):
    steps = {
        "build": "npm run ship",
        "ship": f"touch {tmp_path}/ran && npm publish --registry http://127.0.0.1:9",
    }
    assert (
        "build.may-publish" in check(package(scripts=steps), only="build").codes,
        (tmp_path / "ran").exists(),
    ) == (True, False)


def listed(tree, found):
    for name, entry in {**tree.get("optionalDependencies", {}), **tree.get("dependencies", {})}.items():
        # With --long, npm also repeats each package's own lists of what it asks for.
        entry = entry if isinstance(entry, dict) else {}
        is_local = entry.get("resolved", "").startswith("file:") or entry.get("version", "link:").startswith(
            "link:"
        )
        found |= set() if is_local else {(entry.get("name") or entry.get("from") or name, entry["version"])}
        listed(entry, found)
    return found


@pytest.mark.parametrize("kind", ["npm1", "npm2", "npm3", "pnpm"])
def test_the_production_set_is_the_package_managers_own(request, package, draftgate, env, kind):
    needs = {
        "dependencies": {"branch": "1", "leaf": "2", "alias": "npm:real@1", "@scope/peer": "1"},
        "devDependencies": {"tool": "1"},
        "optionalDependencies": {"elsewhere": "1"},
    }
    member = {
        "packages/member/package.json": (
            '{"name": "member", "version": "1.0.0", "dependencies": {"member-only": "1"}}'
        )
    }
    if kind == "pnpm":
        request.getfixturevalue("pnpm")
        repository = package(member | {"pnpm-workspace.yaml": "packages: ['packages/*']"}, **needs)
        manage(repository, "pnpm", "install", "--force")
        trees = json.loads(
            manage(repository, "pnpm", "list", "--recursive", "--prod", "--depth=99", "--json")
        )
    else:
        repository = package(member, workspaces=None if kind == "npm1" else ["packages/*"], **needs)
        manage(repository, "npm", "install", "--package-lock-only", f"--lockfile-version={kind[-1]}")
        trees = [
            json.loads(
                manage(
                    repository, "npm", "ls", "--package-lock-only", "--omit=dev", "--all", "--long", "--json"
                )
            )
        ]
    lock = repository.path / ("pnpm-lock.yaml" if kind == "pnpm" else "package-lock.json")
    run = draftgate(
        "audit",
        "--lock",
        lock,
        env=env | {"PATH": ""},
    )

    ours = {(each["name"], each["version"]) for each in run.report["audit"]["packages"]}
    assert (
        ours
        == set().union(*(listed(tree, set()) for tree in trees))
        > {("real", "1.0.0"), ("leaf", "2.0.0"), ("elsewhere", "1.0.0")}
    )
    assert [(found["version"], found["via"]) for found in run.findings("audit.vulnerable")] == [
        ("1.0.0", ["branch", "leaf"])
    ]


def test_a_lock_of_pnpm_8(draftgate, tmp_path):
    (tmp_path / "copy.yaml").write_text(
        "lockfileVersion: '6.0'\ndependencies:\n  alias: {specifier: 'npm:real@1', version: /real@1.0.0}\n"
        "  forked: {specifier: me/forked, version: forge.invalid/me/forked/abc}\n"
        "devDependencies:\n  tool: {specifier: '1', version: 1.0.0}\npackages:\n"
        "  /real@1.0.0: {dependencies: {'@s/a': 2.0.0(tool@1.0.0)}}\n  /@s/a@2.0.0(tool@1.0.0): {}\n  "
        "/tool@1.0.0: {}\n"
        "  forge.invalid/me/forked/abc: {name: forked, version: 3.0.0}\n"
    )
    packages = draftgate("audit", "--lock", tmp_path / "copy.yaml").report["audit"]["packages"]
    assert [(each["name"], each["version"], each["audited"]) for each in packages] == [
        ("@s/a", "2.0.0", True),
        ("forked", "3.0.0", False),
        ("real", "1.0.0", True),
    ]


def test_a_package_of_a_pnpm_workspace(pnpm, package, check):
    sibling = {
        "name": "sibling",
        "version": "3.0.0",
        "main": "built.js",
        "dependencies": {"leaf": "2"},
        "scripts": {"build": "node -e \"fs.writeFileSync('built.js', '')\""},
    }
    files = {
        f"packages/acme/{name}": content
        for name, content in package_files(dependencies={"sibling": "workspace:^"}).items()
    }
    files |= {
        "packages/acme/index.js": "require('sibling'); exports.greet = () => 'hello'",
        "packages/sibling/package.json": json.dumps(sibling),
    }
    repository = package(
        files | {"pnpm-workspace.yaml": "packages: ['packages/*']", "LICENSE": "MIT"},
        lock="pnpm",
        name="root",
        private=True,
        dependencies={"real": "1"},
    )
    run = check(repository.path / "packages/acme", only="metadata,install,tests,audit,files")
    assert (run.exit_code, run.codes, [each["name"] for each in run.report["audit"]["packages"]]) == (
        0,
        {"install.unpublished-sibling"},
        ["leaf"],
    )
    assert any("sibling, which must be published too" in each for each in run.report["limitations"])


def test_a_given_tarball_is_held_against_our_build(package, check, tmp_path):
    own = json.loads(package_files()["package.json"])
    (tmp_path / "acme-1.2.0.tgz").write_bytes(
        tarball(
            own | {"scripts": {"postinstall": "x"}},
            {"index.js": package_files()["index.js"], "lib/more.js": "x"},
        )
    )
    assert places(check(package(), "--artifacts", tmp_path / "acme-1.2.0.tgz", only="files")) == {
        ("files.modified", "tarball!package.json"),
        ("files.unexplained", "tarball!lib/more.js"),
    }


def test_the_folder_that_semantic_release_publishes_is_the_one_packed(package, check):
    build = """
        const fs = require('fs');
        fs.mkdirSync('pkg');
        fs.writeFileSync('pkg/built.js', 'exports.built = 1;');
        fs.writeFileSync('pkg/package.json', '{"name": "acme", "version": "1.2.0", "main": "built.js"}');
    """
    files = {"build.js": build, ".releaserc": "plugins:\n  - ['@semantic-release/npm', {pkgRoot: ./pkg}]\n"}
    run = check(package(files, scripts={"build": "node build.js"}), only="install,files")

    assert (run.exit_code, {file["where"]: file["origin"] for file in run.report["files"]}) == (
        0,
        {"tarball!built.js": "generated", "tarball!package.json": "metadata"},
    )


def test_a_given_tarball_is_examined_though_the_commit_does_not_build(package, check, tmp_path):
    repository = package(scripts={"build": "exit 1"}, main="absent.js")
    own = json.loads((repository.path / "package.json").read_bytes())
    (tmp_path / "acme-1.2.0.tgz").write_bytes(tarball(own))
    run = check(repository, "--artifacts", tmp_path / "acme-1.2.0.tgz")

    assert (run.status("build"), run.status("install"), run.has_draft) == ("FAIL", "FAIL", False)


@pytest.mark.parametrize(
    ("files", "fields", "why"),
    [
        ({"yarn.lock": ""}, {}, "uses Yarn"),
        ({}, {"packageManager": "bun@1.2.0"}, "uses Bun"),
        ({"pyproject.toml": pyproject()}, {}, "ecosystem ="),
        ({POLICY: "kind = 'package'"}, {"private": True}, "source snapshot only"),
    ],
)
def test_what_is_unclear_or_unsupported_is_said(package, check, files, fields, why):
    run = check(package(files, **fields))
    assert (run.exit_code, why in run.stderr) == (2, True)


def test_a_private_package_is_a_source_release(package, check):
    run = check(package(private=True), only="tests")
    assert (run.exit_code, [each["name"] for each in run.report["artifacts"]]) == (0, ["acme-1.2.0.tar.gz"])


@pytest.mark.parametrize("lock", ["npm", "pnpm"])
def test_overrides_do_not_reach_users(pnpm, package, draftgate, lock):
    overrides = {"overrides": {"leaf": "2"}}
    fields = overrides if lock == "npm" else {"pnpm": overrides}
    run = draftgate("audit", cwd=package(lock=lock, dependencies={"branch": "1"}, **fields).path)
    assert (run.exit_code, places(run)) == (1, {("audit.vulnerable", "package.json!leaf")})


@pytest.mark.parametrize("lock", ["npm", "pnpm"])
def test_a_peer_counts_though_it_is_for_development_too(pnpm, package, draftgate, lock):
    repository = package(
        lock=lock, peerDependencies={"leaf": "1"}, devDependencies={"leaf": "1", "real": "1"}
    )
    run = draftgate("audit", cwd=repository.path)
    assert (run.exit_code, [listed["name"] for listed in run.report["audit"]["packages"]]) == (1, ["leaf"])


@pytest.mark.parametrize("lock", ["npm", None])
def test_the_workspace_beside_a_python_application_is_audited(package, draftgate, lock):
    files = {
        "package.json": '{"workspaces": ["apps/*"]}',
        "apps/web/package.json": '{"name": "web", "dependencies": {"leaf": "1"}}',
        "requirements.txt": "",
    }
    run = draftgate("audit", cwd=package(files, lock=lock).path)
    where = "package-lock.json!leaf" if lock else "apps/web/package.json!leaf"
    assert (run.exit_code, places(run), len(run.findings())) == (1, {("audit.vulnerable", where)}, 1)
