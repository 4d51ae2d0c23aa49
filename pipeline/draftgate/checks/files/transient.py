"""The places where files come and go as a matter of course. The approved list has a glob for each."""

import glob
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from draftgate import layout
from draftgate.archives.archive import ASSET
from draftgate.ecosystems import news
from draftgate.ecosystems.npm import targets
from draftgate.ecosystems.npm.manifest import Package
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution
from draftgate.layout import Role
from draftgate.policy import file_list
from draftgate.source.paths import PathsByEnding, folders_above

_POLICY_FOLDER = posixpath.dirname(file_list.FILE)
_MANIFESTS = ("package.json", "pyproject.toml", "setup.py")
_BESIDE_THE_PRODUCT = (
    *(*layout.TESTS, Role.OTHER_TESTS, Role.SPECS, Role.SNAPSHOTS),
    *(Role.DOCS, Role.EXAMPLES, Role.BENCHMARKS, Role.CI),
)


class Transient:
    def __init__(self, built: Built) -> None:
        self._built = built

    def glob_for(self, where: str) -> str | None:
        """Returns the line for a published file and its like, or None if it needs one of its own."""
        role, _, path = where.partition("!")
        if role == ASSET:
            return None
        for folder in folders_above(path):
            if self._is_transient(role, folder):
                return f"{role}!{glob.escape(folder)}/*"
        # A Python module such as `test_client.py` may be the product.
        may_be_used = path.endswith(".py") and (role != "sdist" or path in self._used)
        if (tests := layout.glob_of_tests(path)) and (not may_be_used or layout.is_under(path, Role.SUITE)):
            return f"{role}!{posixpath.join(glob.escape(posixpath.dirname(path)), tests)}"
        return None

    def may_match_nothing(self, line: str) -> bool:
        """Returns whether a glob of the list is for such a place."""
        if line.startswith(f"{ASSET}!"):
            return False
        named, _, path = line.rpartition("!")
        roles = [named] if named else [archive.role for archive in self._built.archives]
        return any(self.glob_for(f"{role}!{path.replace('[[]', '[')}") for role in roles)

    def ahead(self) -> Iterator[str]:
        """Yields lines for the fragments to come. Git has no empty folder, so a build may not show theirs."""
        for archive in self._built.archives:
            # It takes our own files, and so whatever is tracked.
            if any(member.name == file_list.FILE for member in archive.members):
                yield from filter(None, (self.glob_for(archive.where(f"{folder}/")) for folder in self._news))

    def _is_transient(self, role: str, folder: str) -> bool:
        parent, _, name = folder.rpartition("/")
        if role == "wheel":
            return bool(parent) and any(f"/{declared}".endswith(f"/{folder}") for declared in self._news)
        if folder in self._news:
            return True
        if folder in self._used:
            return False
        if folder == _POLICY_FOLDER or layout.is_named(name, Role.NEWS):
            return folder not in self._with_code
        # Only a wheel shows what a folder deep in the code is for.
        is_aside = (
            (role == "sdist" and bool(self._used))
            or not parent
            or parent in self._roots
            or layout.is_named(name, Role.SUITE)
        )
        return is_aside and layout.is_named(name, *_BESIDE_THE_PRODUCT)

    @cached_property
    def _news(self) -> set[str]:
        folders = (fragments.folder for fragments in news.declared(self._built.source, self._built.name))
        # A tool may be told to look in a folder that has much else.
        return {
            folder
            for folder in folders
            if not re.match(r"/|\.\.?(?:/|$)", folder) and folder not in self._with_code
        }

    @cached_property
    def _names(self) -> set[str]:
        return {member.name for archive in self._built.archives for member in archive.members}

    @cached_property
    def _with_code(self) -> set[str]:
        return {folder for name in self._names if layout.is_code(name) for folder in folders_above(name)}

    @cached_property
    def _roots(self) -> set[str]:
        return {posixpath.dirname(name) for name in self._names if posixpath.basename(name) in _MANIFESTS}

    @cached_property
    def _used(self) -> set[str]:
        """The sdist's files that the wheel installs, or the tarball's entry points, with their folders."""
        paths: list[str] = []
        sdists = (archive for archive in self._built.archives if archive.role == "sdist")
        sources = PathsByEnding(member.name for sdist in sdists for member in sdist.members)
        for archive in self._built.archives:
            if archive.role == "wheel":
                paths += (
                    path for name in distribution.installed_paths(archive) for path in sources.find(name)[:1]
                )
            elif archive.role == "tarball":
                promised = targets.declared(Package.in_archive(archive))
                paths += (posixpath.normpath(file.path) for file in promised)
        return {place for path in paths for place in (path, *folders_above(path))}
