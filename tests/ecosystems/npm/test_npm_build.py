"""Installing a Node project's dependencies, and packing it."""

import pytest

from support.registry import package_files

pytestmark = pytest.mark.usefixtures("private_registry")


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


@pytest.mark.parametrize("folder", ["node_modules", "member/node_modules"])
def test_a_committed_link_does_not_lead_the_install_out_of_the_clone(package, check, tmp_path, folder):
    """`npm ci` begins by emptying those folders."""
    kept = tmp_path / "elsewhere/kept.js"
    kept.parent.mkdir()
    kept.touch()
    files = {"member/package.json": '{"name": "member", "version": "1.0.0"}'}
    fields = {
        "scripts": {"build": "node -e 0", "test": "node --test"},
        "workspaces": ["member"],
        "devDependencies": {"real": "1"},
    }
    repository = package(files, lock="npm", **fields)
    (repository.path / folder).symlink_to(kept.parent)
    repository.commit()

    run = check(repository, only="build,tests,files")

    assert (run.exit_code, list(kept.parent.iterdir())) == (0, [kept]), run
