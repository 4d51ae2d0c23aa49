"""Each error of an npm package's plain install has a witness, which fails and runs no command."""

import subprocess
import sys

import pytest

from support.projects import Repository
from support.registry import tarball

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="A witness is for a POSIX shell.")
NODE = "#!/usr/bin/env node\n"


def test_every_error_is_shown_without_running_a_command(package, check, env, tmp_path):
    ran = tmp_path / "ran"
    mark = f"process.getBuiltinModule?.('fs').writeFileSync('{ran}', '');\n"
    shown = {
        "crlf.js": ("#!/usr/bin/env node\r\n" + mark, "No such file"),
        "bare.js": (mark, "0"),
        "undeclared.js": (f"{NODE}{mark}require('./needs.js')", "Cannot find module 'absent'"),
        "unlinked.mjs": (f"{NODE}import {{ absent }} from 'node:os';\n{mark}", "does not provide an export"),
        "syntax.js": (f"{NODE}{mark}require('./bad.js')", "SyntaxError"),
        "scope.mjs": (f"{NODE}{mark}console.log(__dirname)", "__dirname is not defined"),
        "data.js": (f"{NODE}{mark}require('fs').readFileSync(__dirname + '/a.txt')", "ENOENT"),
    }
    files = {f"lib/{name}": content for name, (content, _) in shown.items()}
    files |= {
        "lib/split.js": "#!/usr/bin/env -S node --no-warnings\r\n",
        "lib/parse.js": f"{NODE}JSON.parse('')",
    }
    commands = {name[4:].partition(".")[0]: name for name in files}
    files |= {"lib/needs.js": "require('absent')", "lib/bad.js": "let let;", "lib/ends.js": "process.exit(0)"}
    exports = {"./gone": "./lib/gone.mjs", "./ends": {"require": "./lib/ends.js"}, "./all/*": "./dist/*.js"}
    run = check(package(files, bin=commands, exports=exports), only="install")

    expected = {f"lib/{name}": said for name, (_, said) in shown.items()}
    expected |= {"lib/gone.mjs": "ERR_MODULE_NOT_FOUND", "lib/ends.js": "", "dist/*.js": "0"}
    findings = {found["where"].partition("!")[2]: found for found in run.findings() if "!" in found["where"]}
    assert (findings.pop("lib/parse.js")["level"], findings.keys()) == ("warning", expected.keys())
    ran.unlink(missing_ok=True)
    # Most start with the same install, so it is made once.
    user = Repository(tmp_path / "user", env).path
    for name, found in findings.items():
        command = found["witness"].replace('"$(mktemp -d)"', str(user))
        if (user / "node_modules").exists():
            command = command.replace("npm install", "true")
        done = subprocess.run(["sh", "-c", command], env=env, capture_output=True, text=True)
        assert (found["level"], done.returncode > 0) == ("error", True), found
        assert expected[name] in done.stdout + done.stderr, done
    assert not ran.exists()


def test_what_healthy_packages_do_is_no_error(package, check, tmp_path):
    files = {
        "lib/types/index.d.ts": "export * from './source.js';",
        "lib/types/source.ts": "export {};",
        "lib/deno.js": "Deno.cwd()",
        "lib/adapter.js": "require('host')",
    }
    exports = {".": {"types": "./lib/types/index.d.ts", "default": "./index.js"}, "./": "./"}
    exports |= {"./deno": "./lib/deno.js", "./adapter": "./lib/adapter.js"}
    fields = {"types": "index.d.ts", "typesVersions": {"*": {"*": ["lib/types/*"]}}, "exports": exports}
    (earlier := tmp_path / "acme-1.1.0.tgz").write_bytes(tarball({"name": "acme", "version": "1.1.0"}, files))
    run = check(package(files, **fields), "--previous", earlier, only="install")
    assert (run.exit_code, run.codes) == (0, {"build.no-lock", "install.undeclared-import"})


def test_a_leftover_main_beside_commands_is_a_warning(package, check):
    run = check(
        package({"index.js": None, "lib/cli.js": NODE}, main="index.js", bin="lib/cli.js"), only="install"
    )
    assert (run.exit_code, len(run.findings("install.entry-point"))) == (0, 1)


@pytest.mark.parametrize(
    ("main", "before", "level"),
    [("index.js", None, "warning"), ("gone.js", "gone.js", "warning"), ("gone.js", "index.js", "error")],
    ids=["its source is the command's", "absent before too", "users could import it"],
)
def test_a_main_that_is_absent_beside_a_built_command(package, check, tmp_path, main, before, level):
    files = {"index.js": None, "src/index.ts": "", "lib/index.js": NODE}
    repository = package(files, main=main, bin="lib/index.js", scripts={"build": "node -v"})
    (earlier := tmp_path / "acme-1.1.0.tgz").write_bytes(
        tarball({"name": "acme", "version": "1.1.0", "main": before})
    )
    run = check(repository, "--previous", earlier if before else "none", only="install")
    assert [found["level"] for found in run.findings("install.entry-point")] == [level]
