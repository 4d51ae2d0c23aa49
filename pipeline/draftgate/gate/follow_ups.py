"""What else a remedy takes in this project, so that following it leads to no other finding."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from draftgate import codes
from draftgate.errors import Blocked, UsageError
from draftgate.model import Finding
from draftgate.policy.loading import POLICY_FILE
from draftgate.source.repository import Repository


class FollowUps:
    """It reads the working tree, which is where a remedy will be followed."""

    def __init__(self, repository: Repository, root: Repository | None = None) -> None:
        """For one of several packages, `root` is the project that names them."""
        self._repository, self._root = repository, root or repository
        self._project = repository.git.folder / repository.prefix

    def of(self, found: Finding) -> Iterator[str]:
        rule = codes.rule_of(found.code)
        if self._root.prefix and "`draftgate " in found.remedy:
            yield f"Run draftgate in {self._root.folder}."
        is_below = self._repository.prefix != self._root.prefix
        names_a_setting = "[tool.draftgate" in found.remedy or POLICY_FILE in found.remedy
        if is_below and names_a_setting:
            yield f"This package's own settings are in {self._repository.folder}."
        # Some codes have one remedy that names a requirement, and others that do not.
        if ((rule and rule.touches_the_lock) or "Require `" in found.remedy) and self._locking:
            yield f"After a change to the requirements, run {self._locking}, and commit the lock."
        # The exceptions and the file list of several packages are the root's.
        if (POLICY_FILE if is_below else "release/") in found.remedy and not (
            self._project / "release"
        ).exists():
            yield from self._protection

    @cached_property
    def _locking(self) -> str:
        with contextlib.suppress(Blocked, UsageError):
            return " and ".join(_lock_commands(self._project, self._repository.git.folder))
        return ""

    @cached_property
    def _protection(self) -> list[str]:
        with contextlib.suppress(OSError, UsageError):
            return list(_protection(self._project))
        return []


def _lock_commands(project: Path, root: Path) -> Iterator[str]:
    # Only now, since a scan has no other use for the ecosystems.
    from draftgate.ecosystems.npm import locks as npm_locks
    from draftgate.ecosystems.npm.manifest import Workspace
    from draftgate.ecosystems.python import locks
    from draftgate.ecosystems.python.manifest import ProjectManifest

    if found := locks.find(project, root):
        yield from (locks.tool_of(path).refresh for path in found)
    elif not ProjectManifest(project).declares_a_package and (
        lock := npm_locks.find(Workspace(project, root).root)
    ):
        yield npm_locks.refresh("pnpm" if lock.name == npm_locks.PNPM else "npm")


def _protection(project: Path) -> Iterator[str]:
    from draftgate.ecosystems.python import discovery
    from draftgate.ecosystems.python.manifest import ProjectManifest

    if lines := discovery.protection(ProjectManifest(project)):
        table, setting = lines.splitlines()
        yield (
            "Before you make the folder `release`, which setuptools would take for a package, name your code "
            f"in its settings: in pyproject.toml, set `{setting}` under {table}."
        )
