"""Remedies for the metadata."""

import json
import re

from support.following import (
    edit,
    given,
    quoted,
    replacing,
)
from support.remedies import NPM, UV, Case, each_of, needing, node, python

PROVEN = node(publishConfig={"provenance": True})


def in_package_json(pattern):
    def follow(repository, remedy):
        name, value = re.search(pattern, remedy).groups()
        field, key = name.split(".")
        changed = {field: {key: json.loads(value)}}
        edit(repository, "package.json", lambda content: json.dumps(json.loads(content) | changed))

    return follow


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
    "no repository": Case("metadata.repository", PROVEN, in_package_json(r'Set `(\S+)` to (".*?")'), NPM),
    "a private repository": Case(
        "metadata.repository", PROVEN, in_package_json(r"set `(\S+)` to (false)"), NPM
    ),
    "code that is too new": Case(
        "metadata.too-new",
        needing(code="match 1:\n    case 1:\n        pass\n", python=">=3.9"),
        replacing("pyproject.toml", ">=3.9", r"to `(>=.*?)`"),
        UV,
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)
