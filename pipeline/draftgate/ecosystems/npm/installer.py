"""Installs a tarball into an empty project, as a user would."""

import json
from collections.abc import Mapping
from pathlib import Path

from draftgate.archives.archive import Archive
from draftgate.ecosystems.npm import scripts
from draftgate.ecosystems.npm.manager import REGISTRY_REMEDY, UNREACHABLE, Manager
from draftgate.ecosystems.npm.manifest import Package
from draftgate.errors import Blocked
from draftgate.policy.settings import Settings


def install(
    npm: Manager,
    folder: Path,
    tarball: Archive,
    siblings: Mapping[str, Path],
    settings: Settings,
    beside: Mapping[str, str] | None = None,
    overrides: Mapping[str, str] | None = None,
) -> str | None:
    """Installs the tarball. Returns what npm said, if the tarball is at fault.

    `siblings` are tarballs of the workspace's other packages, which the registry may not have yet.
    `beside` and `overrides` are versions that the user asks for.
    """
    package = Package.in_archive(tarball)
    local = {name: f"file:{path}" for name, path in siblings.items()}
    user = {
        "name": "user",
        "private": True,
        "dependencies": {package.name: f"file:{tarball.path}", **(beside or {}), **local},
        "overrides": {**(overrides or {}), **{name: f"${name}" for name in local}},
    }
    (folder / "package.json").write_text(json.dumps(user), encoding="utf-8")
    # Nested, so that a dependency's dependency cannot stand in for one that is not declared.
    done = npm.fetch("install", "--omit=dev", "--install-strategy=nested", "--no-package-lock", cwd=folder)
    if done.exit_code is None or (not done.ok and UNREACHABLE.search(done.output)):
        raise Blocked(f"The tarball's dependencies could not be installed.\n{done.tail(6)}", REGISTRY_REMEDY)
    has_scripts = bool(scripts.on_install(tarball, package))
    if why := scripts.that_may_publish(package, "install"):
        raise Blocked(why, "Move the publishing to a script that installing does not start.")
    if done.ok and (names := [*settings.npm.scripts, *([package.name] if has_scripts else [])]):
        done = npm.rebuild(names, folder, settings.timeout)
    return None if done.ok else done.tail(8)
