"""The check `types`, with the real tool and the real compiler."""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from draftgate.programs import attw
from support.programs import require_fetched
from support.registry import tarball, use
from support.servers import serving

GREET = "export declare function greet(): string;\n"
MODULE = "export const greet = () => 'hello';\n"
SCRIPT = "exports.greet = () => 'hello';\n"


@pytest.fixture
def tool():
    return require_fetched("attw/node_modules/typescript").parents[1]


@pytest.fixture(autouse=True)
def own_cache(env, tmp_path):
    env["XDG_CACHE_HOME"] = str(tmp_path / "cache")


@pytest.fixture
def on_path(tool, env):
    env["PATH"] = os.pathsep.join([str(tool / "node_modules/.bin"), env["PATH"]])


@pytest.fixture
def registry(tool, env):
    """Serves the pinned packages from npm's cache of them. A test may put other bytes in for one."""
    locked = json.loads(attw.PIN.read_bytes())["packages"]
    replaced = {}

    def respond(request, _):
        name, _, file = unquote(request.path[1:]).partition("/-/")
        if not (pinned := locked.get(f"node_modules/{name}")):
            return 404, {}
        if not file:
            described = {"name": name, "version": pinned["version"]}
            described["dist"] = {"tarball": f"{address}/{name}/-/any.tgz"}
            versions = {pinned["version"]: described}
            return 200, {"name": name, "versions": versions}, {"Content-Type": "application/json"}
        digest = base64.b64decode(pinned["integrity"].removeprefix("sha512-")).hex()
        stored = Path(tool, "cache/_cacache/content-v2/sha512", digest[:2], digest[2:4], digest[4:])
        return 200, replaced.get(name) or stored.read_bytes()

    with serving(respond) as address:
        use(env, address)
        yield replaced


def previous(tmp_path, files, **fields):
    path = tmp_path / "acme-1.1.0.tgz"
    path.write_bytes(tarball({"name": "acme", "version": "1.1.0"} | fields, files))
    return "--previous", path


def told(run):
    return {
        (found["code"], found["level"], found["message"].split()[1]): found
        for found in run.findings()
        if found["code"].startswith("types.")
    }


def test_each_fault_that_a_user_of_an_offered_mode_meets(registry, package, check, env, tmp_path):
    exports = {
        ".": {"import": "./lib/index.mjs", "require": "./lib/index.cjs"},
        "./esm-types": {"types": "./lib/esm.d.mts", "import": "./lib/esm.mjs", "require": "./lib/index.cjs"},
        "./callable": {"import": {"types": "./lib/callable.d.ts", "default": "./lib/callable.mjs"}},
        "./endings": "./lib/endings.mjs",
        **{f"./{name}": f"./lib/{name}.js" for name in ("lost", "never", "chunked", "names", "healthy")},
        "./esm-only": "./lib/esm.mjs",
        "./style.css": "./lib/style.css",
    }
    files = {
        **{f"lib/{name}.mjs": MODULE for name in ("index", "esm", "endings")},
        **{
            f"lib/{name}": SCRIPT for name in ("index.cjs", "lost.js", "never.js", "chunked.js", "healthy.js")
        },
        **{f"lib/{name}": GREET for name in ("index.d.ts", "esm.d.mts", "names.d.ts")},
        "lib/callable.mjs": "export default function () {}",
        "lib/callable.d.ts": "export default function (): void;",
        "lib/endings.d.mts": "export * from './esm';",
        "lib/chunked.d.ts": "export * from './chunk.js';",
        "lib/names.js": "module.exports = Object.fromEntries([['greet', 1]]);",
        "lib/healthy.d.ts": f"import 'node:fs'; import {{ A }} from 'host'; type B = Buffer; {GREET}",
        "lib/style.css": "",
    }
    peers = {"peerDependencies": {"host": "*"}, "peerDependenciesMeta": {"host": {"optional": True}}}
    earlier = previous(tmp_path, {"lost.d.ts": GREET}, exports={"./lost": "./lost.js"})
    repository = package(files, types="lib/index.d.ts", exports=exports, **peers)
    run = check(repository, *earlier, only="types")

    findings = told(run)
    assert (run.exit_code, set(findings)) == (
        1,
        {
            ("types.unresolved", "error", "acme"),
            ("types.module-kind", "error", "acme/esm-types"),
            ("types.module-kind", "error", "acme/callable"),
            ("types.broken", "error", "acme/endings"),
            ("types.broken", "error", "acme/chunked"),
            ("types.lost", "error", "acme/lost"),
            ("types.unresolved", "warning", "acme/never"),
            ("types.inexact", "warning", "acme/names"),
        },
    )
    assert all(found["witness"] for found in findings.values() if found["level"] == "error")
    assert "healthy" not in run.stdout
    assert list((tmp_path / "cache").glob(f"draftgate/attw-*/node_modules/{attw.NAME}"))
    if shutil.which("sh"):
        command = ["sh", "-c", findings["types.unresolved", "error", "acme"]["witness"]]
        done = subprocess.run(command, env=env | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True)
        assert (done.returncode, "error TS7016" in done.stdout) == (2, True), done.stderr


def test_losing_all_types_fails_with_a_copy_of_the_tool_that_is_installed(on_path, package, check, tmp_path):
    run = check(package(), *previous(tmp_path, {"index.d.ts": GREET}), only="types")
    assert set(told(run)) == {("types.lost", "error", "acme")}


def test_no_types_and_none_before_need_no_tool(package, check, tmp_path):
    run = check(package({"lib/test/a.ts": ""}), *previous(tmp_path, {}), only="types")
    assert (run.status("types"), run.check("types")["commands"]) == ("PASS", [])


def test_a_tool_with_other_bytes_is_not_run_and_that_is_a_limitation(registry, package, check):
    for name in json.loads(attw.PIN.read_bytes())["packages"]:
        registry[name.removeprefix("node_modules/")] = tarball({"name": "other", "version": "1.0.0"})
    run = check(package({"lib/index.d.ts": GREET}), "--previous", "none", only="types")
    [gap] = run.findings("types.incomplete")
    assert "integrity" in gap["detail"]
    assert "development dependency" in gap["remedy"]
    assert (run.status("types"), run.check("types")["required"]) == ("BLOCKED", False)
