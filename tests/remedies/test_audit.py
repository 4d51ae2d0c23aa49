"""Remedies of the audit."""

from support.following import (
    entry,
    first_choice,
    given,
    replacing,
    requirement,
    settings,
)
from support.remedies import NPM, PNPM, UV, Case, each_of, needing, node
from support.settings import table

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
