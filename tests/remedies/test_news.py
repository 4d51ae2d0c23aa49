"""Remedies that take news fragments into the changelog, with the tools that do it."""

import json
from pathlib import Path

import pytest

from support import following
from support.following import (
    commands,
)
from support.programs import put_on_path, require
from support.projects import Repository
from support.remedies import NPM, assert_cleared, node, python

TOWNCRIER = "[tool.towncrier]\ndirectory = 'news'\nfilename = 'CHANGELOG.md'"
CHANGESETS = {
    ".changeset/config.json": '{"changelog": "@changesets/cli/changelog", "baseBranch": "main"}',
    ".changeset/red-fox.md": '---\n"acme": minor\n---\nWaves.\n',
}


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        (
            "towncrier",
            python(
                {"news/12.feature.md": "Waves."},
                tables=TOWNCRIER,
            ),
        ),
        ("scriv", python({"changelog.d/20990101_120000_waves.rst": "Added\n-----\n\n- Waves.\n"})),
        ("changeset", node() | CHANGESETS),
    ],
)
def test_unused_fragments(env, tmp_path, check, tool, files):
    put_on_path(env, tool)
    repository = Repository(tmp_path / "acme", env)
    repository.write(files)
    if tool == "changeset":
        following.run(repository, NPM)
    repository.commit(tag="v1.2.0")
    if tool == "changeset":
        # npx finds the package here, and so asks no registry.
        fetched, own = Path(require(tool, "")).parents[1], repository.path / "node_modules"
        for name in ("@changesets/cli", ".bin/changeset"):
            (own / name).parent.mkdir(parents=True)
            (own / name).symlink_to(fetched / name)

    def use_them(repository, remedy):
        commands(repository, remedy)
        repository.git("add", "--all")
        repository.git("commit", "--message", "Write the changelog")
        if "with the new version" in remedy:
            repository.git("tag", f"v{json.loads((repository.path / 'package.json').read_text())['version']}")
        else:
            repository.git("tag", "--force", "v1.2.0")

    runs = []

    def run():
        runs.append(check(repository, only="version,commands"))
        return runs[-1]

    assert_cleared(repository, run, "version.unused-news", use_them)
    assert runs[-1].findings() == []
    assert "Waves." in next(repository.path.glob("CHANGELOG.*")).read_text()
