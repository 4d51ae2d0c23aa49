"""Which of a commit's tags is this project's version tag."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from draftgate.source.checkout import Checkout

_GENERIC_FAMILIES = ("", "rel", "release", "releases", "ver", "version")
_SEMVER_PRERELEASE = re.compile(r"(\d+\.\d+\.\d+)-([0-9A-Za-z]+(?:[.-][0-9A-Za-z]+)*)")
_VERSION_START = re.compile(r"(?:^|(?<=[-_/@]))(?:[vV]\.?|r)?(?=\d)")


class VersionTag(NamedTuple):
    name: str
    family: str
    """What stands before the version, normalized: `name` in `name-v1.2.0`."""
    version: Version
    written: str
    """The version as the tag spells it."""


def version_of(written: str) -> Version | None:
    """Returns the version, or None. A SemVer pre-release that PEP 440 cannot spell sorts before others."""
    try:
        return Version(written)
    except InvalidVersion:
        named = _SEMVER_PRERELEASE.fullmatch(written)
        return Version(f"{named[1]}.dev0+{named[2]}") if named else None


def parse(tag: str) -> VersionTag | None:
    for start in _VERSION_START.finditer(tag):
        if version := version_of(tag[start.end() :]):
            return VersionTag(tag, _normalize(tag[: start.start()]), version, tag[start.end() :])
    return None


def of_project(everywhere: Collection[str], name: str, folder: str) -> list[VersionTag]:
    """Returns the version tags that carry the project's name, or no name."""
    every, own = [tag for tag in map(parse, everywhere) if tag], _own_families(name, folder)
    named = [tag for tag in every if tag.family in own]
    # A subfolder whose tags carry its name leaves the plain ones to the repository's main project.
    if folder and named:
        return named
    return [tag for tag in every if tag.family in (*own, *_GENERIC_FAMILIES)] or _sole_family(everywhere)


def prefix_of(tag: VersionTag) -> str:
    """Returns what stands before the version, if that is a name that a workflow can hold as it is."""
    named = tag.family and re.match(r"[\w./@-]*?(?<=[-_/@])[vV]?(?=\d)", tag.name, re.ASCII)
    return named[0] if named else ""


def is_named_after(tag: VersionTag, name: str, folder: str) -> bool:
    """Returns whether the tag is this project's alone, and not the whole repository's."""
    return tag.family in _own_families(name, folder)


def _own_families(name: str, folder: str) -> set[str]:
    return {_normalize(name), _normalize(folder), _normalize(folder.rstrip("/").rpartition("/")[2])} - {""}


def _sole_family(everywhere: Collection[str]) -> list[VersionTag]:
    """Returns all version tags if they are of one family, which is the project's whatever its name."""
    every = [tag for tag in map(parse, everywhere) if tag and len(tag.version.release) > 1]
    return every if len({tag.family for tag in every}) == 1 else []


def choose(
    on_commit: Collection[str],
    everywhere: Collection[str],
    name: str,
    folder: str,
    version: Version | None = None,
) -> str | None:
    """Returns the project's version tag on the commit. It prefers one that matches `version`."""
    own = _own_families(name, folder)
    candidates = [
        tag
        for tag in of_project(everywhere, name, folder) + _sole_family(everywhere)
        if tag.name in on_commit
        # In a subfolder, a family of another name may be another project's.
        and (not folder or tag.family in (*own, *_GENERIC_FAMILIES) or tag.version == version)
    ]
    if not candidates:
        return None
    best = max(
        candidates,
        key=lambda tag: (tag.family in own, tag.version == version, tag.version, len(tag.version.release)),
    )
    return best.name


def latest_final(among: Collection[str], everywhere: Collection[str], name: str, folder: str) -> str | None:
    """Returns the project's highest version tag. A pre-release counts only if there is nothing else."""
    final = [tag.name for tag in map(parse, among) if tag and not tag.version.is_prerelease]
    return choose(final, everywhere, name, folder) or choose(among, everywhere, name, folder)


def preceding(version: Version, others: Iterable[Version]) -> list[Version]:
    """Returns the lower versions, the likeliest to upgrade from first. Most users skip pre-releases."""
    lower = sorted({other for other in others if other < version}, reverse=True)
    return lower if version.is_prerelease else sorted(lower, key=lambda other: other.is_prerelease)


def _normalize(name: str) -> str:
    return re.sub(r"[-_./@]+", "-", name).strip("-").lower()


def of_release(checkout: Checkout, name: str, version: str | None) -> str | None:
    """Returns the project's version tag on the checked-out commit, if it has one."""
    return choose(checkout.tags, checkout.git.lines("tag"), name, checkout.prefix, version_of(version or ""))


def has_earlier(checkout: Checkout) -> bool:
    """Returns whether another commit has a version tag, of whichever project."""
    return any(parse(tag) for tag in checkout.git.lines("tag") if tag not in checkout.tags)
