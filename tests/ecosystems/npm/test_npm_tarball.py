"""What a tarball must and must not hold, whether it is built here or given."""

import json

import pytest

from support.registry import package_files, places, tarball

pytestmark = pytest.mark.usefixtures("private_registry")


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


def test_a_given_tarball_is_examined_though_the_commit_does_not_build(package, check, tmp_path):
    repository = package(scripts={"build": "exit 1"}, main="absent.js")
    own = json.loads((repository.path / "package.json").read_bytes())
    (tmp_path / "acme-1.2.0.tgz").write_bytes(tarball(own))
    run = check(repository, "--artifacts", tmp_path / "acme-1.2.0.tgz")

    assert (run.status("build"), run.status("install"), run.has_draft) == ("FAIL", "FAIL", False)
