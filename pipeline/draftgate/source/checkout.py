"""The checked-out commit, as the checks see it."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from draftgate.programs import scratch
from draftgate.programs.git import Git
from draftgate.source.clone import TreeEntry
from draftgate.source.copying import copy_or_link, in_turn, same


class Stamp(NamedTuple):
    """A version that was written over the commit's."""

    version: str
    around: Mapping[str, tuple[bytes, ...]]
    """For each file that has it, the text before, between and after its places."""

    def content(self, path: str) -> bytes:
        return self.version.encode().join(self.around[path])


class Checkout(NamedTuple):
    """A clone of one commit. Nothing runs in the original: to run the project's code, take a `copy`."""

    root: Path
    prefix: str
    commit: str
    commit_time: int
    tags: tuple[str, ...]
    """The tags on this commit."""
    files: tuple[TreeEntry, ...]
    """Every tracked file, those of submodules included, by its path from `root`."""
    submodules: tuple[str, ...]
    whole_history: bool
    has_files: bool = True
    """False for a clone that is only read through git, and so has no working tree."""
    stamp: Stamp | None = None
    nested: tuple[str, ...] = ()
    """The folders within the project's that hold other packages of the release, from `root`."""

    @property
    def project(self) -> Path:
        return self.root / self.prefix

    @property
    def git(self) -> Git:
        return Git.unconfigured(self.root)

    def project_files(self) -> list[str]:
        """Returns the project's tracked files, from its folder. Submodules and nested packages are apart."""
        foreign = tuple(f"{path}/" for path in (*self.submodules, *self.nested))
        return [
            entry.path.removeprefix(self.prefix)
            for entry in self.files
            if entry.path.startswith(self.prefix) and not entry.path.startswith(foreign)
        ]

    def copy(self, folder: Path) -> "Checkout":
        """Returns a copy in `folder`. It always has the same name, so no build depends on the user's."""
        root = folder / scratch.name_for("project")
        with in_turn():
            shutil.copytree(self.root, root, symlinks=True, copy_function=copy_or_link)
        copy = self._replace(root=root)
        # Git would otherwise take every copied file for a changed one.
        for path in ("", *self.submodules):
            Git.unconfigured(root / path)("update-index", "-q", "--refresh", ok=(0, 1))
        return copy

    def differences(self, original: "Checkout") -> list[str]:
        """Returns the tracked files that are no longer as they are in `original`."""
        with in_turn():
            return [
                entry.path
                for entry in self.files
                if not same(f"{original.root}/{entry.path}", f"{self.root}/{entry.path}")
            ]
