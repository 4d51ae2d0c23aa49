"""The repository's files and packages, as a job finds them."""

import functools
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path

from draftgate import layout
from draftgate.ecosystems.npm.manifest import FILE, Package
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.project import MANIFESTS
from draftgate.errors import TooLarge
from draftgate.filesystem.files import read_text

_MOST_BYTES = 1 << 20
_MANIFESTS = {"pypi": MANIFESTS, "npm": (FILE,)}


class Tree:
    def __init__(self, root: Path, paths: Iterable[str], changed: Mapping[str, str] = {}) -> None:
        """`changed` has texts to read in place of those on the disk."""
        self.root, self.paths = root.resolve(), {*paths, *changed}
        self._changed = changed
        self.text = functools.cache(self._text)
        self.package = functools.cache(self._package)
        self.folders = functools.cache(self._folders)

    def _text(self, path: str) -> str:
        if path in self._changed:
            return self._changed[path]
        # A link may lead out of the repository.
        if path not in self.paths or not (self.root / path).resolve().is_relative_to(self.root):
            return ""
        try:
            return read_text(self.root / path, _MOST_BYTES)
        except TooLarge:
            return ""

    def _folders(self, index: str) -> list[str]:
        """Returns the folders that have a manifest for that index."""
        split = map(posixpath.split, self.paths)
        return sorted({folder or "." for folder, name in split if name in _MANIFESTS[index]})

    def find(self, folder: str, *names: str) -> str:
        """Returns the first of these files that the folder has. An unknown folder is taken for the top."""
        paths = (joined("." if "$" in folder else folder, name) for name in names)
        return next((path for path in paths if path in self.paths), "")

    def _package(self, folder: str) -> Package:
        return Package(self.text(self.find(folder, FILE)).encode())

    def owner(self, path: str, index: str) -> str | None:
        """Returns the nearest folder at or above the path that has a manifest, if that can be told."""
        above = [folder for folder in self.folders(index) if is_within(path, folder)]
        return None if "$" in path else max(above, key=lambda folder: len(folder.strip(".")), default=None)

    def below(self, folder: str, index: str) -> list[str]:
        """Returns the packages at or below the folder, without the examples and fixtures."""
        inside = (one for one in self.folders(index) if is_within(one, folder))
        return [one for one in inside if one == folder or not layout.purpose(f"{one}/{FILE}")]

    def name(self, folder: str, index: str) -> str:
        if index == "npm":
            return self.package(folder).name
        return ProjectManifest.of_commit(lambda name: self.text(self.find(folder, name)).encode()).name or ""


def joined(folder: str, path: str) -> str:
    """Returns a path from the repository's top. One that starts with `/` is from there already."""
    return posixpath.normpath(path.lstrip("/") if path.startswith("/") else posixpath.join(folder, path))


def is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")
