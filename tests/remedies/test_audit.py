"""Remedies of the audit."""

import re

from support.following import (
    entry,
    first_choice,
    given,
    quoted,
    replacing,
    requirement,
    run,
    settings,
)
from support.remedies import NPM, PNPM, UV, Case, each_of, needing, node
from support.settings import POLICY, table

PYLOCK = 'lock-version = "1.0"\ncreated-by = "uv"\npackages = []\n'
CASES = {
    "a vulnerable lock": Case("audit.vulnerable", needing("leaf"), first_choice, f"{UV} -P leaf==1.0"),
    "the audit of what users get": Case("audit.vulnerable", needing("leaf"), settings, f"{UV} -P leaf==1.0"),
    "a bound that holds the fix back": Case("audit.vulnerable", needing("leaf<2"), requirement, UV),
    "an accepted vulnerability": Case("audit.vulnerable", needing("branch"), entry, said="Require `branch`"),
    "npm's bound": Case("audit.vulnerable", node(dependencies={"leaf": "^1"}), requirement, NPM),
    "npm's lock": Case(
        "audit.vulnerable",
        node(dependencies={"leaf": "1.0.0"}),
        first_choice,
        NPM,
        node(dependencies={"leaf": ">=1"}),
    ),
    "pnpm's lock": Case(
        "audit.vulnerable",
        node(dependencies={"leaf": "1.0.0"}),
        first_choice,
        PNPM,
        node(dependencies={"leaf": ">=1"}),
    ),
    "a private package": Case(
        "audit.unauditable",
        node(dependencies={"near": "file:near"}) | {"near/package.json": '{"version": "1.0.0"}'},
        given("private", ["near"]),
        NPM,
    ),
    "a low bound": Case("audit.lower-bound", needing("leaf>=1.0"), requirement, UV),
    "several locks": Case("audit.incomplete", needing(), settings, UV, {"pylock.toml": PYLOCK}),
    "a source that is not there": Case(
        "audit.incomplete",
        needing(tables=table("audit", source="gone.txt")),
        replacing("pyproject.toml", 'source = "gone.txt"', r"set `(.*)`"),
    ),
    "a source that is a folder": Case(
        "audit.incomplete",
        {POLICY: 'audit.source = "lists"\n', "lists/requirements.txt": "helper==1.0\n"},
        replacing(POLICY, "lists", r"Name its files: (\S+)\.$"),
    ),
    "a source in another language": Case(
        "audit.incomplete",
        {POLICY: 'audit.source = ["go.mod"]\n', "go.mod": "module acme\n"},
        given("source", []),
    ),
    "one of npm's locks": Case(
        "audit.incomplete",
        node(dependencies={"leaf": "^2"}),
        given("source", quoted(r'such as "(.+)"')),
        PNPM,
        {"package-lock.json": '{"lockfileVersion": 3, "packages": {}}'},
    ),
    "extras that cannot be resolved": Case(
        "audit.incomplete",
        needing(tables='[project.optional-dependencies]\nfast = ["helper"]\ngpu = ["absent"]'),
        given("extras", ["fast"]),
    ),
    "dependencies that nothing reads": Case(
        "audit.unauditable",
        {"go.mod": "module acme\n\nrequire example.invalid/a v1.0.0\n"},
        entry,
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)


def test_pinning_everything(follow, env):
    """The gate has no index to complete the file from, and the maintainer has one."""
    wheels = env.pop("UV_FIND_LINKS")
    del env["PIP_FIND_LINKS"]

    def compile_it(repository, remedy):
        command = re.search(r"with `(.+?)`", remedy)[1]
        run(repository, f"{command} requirements.txt --find-links {wheels} --output-file requirements.txt")

    follow(Case("audit.unauditable", {"requirements.txt": "twig==1.0\n"}, compile_it, said="Pin everything"))
