"""The packages that the `packages` setting names in a commit."""

import collections
import functools
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from draftgate import places, text
from draftgate.ecosystems import detection
from draftgate.ecosystems.protocol import Outline
from draftgate.errors import UsageError, suggest
from draftgate.policy import folder_patterns, members
from draftgate.policy.loading import Policy, Reader, folder_reader, most_bytes
from draftgate.policy.settings import Settings
from draftgate.products.subject import Subject
from draftgate.source import tags
from draftgate.source.repository import Repository


class Found(NamedTuple):
    """A package of the commit, whether it is released or not."""

    folder: str
    """From the project's."""
    language: str
    outline: Outline


class Family(NamedTuple):
    members: Mapping[str, Subject]
    """By their units, each after those that its manifest requires."""
    outlines: Mapping[str, Outline]
    outsiders: Sequence[Found]
    """The other packages of the workspace, which this run does not release."""
    policy: Policy
    """It has the exceptions of all."""
    notices: Sequence[str]

    def kin(self, unit: str) -> dict[str, str]:
        """Returns the units of the other packages of its ecosystem, by their names."""
        language = self.members[unit].ecosystem.language
        return {
            self.outlines[other].name: other
            for other, member in self.members.items()
            if other != unit and member.ecosystem.language == language
        }


def of(root: Subject) -> Family:
    repository, commit, patterns = root.repository, root.commit, root.settings.packages
    folders = manifest_folders(repository, commit)
    _require_matches(patterns, folders)
    listed = [folder for folder in folders if folder_patterns.select(patterns, folder)]
    own = {
        folder: members.inherited_by(root.policy, _policy_reader(root, folder), folder) for folder in listed
    }
    read = functools.partial(repository.read, commit)
    lists = [
        patterns,
        [places.ROOT],
        *(relations.workspace(read) for relations in detection.RELATIONS.values()),
    ]
    near = [folder for folder in folders if any(folder_patterns.select(listing, folder) for listing in lists)]
    found = [package for folder in near for package in packages_in(repository, commit, folder)]
    chosen = [one for one in found if one.folder in own and is_for_an_index(one, own[one.folder].settings)]
    chosen = [package for package in chosen if not _is_tooling(root, package, chosen)]
    _require_distinct(chosen)
    units = {_unit(repository, package, chosen): package for package in chosen}
    units = {unit: units[unit] for unit in in_order(_required(units))}
    assets = members.assets_by_folder(root.settings, [package.folder for package in units.values()])
    subjects = {
        unit: _member(root, unit, units, own[package.folder], assets.pop(package.folder, []))
        for unit, package in units.items()
    }
    released = {package.folder for package in chosen}
    below = {_in_repository(repository, folder): own[folder] for folder in sorted(released - {places.ROOT})}
    notices = members.stray_lines(root.policy, (member.policy for member in subjects.values()))
    if passed_over := [folder for folder in listed if folder not in released]:
        notices.append(f"Private, and so neither checked nor released: {text.some(passed_over, 12)}.")
    return Family(
        subjects,
        {unit: package.outline for unit, package in units.items()},
        [package for package in found if package not in chosen],
        members.of_the_whole(root.policy, below),
        notices,
    )


def manifest_folders(repository: Repository, commit: str) -> list[str]:
    """Returns each folder that has a package's manifest, from the project's."""
    scope = f":(literal)./{repository.prefix}"
    paths = repository.git.records("ls-tree", "-r", "-z", "--name-only", commit, "--", scope)
    split = (posixpath.split(path.removeprefix(repository.prefix)) for path in paths)
    return sorted({folder or places.ROOT for folder, name in split if name in detection.PACKAGE_MANIFESTS})


def packages_in(repository: Repository, commit: str, folder: str) -> Iterator[Found]:
    inner = repository.below(folder)
    names = inner.names(commit)
    read = functools.cache(lambda name: inner.read(commit, name) if name in names else None)
    for language, relations in detection.RELATIONS.items():
        if outline := relations.outline(read):
            yield Found(folder, language, outline)


def is_for_an_index(package: Found, settings: Settings) -> bool:
    has_a_version = settings.version_from == "tag" or not package.outline.lacks_a_version
    is_chosen = settings.kind != "source" and settings.ecosystem in (None, package.language)
    return has_a_version and is_chosen and not package.outline.is_private


def in_order(required: Mapping[str, Sequence[str]]) -> list[str]:
    """Returns the keys, each after those that it requires. A requirement that closes a circle is ignored."""
    ordered: dict[str, None] = {}
    entered = set()

    def place(key: str) -> None:
        if key not in entered:
            entered.add(key)
            for other in required[key]:
                place(other)
            ordered[key] = None

    for key in required:
        place(key)
    return [*ordered]


def _required(units: Mapping[str, Found]) -> dict[str, list[str]]:
    by_name = {(package.language, package.outline.name): unit for unit, package in units.items()}
    return {
        unit: [
            by_name[package.language, name]
            for name in (*sorted(package.outline.to_run), *sorted(package.outline.to_build))
            if (package.language, name) in by_name
        ]
        for unit, package in units.items()
    }


def _require_matches(patterns: Sequence[str], folders: Sequence[str]) -> None:
    for pattern in (pattern for pattern in patterns if not pattern.startswith("!")):
        if not any(folder_patterns.matches(pattern, folder) for folder in folders):
            raise UsageError(
                f"`{pattern}` in `packages` matches no committed folder with a pyproject.toml, a setup.py or "
                "a package.json.",
                suggest(pattern, folders, "Mend the pattern, or commit the package."),
            )


def _require_distinct(chosen: Sequence[Found]) -> None:
    if not chosen:
        raise UsageError(
            "Every folder that `packages` names is private or excluded, so there is nothing to release.",
            "Name a package that is for publishing, or remove the setting to release the source.",
        )
    by_name = collections.defaultdict(list)
    for package in (package for package in chosen if package.outline.name):
        by_name[package.language, package.outline.name].append(package.folder)
    for (_, name), folders in by_name.items():
        if folders[1:]:
            raise UsageError(
                f"{text.some(folders)} each hold a package named {name}.",
                f'Rename one, or leave it out with "!{folders[-1]}" in `packages`.',
            )


def _is_tooling(root: Subject, package: Found, chosen: Sequence[Found]) -> bool:
    """Returns whether it is a package.json that only serves the Python package beside it."""
    return _is_beside_python(package, chosen) and not detection.offers_an_npm_package(
        root.repository.below(package.folder), root.commit
    )


def _is_beside_python(package: Found, chosen: Sequence[Found]) -> bool:
    return package.language == "npm" and sum(other.folder == package.folder for other in chosen) > 1


def _in_repository(repository: Repository, folder: str) -> str:
    return repository.below(folder).folder


def _unit(repository: Repository, package: Found, chosen: Sequence[Found]) -> str:
    folder = _in_repository(repository, package.folder)
    if "!" in folder:
        raise UsageError(
            f"{folder} has a `!` in its name, which a finding's place cannot hold.", "Rename it."
        )
    return places.beside_python(folder) if _is_beside_python(package, chosen) else folder


def _policy_reader(root: Subject, folder: str) -> Reader:
    if (given := root.request.policy) is not None:
        return folder_reader(given / folder) if (given / folder).is_dir() else lambda _: None
    inner = root.repository.below(folder)
    return lambda name: inner.read(root.commit, name, most_bytes(name))


def _member(root: Subject, unit: str, units: Mapping[str, Found], own: Policy, assets: list[str]) -> Subject:
    package = units[unit]
    is_root = package.folder == places.ROOT
    # A folder with two packages has its assets once.
    assets = [
        *assets,
        *([] if is_root or unit != _in_repository(root.repository, package.folder) else own.settings.assets),
    ]
    settings = msgspec.structs.replace(
        own.settings, ecosystem=package.language, kind="package", assets=assets
    )
    own = own._replace(settings=settings)
    policy = members.of_member(root.policy, own, unit, package.language, is_root=is_root)
    request, tag = root.request, tags.parse(root.request.tag or "")
    named = [
        other
        for other, one in units.items()
        if tag and tags.is_named_after(tag, one.outline.name, root.repository.below(one.folder).prefix)
    ]
    # The tag of one package says nothing of another's version. The root's name stands for them all.
    if named and unit not in named and all(units[other].folder != places.ROOT for other in named):
        request = request._replace(tag=None)
    repository = root.repository.below(package.folder)
    return replace(root, request=request, repository=repository, policy=policy, unit=unit, whole=root)
