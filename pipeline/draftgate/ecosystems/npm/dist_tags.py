"""The dist-tag to publish a version under, so that no tag that users follow moves backwards."""

import re
from collections.abc import Mapping

import nodesemver

from draftgate.ecosystems.npm.manifest import Package

LATEST, NEXT = "latest", "next"


def choose(package: Package, held: Mapping[str, str]) -> str:
    """Returns the tag, or an empty string to leave it to npm. `held` has the registry's tags."""
    declared = str(package.table("publishConfig").get("tag") or "")
    if declared not in ("", LATEST):
        # npm reads it from the tarball too, so one that a script could misread is not repeated.
        return declared if re.fullmatch(r"[!-~]+", declared) else ""
    usual = declared or (NEXT if _is_prerelease(package.version) else LATEST)
    if usual == LATEST and LATEST not in held:
        # The registry may be hiding a higher version, and naming the tag would turn npm's own guard off.
        return ""
    numbers = re.sub(r"[.-]", "_", package.version.partition("+")[0]).split("_", 2)
    # A backport gets its line's tag. npm takes `1.x` for a range, and Gitea takes `latest-1` for a version.
    lines = ["_".join([usual, *numbers[:length]]) for length in (1, 2, 3)]
    return next((tag for tag in (usual, *lines) if not _outranks(held.get(tag), package, tag)), lines[-1])


def _is_prerelease(version: str) -> bool:
    return "-" in version.partition("+")[0]


def _outranks(holder: str | None, package: Package, tag: str) -> bool:
    if not holder or not (nodesemver.valid(holder, True) and nodesemver.valid(package.version, True)):
        return False
    # A package's first upload becomes `latest` even as a pre-release, and any final version is better there.
    if tag == LATEST and _is_prerelease(holder) and not _is_prerelease(package.version):
        return False
    return bool(nodesemver.gt(holder, package.version, True))
