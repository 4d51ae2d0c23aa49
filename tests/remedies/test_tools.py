"""Remedies that give a command the packages that it needs."""

from support import following
from support.following import (
    given,
)
from support.remedies import NPM, PNPM, Case, each_of, node, python
from support.settings import POLICY, table

USE = "python -c 'import helper'"
HELPER, LINTER = given("tools", ["helper"]), given("tools", ["linter"])
DOCS = {"site/index.html": "<p>Hello</p>"}


SCRIPTED = node(scripts={"build": "node build.js"}, devDependencies={"scripted": "1"}) | {
    "build.js": "require('fs').statSync('node_modules/scripted/ran')"
}


def develop_with_it(repository, remedy):
    assert "`devDependencies`" in remedy
    following.run(repository, "npm install --save-dev linter")


CASES = {
    "a program for a command": Case("commands.incomplete", python({POLICY: "commands = ['linter']"}), LINTER),
    "a program for npm's command": Case(
        "commands.incomplete", node() | {POLICY: "commands = ['linter']"}, develop_with_it, NPM
    ),
    "a program to prepare with": Case("build.incomplete", python({POLICY: "prepare = ['linter']"}), LINTER),
    "a package to prepare with": Case("build.prepare", python({POLICY: f'prepare = ["{USE}"]'}), HELPER),
    "development tools that cannot be had": Case(
        "commands.incomplete",
        python({POLICY: f'commands = ["{USE}"]'}, tables='[dependency-groups]\ndev = ["absent", "helper"]'),
        HELPER,
    ),
    "a package for the docs": Case(
        "docs.build", python(DOCS | {POLICY: f'[docs]\nhtml = "site"\nbuild = ["{USE}"]'}), HELPER
    ),
    "a site that nothing writes": Case(
        "docs.incomplete",
        python(
            {"make_site.py": "import shutil\n\nshutil.copytree('pages', 'site')\n", "pages/index.html": "Hi"},
            tables=table("docs", html="site"),
        ),
        given("build", ["python make_site.py"]),
    ),
    "a program for a lane": Case(
        "lane:lint.incomplete",
        python({POLICY: "[lanes.lint]\ncommand = 'linter'\ndependencies = []"}),
        given("dependencies", ["linter"]),
    ),
    "a dependency's install script": Case(
        "build.failed",
        SCRIPTED,
        given("scripts", ["scripted"]),
        NPM,
    ),
    "the same with pnpm": Case(
        "build.failed",
        SCRIPTED,
        given("scripts", ["scripted"]),
        PNPM,
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)
