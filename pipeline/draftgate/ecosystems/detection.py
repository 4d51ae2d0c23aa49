"""Which ecosystem a project belongs to."""

import functools
import posixpath
from collections.abc import Callable

from draftgate import text
from draftgate.ecosystems.protocol import Ecosystem
from draftgate.ecosystems.python import locks
from draftgate.ecosystems.python.adapter import MANIFESTS, REQUIREMENTS, Python
from draftgate.ecosystems.python.manifest import Manifest
from draftgate.errors import UsageError
from draftgate.policy.settings import Settings
from draftgate.source.repository import Repository
from draftgate.tools.index import IndexSettings


def declared_name(read: Callable[[str], bytes | None]) -> str | None:
    return Manifest.of_commit(read).name


def ecosystem_of_lock(settings: Settings, index: IndexSettings) -> Ecosystem:
    return Python(settings, index)


def ecosystem_of(
    repository: Repository,
    commit: str,
    settings: Settings,
    index: IndexSettings,
    *,
    lock_will_do: bool = False,
) -> Ecosystem:
    has_lock = settings.audit.source or {*locks.TOOLS, REQUIREMENTS} & set(repository.names(commit))
    if Manifest.of_commit(functools.partial(repository.read, commit)).declares_a_package or (
        lock_will_do and has_lock
    ):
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
