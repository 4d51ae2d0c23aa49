"""Which ecosystem a project belongs to."""

import posixpath

from draftgate import text
from draftgate.ecosystems.protocol import Ecosystem
from draftgate.ecosystems.python.adapter import MANIFESTS, Python
from draftgate.errors import UsageError
from draftgate.policy.settings import Settings
from draftgate.source.repository import Repository
from draftgate.tools.index import IndexSettings


def ecosystem_of(repository: Repository, commit: str, settings: Settings, index: IndexSettings) -> Ecosystem:
    if set(repository.names(commit)) & set(MANIFESTS):
        return Python(settings, index)
    paths = repository.git.records("ls-tree", "-r", "-z", "--name-only", commit)
    others = sorted(
        {posixpath.dirname(path) or "." for path in paths if posixpath.basename(path) in MANIFESTS}
    )
    raise UsageError(
        f"Commit {commit:.12} has no pyproject.toml or setup.py in {repository.prefix or 'its top folder'}.",
        f"Name the project's folder with --project: {text.some(others)}."
        if others
        else "Commit one, so that there is something to build.",
    )
