"""The folder that a project publishes in place of its own, as semantic-release's `pkgRoot` names it."""

import contextlib
import posixpath
from pathlib import Path

from draftgate.ecosystems.npm.manifest import Package
from draftgate.filesystem.files import read_text
from draftgate.policy import parsing

_SETTINGS = (".releaserc", ".releaserc.json", ".releaserc.yaml", ".releaserc.yml")


def of(project: Path) -> str:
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
    folder = posixpath.normpath(str(next(named, ".")))
    return "" if folder == "." or folder.startswith(("..", "/")) else folder
