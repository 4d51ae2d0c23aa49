"""Remedies for the metadata."""

from support.following import (
    given,
    quoted,
    replacing,
)
from support.remedies import NPM, Case, each_of, node, python

CASES = {
    "a skipped script": Case(
        "metadata.skipped-script",
        node(scripts={"prepublishOnly": "node --check index.js"}),
        given("commands", quoted(r'Add "(.*)" to')),
        NPM,
    ),
    "a classifier": Case(
        "metadata.classifier",
        python(project='classifiers = ["Natural Language :: Ukranian"]'),
        replacing("pyproject.toml", "Natural Language :: Ukranian", r"Use `([^`]+)`"),
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)
