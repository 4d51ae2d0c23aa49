"""Remedies that are settings of a workflow."""

from pathlib import Path

from support.following import commands, replacing
from support.remedies import Case, each_of, python

PATH = ".github/workflows/release.yml"
WORKFLOW = f"""
on: release
permissions: {{}}
jobs:
  one:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@{"a" * 40}
        with:
          persist-credentials: false
      - run: twine upload dist/*
  two:
    runs-on: ubuntu-latest
    steps:
      - run: make
"""
# The handover takes its draftgate from the workflows that init wrote before.
ADOPTED = {
    "release/files.txt": "",
    ".github/workflows/draftgate-checks.yml": (
        Path(__file__).parents[1] / "stored/workflows-1/python-github/draftgate-checks.yml"
    ).read_text(),
}


def weakened(code, safe, weak):
    follow = replacing(PATH, weak, r"(?:Set|Use) `([^`]+)`")
    return Case(f"workflows.{code}", python({PATH: WORKFLOW.replace(safe, weak)}), follow)


CASES = {
    "permissions": weakened("permissions", "permissions: {}", "permissions: write-all"),
    "credentials": weakened("credentials", "persist-credentials: false", "fetch-depth: 0"),
    "a trigger": weakened("trigger", "release", "pull_request_target"),
    "a bypass": Case("workflows.bypass", python({PATH: WORKFLOW, **ADOPTED}), commands),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)
