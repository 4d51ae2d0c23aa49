"""Remedies that are a command of the tool that wrote the lock."""

from support.following import (
    commands,
    given,
    quoted,
)
from support.remedies import NPM, UV, Case, each_of, needing, node, python

CASES = {
    "npm's several locks": Case(
        "commands.incomplete",
        node() | {"yarn.lock": ""},
        given("source", quoted(r'such as "(.*)"')),
        NPM,
        checks="build,audit",
    ),
    "a stale lock": Case("commands.stale-lock", needing(), commands, UV, needing("helper"), checks="audit"),
    "a lock with the old version": Case("commands.stale-lock", python(version="1.1"), commands, UV, python()),
    "pnpm's stale lock": Case(
        "build.stale-lock", node(), commands, "pnpm install", node(dependencies={"real": "1"})
    ),
    "no lock": Case("build.no-lock", node() | {".npmrc": "package-lock=false\n"}, commands),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)
