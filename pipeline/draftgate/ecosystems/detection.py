"""Which ecosystem a project belongs to."""

import posixpath

from draftgate import text
from draftgate.ecosystems.protocol import Ecosystem
from draftgate.ecosystems.python.adapter import MANIFESTS, Python
from draftgate.ecosystems.python.manifest import table
from draftgate.errors import UsageError
from draftgate.policy.reading import parse_toml
from draftgate.policy.settings import Settings
from draftgate.source.repository import Repository
from draftgate.tools.index import IndexSettings


def declares_a_package(repository: Repository, commit: str) -> bool:
    """A pyproject.toml may hold nothing but the settings of tools."""
    names = repository.names(commit)
    pyproject = parse_toml(repository.read(commit, "pyproject.toml") or b"", "pyproject.toml")
    is_configured = "pyproject.toml" in names and b"[metadata]" in (
        repository.read(commit, "setup.cfg") or b""
    )
    return (
        "setup.py" in names
        or is_configured
        or bool({"project", "build-system"} & pyproject.keys() or table(pyproject, "tool", "poetry"))
    )


def ecosystem_of(repository: Repository, commit: str, settings: Settings, index: IndexSettings) -> Ecosystem:
    if declares_a_package(repository, commit):
        return Python(settings, index)
    paths = repository.git.records("ls-tree", "-r", "-z", "--name-only", commit)
    others = sorted(
        {posixpath.dirname(path) or "." for path in paths if posixpath.basename(path) in MANIFESTS}
        - {repository.folder}
    )
    raise UsageError(
        f"Commit {commit:.12} has no package to build in {repository.prefix or 'its top folder'}.",
        f"Name the project's folder with --project: {text.some(others)}."
        if others
        else "Commit a pyproject.toml with a [project] table, or a setup.py.",
    )
