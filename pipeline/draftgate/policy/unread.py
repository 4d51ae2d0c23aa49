"""Settings that someone wrote and a run does not read, each as a notice that names the file."""

import contextlib
import difflib
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from draftgate import text
from draftgate.errors import UsageError
from draftgate.policy import exceptions, file_list, parsing
from draftgate.policy.loading import POLICY_FILE, Reader
from draftgate.policy.settings import Settings

_FILES = {"policy": POLICY_FILE, "exceptions": exceptions.FILE, "files": file_list.FILE}
_KEYS = {POLICY_FILE: Settings.__struct_fields__, exceptions.FILE: exceptions.Exceptions.__struct_fields__}
_DATA_SUFFIXES = ("", ".cfg", ".ini", ".json", ".tml", ".toml", ".txt", ".yaml", ".yml")
_SETTINGS_FOLDERS = ("config", "github", "gitea", "ci")
_LIST_LINE = re.compile(r"(?m)^(?:wheel|sdist|tarball|snapshot|asset)!")
_INI_SECTION = re.compile(r"(?im)^\[(?:tool[:.])?draft[-_]?gate\b")
_PLACES = f"[tool.draftgate] in pyproject.toml, or {POLICY_FILE}"


class Files(NamedTuple):
    """A project's files, in a commit or on the disk."""

    names: Callable[[str], list[str]]
    """Returns the names in a folder, whose path is empty or ends in a slash."""
    read: Reader

    def text(self, path: str) -> str | None:
        try:
            content = self.read(path)
        except (OSError, UsageError):
            # A notice must not stop the run. Random text stands for a file that is there, and like no other.
            return os.urandom(16).hex()
        return None if content is None else text.decode(content)


def uncommitted(disk: Files, commit: Files, settings: Settings) -> Iterator[str]:
    """Yields a notice for each file of settings that the commit does not have as the disk does."""
    named = [settings.ledger.file] if settings.ledger else []
    named += [settings.fixtures.manifest] if settings.fixtures else []
    for path in (*_FILES.values(), *named, ".secrets.baseline"):
        if (written := disk.text(path)) is None or written == (committed := commit.text(path)):
            continue
        if committed is None:
            yield f"{path} was not read, because it is not in the commit. Commit it, even if git ignores it."
        else:
            yield f"{path} differs from the commit's, and only the commit's was read."
    if (table := _own_table(disk)) is not None and table != _own_table(commit):
        yield "[tool.draftgate] in pyproject.toml differs from the commit's, and only the commit's was read."


def misplaced(files: Files) -> Iterator[str]:
    """Yields a notice for each file or table that seems meant for us, under a name that we do not read."""
    top = files.names("")
    own = [f"{name}/" for name in top if _is_near(name, "release") or _is_near(name, "draftgate")]
    shared = [f"{name}/" for name in top if _letters(name) in _SETTINGS_FOLDERS]
    for folder in ("", *own, *shared):
        for path in (folder + name for name in (files.names(folder) if folder else top)):
            if path in _FILES.values():
                if files.text(path) is None:
                    yield f"{path} was not read, because it is a folder or a link that leads to no file."
            elif meant := _meant_as(files, path, in_own_folder=folder in own):
                yield f"{path} was not read. If it is meant for draftgate, move its content to {meant}."
    for path in (name for name in ("setup.cfg", "tox.ini") if name in top):
        if _INI_SECTION.search(files.text(path) or ""):
            yield f"The draftgate section of {path} was not read. Settings go in {_PLACES}."
    for path in (name for name in top if name == "package.json" or _is_near(name, "pyproject.toml")):
        for place in _tables(_document(files, path)):
            if (path, place) != ("pyproject.toml", "tool.draftgate"):
                yield f"`{place}` in {path} was not read. Settings go in {_PLACES}."


def above(top: Files, project: Files) -> Iterator[str]:
    """Yields a notice for each file at the top of the repository whose like a project below it lacks."""
    has_settings = project.text(POLICY_FILE) is not None or _own_table(project) is not None
    found = [path for path in _FILES.values() if top.text(path) is not None and project.text(path) is None]
    found += ["[tool.draftgate]"] * (_own_table(top) is not None)
    for name in found:
        if not has_settings or name in (exceptions.FILE, file_list.FILE):
            yield f"{name} at the top of the repository was not read: each project's folder has its own."


def _meant_as(files: Files, path: str, *, in_own_folder: bool) -> str | None:
    """Returns the file that this one seems to stand for. Outside our folder, a common name is not enough."""
    name = posixpath.basename(path).lstrip(".").lower()
    stem, suffix = name.partition(".")[0], posixpath.splitext(name)[1]
    if suffix not in _DATA_SUFFIXES:
        return None
    rest = _letters(stem).replace("draftgate", "")
    by_name = next((file for word, file in _FILES.items() if _is_near(rest, word)), None)
    is_ours = "draftgate" in _letters(stem)
    if is_ours and rest in ("", "rc", "config", "settings"):
        by_name = POLICY_FILE
    is_beside_ours = path.startswith("release/") and suffix in (".toml", ".txt")
    if not (by_name or is_beside_ours or is_ours) or not (content := files.text(path)):
        return None
    # A file with no suffix may well be a script.
    if by_name and (in_own_folder or is_ours) and not content.startswith("#!"):
        return by_name
    if _LIST_LINE.search(content):
        return file_list.FILE
    keys = _document(files, path).keys()
    return next((file for file, known in _KEYS.items() if keys and keys <= {*known}), None)


def _tables(document: dict[str, Any], parents: str = "") -> Iterator[str]:
    """Yields the place of each table that has our name and one of our settings."""
    for key, table in document.items():
        if isinstance(table, dict) and "dependencies" not in key.lower():
            if _is_near(key.rpartition(".")[2], "draftgate") and table.keys() & _KEYS[POLICY_FILE]:
                yield parents + (f'"{key}"' if "." in key else key)
            else:
                yield from _tables(table, f"{parents}{key}.")


def _own_table(files: Files) -> object:
    tools = _document(files, "pyproject.toml").get("tool")
    return tools.get("draftgate") if isinstance(tools, dict) else None


def _document(files: Files, path: str) -> dict[str, Any]:
    parse = parsing.from_json if path.endswith(".json") else parsing.from_toml
    with contextlib.suppress(ValueError):
        if isinstance(document := parse(files.text(path) or ""), dict):
            return document
    return {}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _is_near(name: str, word: str) -> bool:
    return bool(difflib.get_close_matches(_letters(name), [_letters(word)], cutoff=0.8))
