"""Which tags were really released, and which of those users still depend on. It only reads."""

import functools
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from draftgate import places
from draftgate.ecosystems import detection
from draftgate.ecosystems.uploads import index_of
from draftgate.errors import Blocked, UsageError
from draftgate.forges.protocol import DraftStore
from draftgate.policy import folder_patterns
from draftgate.policy.loading import folder_reader, load_policy
from draftgate.products import family
from draftgate.programs.index import read_index_settings
from draftgate.programs.job import Job
from draftgate.programs.workspace import open_workspace
from draftgate.source import tags
from draftgate.source.repository import Repository
from draftgate.source.tags import VersionTag

NEWEST = "newest"
"""The line that every release is in."""


class Release(NamedTuple):
    line: str
    ref: str


def last_release(project: Path, policy: Path | None, say: Callable[[str], None]) -> str:
    """Returns the ref of the last release that was published."""
    if found := Releases(project, policy, None, say).last_of([NEWEST]):
        return found[0].ref
    raise UsageError("The project has no version tag here.", "Fetch the tags, or leave out --last-release.")


class Releases:
    def __init__(
        self, project: Path, policy: Path | None, store: DraftStore | None, say: Callable[[str], None]
    ) -> None:
        self._repository = Repository.open(project)
        self._head = self._repository.resolve("HEAD")
        read = functools.partial(self._repository.read, self._head)
        self._name = detection.declared_name(read) or self._repository.label
        self._settings = load_policy(folder_reader(policy) if policy else read).settings
        self._store, self._say = store, say
        self._every = self._repository.git.lines("tag", "--sort=-creatordate")
        self._doubts: list[str] = []

    def supported(self) -> list[Release]:
        """Returns the last release, and that of each line in `audit.supported`. No tag is there twice."""
        return self.last_of([NEWEST, *self._settings.audit.lines])

    def last_of(self, lines: list[str]) -> list[Release]:
        tagged = self._tagged()
        published = self._published(tagged) if tagged else set()
        if tagged and not (published or self._store or self._doubts):
            self._doubts.append("No index shows a release of this project.")
        if self._doubts:
            self._say(f"{' '.join(self._doubts)} So a tag is taken for a release, published or not.")
        found: dict[str, str] = {}
        for line in dict.fromkeys(lines):
            among = [tag for tag in tagged if _is_in(tag.version, line)]
            certain = self._last([tag for tag in among if tag.name in published])
            possible = self._last(among) if self._doubts else None
            if last := certain or possible:
                found.setdefault(last, line)
                found.setdefault(possible or last, f"{line}-tag")
            else:
                self._say(f"There is no published release{'' if line == NEWEST else f' of line {line}'} yet.")
        return [Release(line, f"refs/tags/{tag}") for tag, line in found.items()]

    def _tagged(self) -> list[VersionTag]:
        """Returns the project's version tags, the youngest first."""
        own = tags.of_project(self._every, self._name, self._repository.prefix)
        named = {tag.name for tag in own}
        # Each of several packages may have tags of its own.
        return [
            tag
            for tag in map(tags.parse, self._every)
            if tag and (tag.name in named or self._owners(tag) or (self._settings.packages and not own))
        ]

    def _last(self, among: list[VersionTag]) -> str | None:
        """A pre-release counts only if there is nothing else."""
        among = [tag for tag in among if not tag.version.is_prerelease] or among
        # The versions of different packages cannot be compared, so the youngest tag says whose count.
        alike = [tag for tag in among if self._owners(tag) == self._owners(among[0])]
        return max(alike, key=lambda tag: (tag.version, len(tag.version.release))).name if alike else None

    def _published(self, tagged: list[VersionTag]) -> set[str]:
        on_index = self._on_indexes()
        found = {
            tag.name
            for tag in tagged
            if any(tag.version in on_index[package] for package in self._owners(tag) or self._packages)
        }
        try:
            on_forge = self._store.releases.every() if self._store else []
        except Blocked as error:
            self._doubts.append(error.message)
            return found
        return found | {release.tag for release in on_forge if not release.is_draft}

    def _on_indexes(self) -> dict[family.Found, Collection[Version | None]]:
        indexes, top = read_index_settings(), self._repository.git.folder
        found: dict[family.Found, Collection[Version | None]] = dict.fromkeys(self._packages, ())
        with open_workspace() as workspace:
            for package in self._packages:
                index, folder = (
                    index_of(package.language),
                    top / self._repository.below(package.folder).prefix,
                )
                try:
                    listed = index.versions(
                        Job("releases", workspace), indexes, package.outline.name, folder, top
                    )
                except Blocked as error:
                    self._doubts.append(error.message)
                    break
                found[package] = set(map(tags.version_of, listed))
        return found

    @functools.cached_property
    def _packages(self) -> list[family.Found]:
        """Returns those that go to an index. The name of any other is never sent to one."""
        repository, patterns = self._repository, self._settings.packages
        folders = family.manifest_folders(repository, self._head) if patterns else []
        chosen = [folder for folder in folders if folder_patterns.select(patterns, folder)] or [places.ROOT]
        found = (one for folder in chosen for one in family.packages_in(repository, self._head, folder))
        return [one for one in found if one.outline.name and family.is_for_an_index(one, self._settings)]

    def _owners(self, tag: VersionTag) -> list[family.Found]:
        """Returns the packages, among several, that the tag is named after."""
        return [
            package
            for package in (self._packages if self._settings.packages else ())
            if package.folder != places.ROOT
            and tags.is_named_after(tag, package.outline.name, self._repository.below(package.folder).prefix)
        ]


def _is_in(version: Version, line: str) -> bool:
    wanted = () if line == NEWEST else tuple(map(int, line.split(".")))
    return (*version.release, 0, 0)[: len(wanted)] == wanted
