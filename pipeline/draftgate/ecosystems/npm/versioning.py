"""Where a Node package states its own version: in package.json, in its workspace and in the lock."""

import functools
import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import nodesemver
from packaging.version import InvalidVersion, Version

from draftgate.ecosystems import version_marks
from draftgate.ecosystems.npm import locks
from draftgate.ecosystems.npm.manifest import FILE, PRODUCTION, Package, Workspace
from draftgate.ecosystems.version_marks import MARK
from draftgate.errors import Blocked
from draftgate.policy import parsing
from draftgate.source.checkout import Checkout

_KINDS = (*PRODUCTION, "devDependencies", "peerDependencies")
_SIMPLE_RANGE = re.compile(r"(?:[~^]|>=)?(\d[\w.+-]*)")
_PRERELEASES = {"a": "alpha", "b": "beta", "rc": "rc"}


def spelt(version: str) -> str | None:
    """A tag such as `v1.2` or `v1.2.0rc1` is respelt. SemVer has no post-releases."""
    if nodesemver.valid(version, False):
        return version
    try:
        parsed = Version(version)
    except InvalidVersion:
        return None
    if parsed.epoch or parsed.release[3:] or parsed.is_postrelease or parsed.local:
        return None
    parts = [f"{_PRERELEASES[parsed.pre[0]]}.{parsed.pre[1]}"] if parsed.pre else []
    parts += [f"dev.{parsed.dev}"] * parsed.is_devrelease
    return f"{parsed.major}.{parsed.minor}.{parsed.micro}-{'.'.join(parts)}".removesuffix("-")


def stated(project: Path) -> str | None:
    return Package.in_folder(project).version or None


def marked(checkout: Checkout, *, with_siblings: bool) -> dict[Path, bytes]:
    """Ranges that admit the old version follow it, or the workspace could no longer be installed."""
    workspace, own = Workspace.of(checkout), Package.in_folder(checkout.project)
    packages = {
        folder: Package.in_folder(folder) for folder in (workspace.root, *workspace.members(checkout))
    }
    shares = with_siblings and own.version and version_marks.is_placeholder(own.version)
    moving = {
        folder.relative_to(workspace.root).as_posix(): package.name
        for folder, package in packages.items()
        if folder == checkout.project or (shares and package.version == own.version)
    }
    names, files = set(moving.values()), {}
    ranges = (
        wanted.removeprefix("workspace:")
        for package in packages.values()
        for name, wanted in package.needs(*_KINDS).items()
        if name in names
    )
    linking = (found for wanted in ranges if (found := _SIMPLE_RANGE.fullmatch(wanted)))
    olds = {own.version} | {
        found[1] for found in linking if nodesemver.satisfies(own.version, found[0], True)
    }
    for folder in (folder for folder in packages if (folder / FILE).is_file()):
        is_moving = folder.relative_to(workspace.root).as_posix() in moving
        select = functools.partial(_in_manifest, names=names, is_moving=is_moving)
        content = (folder / FILE).read_bytes()
        for old in olds:
            content = version_marks.in_document(content, old, parsing.from_json, select)
        files[folder / FILE] = content
    if "version" not in own.fields and checkout.project / FILE in files:
        name = re.escape(json.dumps(own.name).encode())
        added = rb'\g<0>,\1"version": "%s"' % MARK
        pattern = rb'(\s*)"name"\s*:\s*' + name
        files[checkout.project / FILE] = re.sub(pattern, added, files[checkout.project / FILE], count=1)
    for path in (workspace.root / name for name in locks.NAMES if (workspace.root / name).is_file()):
        parse = parsing.from_yaml if path.name == locks.PNPM else parsing.from_json
        files[path] = path.read_bytes()
        for old in {*olds, _locked(path, workspace.member)}:
            files[path] = version_marks.in_document(
                files[path], old, parse, lambda lock: _in_lock(lock, moving)
            )
    return files


def _locked(path: Path, member: str) -> str:
    try:
        return locks.read(path).importers[member].version
    except (Blocked, KeyError):
        return ""


def _in_manifest(fields: dict[str, Any], names: Collection[str], *, is_moving: bool) -> Iterator[object]:
    yield fields.get("version") if is_moving else ""
    for kind in _KINDS:
        for wanted in (wanted for name, wanted in fields.get(kind, {}).items() if name in names):
            # pnpm records the range beside what it chose.
            yield wanted.get("specifier") if isinstance(wanted, dict) else wanted


def _in_lock(lock: dict[str, Any], moving: Mapping[str, str]) -> Iterator[object]:
    yield lock.get("version") if "." in moving else ""
    for folder, entry in (lock.get("importers") or lock.get("packages") or {}).items():
        if "node_modules/" not in folder:
            yield from _in_manifest(entry, moving.values(), is_moving=(folder or ".") in moving)
