"""What a Node project releases, and the whole way to a user, with the real package managers."""

import base64
import hashlib
import json
import shlex

import pytest

from support.gitea import USER
from support.projects import Repository, pyproject
from support.registry import package_files
from support.settings import POLICY

pytestmark = pytest.mark.usefixtures("private_registry")


@pytest.mark.xdist_group("gitea")
def test_a_validated_tarball_is_published_by_the_printed_command_and_installs(
    private_registry, package, check, command, gitea, tmp_path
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
    assert not [
        word for word in (private_registry, "_authToken", "REGISTRY_TOKEN") if word in run.everything()
    ]

    printed = shlex.split(command("verify", run.folder).out.partition("To publish by hand: ")[2])
    own = f"{gitea.address}/api/packages/{USER}/npm/"
    (tmp_path / "home/.npmrc").write_text(
        f"registry={own}\n{own[5:]}:_authToken={gitea.token}\naudit=false\nupdate-notifier=false\n"
    )
    user = Repository(tmp_path / "user", repository.env)
    user.run(*printed)
    user.run("npm", "install", "--prefix", ".", "--ignore-scripts", "acme")
    digest = base64.b64encode(
        hashlib.sha512((run.folder / "draft/acme-1.2.0.tgz").read_bytes()).digest()
    ).decode()
    assert (
        json.loads((user.path / "package-lock.json").read_bytes())["packages"]["node_modules/acme"][
            "integrity"
        ]
        == f"sha512-{digest}"
    )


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
