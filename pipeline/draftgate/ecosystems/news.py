"""News fragments: where a project says that it keeps them, and which of them await a release."""

import fnmatch
import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from draftgate.ecosystems.python.config_files import parse_toml, read_ini, table
from draftgate.filesystem.files import read_text
from draftgate.source.checkout import Checkout

_TOWNCRIER_TYPES = ("feature", "bugfix", "doc", "removal", "misc")


class Fragments(NamedTuple):
    folder: str
    """Its path from the project's folder, like those of `waiting`."""
    waiting: list[str]
    command: str = ""
    """What takes them into the changelog. `{version}` stands for the release's."""
    sets_the_version: bool = False
    """Whether the command also raises the version. It then runs beside the folder."""
    relock: str = ""
    """What writes that version into the lock, if the lock has it."""


class _Tracked:
    """The commit's files, by their paths from the project's folder. Those above it start with `../`."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._paths = {entry.path for entry in checkout.files}
        self.depth = checkout.prefix.count("/")

    def _whole(self, path: str) -> str:
        return posixpath.normpath(self._checkout.prefix + path)

    def __contains__(self, path: str) -> bool:
        return self._whole(path) in self._paths

    def text(self, path: str) -> str:
        file = self._checkout.root / self._whole(path)
        return read_text(file) if path in self and not file.is_symlink() else ""

    def names_in(self, folder: str) -> list[str]:
        inside = f"{self._whole(folder)}/".removeprefix("./")
        below = (path.removeprefix(inside) for path in self._paths if path.startswith(inside))
        return sorted(name for name in below if "/" not in name)


def declared(checkout: Checkout, name: str) -> list[Fragments]:
    """Returns each folder of fragments of the project with that name. It need not exist."""
    tracked = _Tracked(checkout)
    pyproject = parse_toml(tracked.text("pyproject.toml"))
    found = (
        *_towncrier(tracked, pyproject),
        *_scriv(tracked, pyproject),
        *_changesets(tracked, name),
        *_reno(tracked),
    )
    return list(found)


def _towncrier(tracked: _Tracked, pyproject: dict[str, Any]) -> Iterator[Fragments]:
    document = parse_toml(tracked.text("towncrier.toml")) if "towncrier.toml" in tracked else pyproject
    if "towncrier" not in table(document, "tool"):
        return
    settings = table(document, "tool", "towncrier")
    listed = [
        str(kind.get("directory") or kind.get("name", "")).lower() for kind in _tables(settings, "type")
    ]
    types = {kind.lower() for kind in listed or table(settings, "fragment") or _TOWNCRIER_TYPES}
    ignored = [posixpath.basename(str(settings.get("template", ""))), *map(str, _list(settings, "ignore"))]
    package = settings.get("package") or table(pyproject, "project").get("name", "")
    for section in [str(each.get("path", "")) for each in _tables(settings, "section")] or [""]:
        parts = (settings.get("package_dir", ""), package, section, "newsfragments")
        folder = _joined(settings["directory"], section) if "directory" in settings else _joined(*parts)
        waiting = [
            _joined(folder, name)
            for name in tracked.names_in(folder)
            if types.intersection(name.lower().split(".")[1:])
            and not any(fnmatch.fnmatchcase(name.lower(), pattern.lower()) for pattern in ignored)
        ]
        yield Fragments(folder, waiting, "towncrier build --yes --version {version}")


def _scriv(tracked: _Tracked, pyproject: dict[str, Any]) -> Iterator[Fragments]:
    def sections(path: str) -> list[dict[str, Any]]:
        return [own for name, own in read_ini(tracked.text(path)).items() if name in ("scriv", "tool.scriv")]

    def setting(key: str, default: str) -> str:
        return next((str(section[key]) for section in reversed(found) if key in section), default)

    found = [*sections("setup.cfg"), *sections("tox.ini")]
    found += [table(pyproject, "tool", "scriv")] if "scriv" in table(pyproject, "tool") else []
    folder = _joined(setting("fragment_directory", "changelog.d"))
    found += sections(f"{folder}/scriv.ini")
    # Without settings, that folder is scriv's only if the names are too: they start with the date and time.
    names = [
        name
        for name in tracked.names_in(folder)
        if name.endswith((".md", ".rst"))
        and not fnmatch.fnmatchcase(name, setting("skip_fragments", "README.*"))
        and (found or re.match(r"\d{8}_\d{6}_", name))
    ]
    if found or names:
        yield Fragments(
            folder, [_joined(folder, name) for name in names], "scriv collect --version {version}"
        )


def _changesets(tracked: _Tracked, package: str) -> Iterator[Fragments]:
    folders = (f"{'../' * up}.changeset" for up in range(tracked.depth + 1))
    if folder := next((folder for folder in folders if f"{folder}/config.json" in tracked), None):
        # During pre-releases the files stay, and this one lists those that were used.
        used = tracked.text(f"{folder}/pre.json")
        # One may be for other packages of the workspace alone.
        bump = re.compile(rf"""(?m)^\s*["']?{re.escape(package)}["']?\s*:\s*["']?(?:major|minor|patch)""")
        waiting = [
            f"{folder}/{name}"
            for name in tracked.names_in(folder)
            if name.endswith(".md")
            and name.lower() != "readme.md"
            and json.dumps(name.removesuffix(".md")) not in used
            and bump.search(
                tracked.text(f"{folder}/{name}").lstrip().removeprefix("---").partition("\n---")[0]
            )
        ]
        relock = "npm install --package-lock-only" if f"{folder}/../package-lock.json" in tracked else ""
        yield Fragments(folder, waiting, "npx @changesets/cli version", True, relock)


def _reno(tracked: _Tracked) -> Iterator[Fragments]:
    """None of its notes ever waits: they stay, and each belongs to the first tag that has it."""
    settings = tracked.text("releasenotes/config.yaml") or tracked.text("reno.yaml")
    named = re.search(r"""(?m)^notesdir:\s*["']?([\w./-]+)""", settings)
    folder = _joined("releasenotes", named[1] if named else "notes")
    if settings or any(name.endswith(".yaml") for name in tracked.names_in(folder)):
        yield Fragments(folder, [])


def _list(settings: dict[str, Any], key: str) -> list[Any]:
    return settings[key] if isinstance(settings.get(key), list) else []


def _tables(settings: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [table(entry) for entry in _list(settings, key)]


def _joined(*parts: object) -> str:
    return posixpath.normpath(posixpath.join(*map(str, parts)))
