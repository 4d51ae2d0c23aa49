"""Which of a commit's tags is this project's version tag."""

import re
from collections.abc import Collection
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

_GENERIC_FAMILIES = ("", "rel", "release", "releases", "ver", "version")
_VERSION_START = re.compile(r"(?:^|(?<=[-_/@]))(?:[vV]\.?|r)?(?=\d)")


class VersionTag(NamedTuple):
    name: str
    family: str
    """What stands before the version, normalized: `name` in `name-v1.2.0`."""
    version: Version


def parse(tag: str) -> VersionTag | None:
    for start in _VERSION_START.finditer(tag):
        try:
            return VersionTag(tag, _normalize(tag[: start.start()]), Version(tag[start.end() :]))
        except InvalidVersion:
            continue
    return None


def choose(
    on_commit: Collection[str], everywhere: Collection[str], name: str, folder: str, version: Version | None
) -> str | None:
    """The project's version tag, whether or not it matches `version`. One that matches is preferred."""
    own = {_normalize(name), _normalize(folder), _normalize(folder.rstrip("/").rpartition("/")[2])} - {""}
    # A subfolder whose tags carry its name leaves the plain ones to the repository's main project.
    has_own_family = bool(folder) and any(tag and tag.family in own for tag in map(parse, everywhere))
    families = own if has_own_family else own | set(_GENERIC_FAMILIES)
    candidates = [tag for tag in map(parse, on_commit) if tag and tag.family in families]
    if not candidates and not has_own_family:
        # The repository's only family is the project's, whatever it is called.
        every = [tag for tag in map(parse, everywhere) if tag and len(tag.version.release) > 1]
        sole = every if len({tag.family for tag in every}) == 1 else []
        candidates = [tag for tag in sole if tag.name in on_commit and (not folder or tag.version == version)]
    if not candidates:
        return None
    best = max(
        candidates,
        key=lambda tag: (tag.family in own, tag.version == version, tag.version, len(tag.version.release)),
    )
    return best.name


def _normalize(name: str) -> str:
    return re.sub(r"[-_./@]+", "-", name).strip("-").lower()
