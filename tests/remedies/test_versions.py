"""Remedies for the version, and for news that a release has left."""

from support.following import (
    settings,
)
from support.remedies import NPM, UV, Case, each_of, node, python

CASES = {
    "a placeholder": Case("version.mismatch", python(version="0.0.0"), settings, UV, checks="files"),
    "npm's placeholder": Case("version.mismatch", node(version="0.0.0-dev"), settings, NPM, checks="files"),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)
