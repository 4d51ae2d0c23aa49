"""compatibility: one tarball against the one before it."""

import subprocess

import pytest

from support.programs import require
from support.projects import Repository
from support.registry import package_files, tarball

COMMAND = "#!/usr/bin/env node\n"
OLD = {
    "index.js": """
        exports.greet = exports.wave = exports._inner = exports.make = () => 0;
        exports.Client = class { close() {} secret() {} bound() {} };
    """,
    "index.d.ts": "export class Client {\n  close(): void;\n  private secret;\n  bound(): void;\n}\n",
    "lib/util.js": "exports.cut = 1;\n",
    "lib/chunk-1.js": "",
    "lib/cli.js": COMMAND,
}
NEW = {
    "index.js": "exports.greet = () => 0; exports.make = {}; exports.Client = class { bound = () => 0; };",
    "lib/util.mjs": "export const cut = 1;\n",
}


def test_a_patch_that_breaks_in_many_ways(check, env, tmp_path):
    require("npm", "Install Node.")
    (tmp_path / "home/.npmrc").write_text("offline=true\naudit=false\nupdate-notifier=false\n")
    kept = {".": "./index.js", "./lib/*": "./lib/*"}
    exports = kept | {"./util": "./lib/util.js", "./old": "./index.js", "./package.json": "./package.json"}
    fields = {"name": "acme", "version": "1.2.0", "exports": exports, "bin": "lib/cli.js"}
    (tmp_path / "acme-1.2.0.tgz").write_bytes(tarball(fields, OLD))
    repository = Repository(tmp_path / "acme", env)
    repository.commit(package_files(version="1.2.1", exports=kept | {"./util": "./lib/util.mjs"}) | NEW)
    run = check(repository, "--previous", tmp_path / "acme-1.2.0.tgz", only="compatibility,changes")
    errors = {found["where"]: found for found in run.findings() if found["level"] == "error"}

    assert {
        where: found["message"].removeprefix(f"Since 1.2.0, {where} ") for where, found in errors.items()
    } == {
        "acme#wave": "is gone.",
        "acme#make": "is no longer a function.",
        "acme#Client.close": "is gone.",
        "acme/old": "can no longer be loaded by `import` or `require`.",
        "acme/util": "can no longer be loaded by `require`.",
        "acme/util#default": "is gone for `import`.",
        "acme/package.json": "cannot be found.",
        "the command acme": "is gone.",
    }
    assert [line.split()[0] for line in run.findings("compatibility.unoffered")[0]["detail"].split("\n")] == [
        "acme#Client.secret",
        *(f"acme/lib/{name}.js" for name in ("chunk-1", "cli", "util")),
    ]
    assert not run.codes & {"changes.public-name", "changes.entry-point"}
    done = subprocess.run(
        ["sh", "-c", errors["acme/util"]["witness"]], env=env, capture_output=True, text=True
    )
    assert (done.returncode, "ERR_REQUIRE_ESM" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("version", "code"), [("1.2.1", "compatibility.changed"), ("2.0.0", "changes.public-name")]
)
def test_a_new_module_system_is_told_once(check, env, tmp_path, version, code):
    require("npm", "Install Node.")
    (tmp_path / "home/.npmrc").write_text("offline=true\naudit=false\nupdate-notifier=false\n")
    before = tarball(
        {"name": "acme", "version": "1.2.0", "exports": "./index.js"}, {"index.js": "exports.greet = 1;"}
    )
    (tmp_path / "acme-1.2.0.tgz").write_bytes(before)
    repository = Repository(tmp_path / "acme", env)
    files = package_files(version=version, type="module", exports={"import": "./index.js"})
    repository.commit(files | {"index.js": "export const greet = 1; export default { greet };"})
    run = check(repository, "--previous", tmp_path / "acme-1.2.0.tgz", only="compatibility,changes")
    assert run.codes - {"build.no-lock"} == {code}
