"""Archives and other assets that the user names by their folder."""

import fnmatch
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from draftgate import text
from draftgate.drafts.manifest import NOT_FOR_INDEX, OWN_NAMES, Manifest
from draftgate.ecosystems.protocol import Ecosystem
from draftgate.errors import UsageError
from draftgate.products.subject import Subject

_DIGITS = re.compile(r"\d+")


class Supplied(NamedTuple):
    archives: list[Path]
    assets: dict[str, Path]
    """By the names that they have in a release."""
    is_listed: bool = False
    """Whether a manifest told them apart, so that the release is known to have no more assets."""


def archives_in(path: Path, ecosystem: Ecosystem, option: str) -> list[Path]:
    """Returns the archives at `path`, which is one archive, a folder of them, or a run's folder."""
    if not path.exists():
        raise UsageError(f"{option}: {path} does not exist.", "Name the folder that holds the archives.")
    path = path.absolute()
    for folder in (path, path / "draft", path / "artifacts"):
        files = sorted(folder.iterdir()) if folder.is_dir() else [folder]
        if found := [file for file in files if file.is_file() and ecosystem.archives.is_archive(file)]:
            return found
    raise UsageError(
        f"{option}: there is no archive of a {ecosystem.name} package in {path}.",
        "Name the folder that holds the archives.",
    )


def archives_of(subject: Subject, path: Path, option: str) -> list[Path]:
    """Returns the subject's archives at `path`. One of several packages may have none there."""
    if subject.family is None:
        return archives_in(path, subject.ecosystem, option)
    owners = _owners(subject, path, option)
    return [file for file, unit in owners.items() if unit == subject.unit]


def require_owners(whole: Subject, path: Path, option: str) -> None:
    """Raises UsageError unless each package has an archive at `path`, and each archive there a package."""
    owners = _owners(whole, path, option)
    patterns = [pattern for member in whole.members.values() for pattern in member.settings.assets]
    strays = [file.name for file, unit in owners.items() if not unit]
    remedy = "Give it all that `draftgate build` wrote to its folder `artifacts`, and nothing else."
    if lacking := [unit for unit in whole.members if unit not in owners.values()]:
        raise UsageError(f"{option}: {path} has no archive of {text.some(lacking)}.", remedy)
    if strays := [name for name in strays if not any(names(pattern, name) for pattern in patterns)]:
        raise UsageError(f"{option}: {text.some(strays)} is of no package of this release.", remedy)


def _owners(subject: Subject, path: Path, option: str) -> dict[Path, str]:
    """Returns the unit that each archive is named after, or an empty string. The longest name wins."""
    assert subject.family is not None
    outlines, owners = subject.family.outlines, dict[Path, str]()
    for unit in sorted(outlines, key=lambda unit: len(outlines[unit].name)):
        try:
            found = archives_in(path, subject.members[unit].ecosystem, option)
        except UsageError:
            if not path.exists():
                raise
            continue
        own = _named_after(outlines[unit].name, found)
        owners |= {file: unit if file.name in own else owners.get(file, "") for file in found}
    return owners


def own_assets(subject: Subject, assets: Mapping[str, Path], made: Collection[str]) -> dict[str, Path]:
    """Returns them without those of the other packages, whose patterns may name the same files."""
    others = [member for unit, member in subject.members.items() if unit != subject.unit]
    shapes = {_DIGITS.sub("", name) for name in made}
    return {
        name: path
        for name, path in assets.items()
        if _DIGITS.sub("", name) in shapes
        or not any(names(pattern, name) for member in others for pattern in member.settings.assets)
    }


def sort_out(
    path: Path,
    archives: Sequence[Path],
    patterns: Sequence[str],
    project: str | None,
    made: Collection[str] = (),
) -> Supplied:
    """Tells the assets from the `archives` that were found at `path`, since an asset may have any ending.

    A manifest among them says which is which. Without one, an asset is a file that this run has `made` as
    one, or that a pattern names, unless it is named like an archive of the project.
    """
    if path.is_file():
        return Supplied(list(archives), {})
    folder = archives[0].parent
    files = {
        file.name.removesuffix(NOT_FOR_INDEX): file for file in sorted(folder.iterdir()) if file.is_file()
    }
    if manifest := Manifest.in_folder(folder):
        others = [name for name in manifest.other_assets if name in files]
    else:
        own = _named_after(project, archives).difference(made).union(OWN_NAMES)
        others = [
            name for name in files if name not in own and any(names(pattern, name) for pattern in patterns)
        ]
    is_listed = manifest is not None and others == manifest.other_assets
    return Supplied(
        [file for file in archives if file.name not in others],
        {name: files[name] for name in others},
        is_listed,
    )


def names(pattern: str, name: str) -> bool:
    """Returns whether a pattern of `assets` could have brought a file of this name."""
    return fits(name, pattern.rpartition("/")[2])


def fits(name: str, part: str) -> bool:
    """Returns whether a name matches one part of a pattern. As in a shell, a first dot must be spelt out."""
    return name == part or (fnmatch.fnmatchcase(name, part) and (name[0] != "." or part[0] == "."))


def _named_after(project: str | None, archives: Sequence[Path]) -> set[str]:
    """Returns the file names that are the project's name and a version, and for a wheel its tags."""
    stem = r"[-_.]+".join(re.findall(r"[A-Za-z0-9]+", project or "")) or ".+?"
    shape = re.compile(rf"(?i)_*{stem}-(?:(\d[^-]*)-.+\.whl|(\d.*)\.(?:tar\.gz|tgz))")
    versions = {file.name: found[1] or found[2] for file in archives if (found := shape.fullmatch(file.name))}
    # `1.2.0-linux` may be a pre-release, but not beside `1.2.0`.
    return {
        name
        for name, version in versions.items()
        if _is_plain(version)
        or not any(version != other and version.startswith(other) for other in versions.values())
    }


def _is_plain(version: str) -> bool:
    try:
        Version(version)
    except InvalidVersion:
        return False
    return True
