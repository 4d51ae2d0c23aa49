"""npm and pnpm workspaces, plain folders, and npm packages beside Python ones."""

import json
import re
import subprocess
import tarfile

import pytest

from support import registry
from support.advisories import record, write_records
from support.programs import put_on_path, require
from support.workspaces import npm_app, npm_package, npm_root, python_package

APP, CORE = "packages/app", "packages/core"
LAYOUTS = {
    "npm": npm_root(workspaces=["packages/*"]) | npm_app(),
    "pnpm": npm_root() | npm_app("workspace:^") | {"pnpm-workspace.yaml": "packages: ['packages/*']"},
    "plain": npm_root() | npm_app(),
}


@pytest.fixture(autouse=True)
def published(env, tmp_path):
    """The registry has a later `core` that is broken, which no check may take."""
    require("npm", "Install Node.")
    write_records(tmp_path / "advisories", record("TEST-2", "leaf", ecosystem="npm"))
    env["DRAFTGATE_ADVISORIES"] = str(tmp_path / "advisories")
    broken = ({"name": "@acme/core", "version": "1.9.0"}, {"index.js": "throw new Error('released')"})
    with registry.running(None, [broken]) as address:
        (tmp_path / "home/.npmrc").write_text(f"registry={address}/\naudit=false\nupdate-notifier=false\n")
        yield


@pytest.mark.parametrize("layout", LAYOUTS)
def test_both_are_drafted_with_the_dependency_first(workspace, check, env, layout):
    repository = workspace(LAYOUTS[layout] | npm_package("core", dependencies={"real": "^1"}), tag=None)
    if layout != "plain":
        put_on_path(env, layout)
        subprocess.run(
            [layout, "install", "--lockfile-only" if layout == "pnpm" else "--package-lock-only"],
            cwd=repository.path,
            env=env,
            check=True,
        )
    repository.commit(tag="v1.2.0")
    run = check(repository)
    assert run.has_draft, run
    assert [each["name"] for each in run.report["artifacts"]] == ["acme-core-1.2.0.tgz", "acme-app-1.2.0.tgz"]
    bill = json.loads((run.folder / "draft" / run.report["packages"][1]["sbom"]).read_bytes())
    assert {each["purl"] for each in bill["components"]} == {
        "pkg:npm/%40acme/core@1.2.0",
        "pkg:npm/real@1.0.0",
    }


@pytest.mark.parametrize("layout", ["npm", "plain"])
def test_the_tests_get_the_sibling_as_it_is_packed(workspace, check, layout):
    core = npm_package("core", code="exports.greet = () => require('./words');\n")
    run = check(
        workspace(LAYOUTS[layout] | core | {f"{CORE}/words.js": "module.exports = 'hello';\n"}), only="tests"
    )
    assert (run.status(f"tests@{CORE}"), run.status(f"tests@{APP}")) == ("PASS", "FAIL"), run


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (npm_package("core", private=True), "packages.private-sibling"),
        (
            npm_package("core") | npm_package("app", optionalDependencies={"@acme/core": "^3"}),
            "packages.unmet-sibling",
        ),
    ],
)
def test_a_requirement_that_users_cannot_meet(workspace, check, files, code):
    run = check(workspace(LAYOUTS["npm"] | files), only="build,packages")
    assert (code in run.codes, run.exit_code) == (True, 1), run


def test_a_python_package_beside_an_npm_one_even_in_one_folder(workspace, check, command):
    files = npm_root(["js", "both"]) | npm_package("js", folder="js/")
    files |= python_package("both", folder="both/") | npm_package("both", folder="both/")
    run = check(workspace(files))
    assert run.has_draft, run
    units = {each["unit"]: each["ecosystem"] for each in run.report["packages"]}
    assert units == {"both": "python", "both/package.json": "npm", "js": "npm"}
    said = command("verify", run.folder).out
    assert (said.count("twine upload"), said.count("npm publish")) == (1, 2)


def with_settings(files, settings):
    return files | {"release/policy.toml": f"{settings}\n{files['release/policy.toml']}"}


def packed(run, name):
    """Returns the package.json of that package's tarball, and the names of its files."""
    with tarfile.open(next(run.folder.rglob(f"acme-{name}-*.tgz"))) as tar:
        return json.load(tar.extractfile("package/package.json")), tar.getnames()


def test_pnpm_with_a_catalog_a_peer_a_circle_and_the_tags_version(workspace, check, env):
    put_on_path(env, "pnpm")
    files = with_settings(npm_root(), 'version_from = "tag"')
    files["pnpm-workspace.yaml"] = "packages: ['packages/*']\ncatalog: {real: ^1.0.0}\n"
    files |= npm_package(
        "core",
        version="0.0.0",
        dependencies={"real": "catalog:"},
        devDependencies={"@acme/app": "workspace:*"},
    )
    files |= npm_package(
        "app",
        version="0.0.0",
        code="exports.greet = require('@acme/core').greet;\n",
        peerDependencies={"@acme/core": "workspace:^"},
        devDependencies={"@acme/core": "workspace:*"},
    )
    repository = workspace(files, tag=None)
    subprocess.run(["pnpm", "install", "--lockfile-only"], cwd=repository.path, env=env, check=True)
    repository.commit(tag="v1.2.0")
    run = check(repository, only="packages,install,tests,audit")
    assert run.exit_code == 0, run
    assert [each["unit"] for each in run.report["packages"]] == [CORE, APP]
    assert packed(run, "app")[0]["peerDependencies"] == {"@acme/core": "^1.2.0"}
    assert packed(run, "core")[0]["dependencies"] == {"real": "^1.0.0"}


def test_a_package_that_only_the_root_builds(workspace, check):
    build = "node -e \"fs.copyFileSync('packages/core/source.js', 'packages/core/index.js')\""
    files = npm_root(workspaces=["packages/*"], scripts={"build": build}) | npm_app()
    files |= npm_package("core", main="index.js")
    files[f"{CORE}/source.js"] = files.pop(f"{CORE}/index.js")
    run = check(workspace(files), only=f"files@{CORE},tests@{APP}")
    assert run.exit_code == 0, run


def test_tests_that_only_the_root_starts(workspace, check):
    files = npm_root(workspaces=["packages/*"], scripts={"test": "node run.js"})
    files["run.js"] = "require(`./${process.argv[2]}/it.test.js`);\n"
    repository = workspace(files | npm_app(scripts={}) | npm_package("core"), tag=None)
    (found,) = check(repository, only=f"tests@{APP}").findings("tests.incomplete")
    path, setting = re.search(r"under \[tests\] in (\S+)\. .*?`(command = .*?)`", found["remedy"]).groups()
    repository.commit({path: f"[tests]\n{setting}\n"})
    run = check(repository, only=f"tests@{APP}")
    assert run.status(f"tests@{APP}") == "PASS", run


def test_publish_config_names_the_folder_that_is_packed(workspace, check):
    build = "node -e \"fs.cpSync('source', 'dist', {recursive: true})\""
    core = npm_package("core", publishConfig={"directory": "dist"}, scripts={"build": build})
    core |= npm_package("core", folder=f"{CORE}/source/", description="Built.")
    files = npm_root(workspaces=["packages/*"]) | npm_app() | core | {".changeset/config.json": "{}"}
    run = check(workspace(files), only="packages")
    assert packed(run, "core")[0].get("description") == "Built.", run


@pytest.mark.parametrize("layout", ["npm", "plain"])
def test_a_requirement_on_a_version_that_never_was_is_named(workspace, check, layout):
    run = check(workspace(LAYOUTS[layout] | npm_app("^3.0.0") | npm_package("core")), only=f"build@{APP}")
    found = run.findings("build.failed")[0]
    assert found["where"] == f"{APP}/package.json", run
    assert "@acme/core@^3.0.0, but this repository has 1.2.0" in found["message"]
