"""Remedies that are git commands."""

from support.following import (
    commands,
)
from support.projects import Repository
from support.remedies import assert_cleared


def test_a_shallow_clone(project, check, env, tmp_path):
    origin = project(folder="origin")
    origin.commit()
    clone = Repository(tmp_path / "acme", env)
    clone.git("remote", "add", "origin", origin.path.as_uri())
    clone.git("pull", "--quiet", "--depth=1", "origin", "main")
    assert_cleared(clone, lambda: check(clone, only="history"), "history.truncated", commands)
