"""Remedies of the errors that end a run before it has findings."""

import re

import pytest

from support.following import (
    put,
)
from support.projects import Repository
from support.remedies import node, python
from support.settings import POLICY


@pytest.mark.parametrize(
    "files",
    [
        python() | node(),
        node(private=True) | {POLICY: "kind = 'package'"},
        {"README.md": "# acme\n", POLICY: "kind = 'package'"},
    ],
    ids=["two packages", "a private package", "no package"],
)
def test_a_setting_that_says_what_is_released(check, env, tmp_path, files):
    repository = Repository(tmp_path / "acme", env)
    repository.commit(files)
    refused = check(repository, only="build")
    assert refused.exit_code == 2
    key, value = re.search(r'`(\w+) = "(\w+)"`', refused.stderr).groups()
    put(repository, POLICY, key, value)
    repository.commit()
    assert check(repository, only="build").exit_code == 0
