"""The folder that a project publishes in place of its own, as its release tool's settings name it."""

import contextlib
import posixpath
from pathlib import Path

from draftgate.ecosystems.npm.manifest import Package
from draftgate.filesystem.files import read_text
from draftgate.policy import parsing

_SETTINGS = (".releaserc", ".releaserc.json", ".releaserc.yaml", ".releaserc.yml")
# These publish `publishConfig.directory`, which npm itself ignores.
_HEED_THE_DIRECTORY = (".changeset/config.json", "lerna.json")


def of(project: Path, workspace: Path) -> str:
    """Returns it, or an empty string if the project publishes its own folder."""
    settings = Package.in_folder(project).table("release")
    for path in (project / name for name in _SETTINGS if not settings and (project / name).is_file()):
        with contextlib.suppress(ValueError):
            read = parsing.from_yaml(read_text(path))
            settings = read if isinstance(read, dict) else {}
    plugins = settings.get("plugins")
    options = [
        plugin[1]
        for plugin in (plugins if isinstance(plugins, list) else ())
        if isinstance(plugin, list) and len(plugin) == 2 and plugin[0] == "@semantic-release/npm"
    ]
    named = (one["pkgRoot"] for one in (*options, settings) if isinstance(one, dict) and "pkgRoot" in one)
    folder = posixpath.normpath(str(next(named, _directory(project, workspace))))
    return "" if folder == "." or folder.startswith(("..", "/")) else folder


def _directory(project: Path, workspace: Path) -> str:
    """pnpm packs `publishConfig.directory` by itself."""
    is_pnpm = any(workspace.glob("pnpm-*.yaml")) or Package.in_folder(workspace).manager.startswith("pnpm@")
    is_heeded = not is_pnpm and any((workspace / name).is_file() for name in _HEED_THE_DIRECTORY)
    return (
        str(Package.in_folder(project).table("publishConfig").get("directory") or ".") if is_heeded else "."
    )
