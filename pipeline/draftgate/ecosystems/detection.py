"""Which ecosystem a project belongs to."""

import functools
import posixpath
from collections.abc import Callable

from draftgate import text
from draftgate.ecosystems.protocol import Ecosystem
from draftgate.ecosystems.python.adapter import MANIFESTS, Python
from draftgate.ecosystems.python.manifest import Manifest
from draftgate.ecosystems.source_release import SourceRelease
from draftgate.errors import UsageError
from draftgate.policy.settings import Settings
from draftgate.source.repository import Repository
from draftgate.tools.index import IndexSettings


def declared_name(read: Callable[[str], bytes | None]) -> str | None:
    return Manifest.of_commit(read).name


def ecosystem_of_lock(settings: Settings, index: IndexSettings) -> Ecosystem:
    return Python(settings, index)


def ecosystem_of(repository: Repository, commit: str, settings: Settings, index: IndexSettings) -> Ecosystem:
    inner = Python(settings, index)
    has_package = Manifest.of_commit(functools.partial(repository.read, commit)).builds_a_package
    if has_package and settings.kind != "source":
        return inner
    paths = repository.git.records(
        "ls-tree", "-r", "-z", "--name-only", commit, "--", f":(literal)./{repository.prefix}"
    )
    others = sorted(
        {posixpath.dirname(path) or "." for path in paths if posixpath.basename(path) in MANIFESTS}
        - {repository.folder}
    )
    if settings.kind != "package":
        return SourceRelease(inner, settings, repository.label, [] if settings.kind else others)
    raise UsageError(
        f"Commit {commit:.12} has no package to build in {repository.prefix or 'its top folder'}.",
        f"Name the project's folder with --project: {text.some(others)}."
        if others
        else 'Commit a pyproject.toml with a [project] table, or set `kind = "source"`.',
    )
