"""Whether a project knows that a module needs a package: it lists it somewhere, or released so before."""

import contextlib
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from packaging.utils import canonicalize_name

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.checks.install.python.packages import Fetcher, Packages, gives
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import declared, development, distribution, written_imports
from draftgate.ecosystems.python.config_files import read_ini, read_toml, table
from draftgate.ecosystems.python.import_names import may_provide
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.written_imports import Import
from draftgate.errors import Blocked, TooLarge
from draftgate.filesystem.files import read_text

_MOST_BYTES = 1 << 20
_LISTS = re.compile(r"(?:.*/)?(?:[^/]*req[^/]*(?:/[^/]+)?\.(?:txt|in|pip)|environment[^/]*\.ya?ml)")
_INSTRUCTIONS = re.compile(r"(?i).*(?:\.(?:ya?ml|md|rst|sh)|noxfile\.py|makefile|justfile|dockerfile)")
_INSTALLS = re.compile(r"\.install\(([^)]*)|\b(?:(?:pip3?|conda) install|(?:uv|poetry) add)((?:.*\\\n)*.*)")
_NAME = r"[A-Za-z][\w.-]*"


class KnownNeeds:
    """Everything is read when it is first asked for, since a healthy project never asks."""

    def __init__(self, built: Built, fetcher: Fetcher, previous: Callable[[], Archive | None]) -> None:
        self._source = built.source
        self._wheel = built.archive("wheel")
        self._project = distribution.declared_by(self._wheel)
        self._fetcher = fetcher
        self._previous = previous
        self._fetched: dict[tuple[str, ...], Packages] = {}

    def listed_as(self, module: str) -> str | None:
        """Returns the name under which the project lists the package that gives a module."""
        return self._provider(module, self._required, self._mentioned)

    def is_as_before(self, module: str, path: str, statement: list[Import]) -> bool:
        """Returns whether the previous wheel had that statement's need too, and did not declare it either."""
        before = self._previous()
        if before is None:
            return False
        old, new = _digests(before), _digests(self._wheel)
        needs = {(written.name.partition(".")[0], written.when) for written in statement}
        # A module that was there, and did without the package, has users whom this breaks.
        is_same = (path in old and old[path] == new.get(path)) or any(
            (written.name.partition(".")[0], written.when) in needs
            and (written.path == path or path not in old)
            for written in self._written_before
        )
        dropped = sorted(_production_names(before) - _production_names(self._wheel))
        return is_same and not self._provider(module, dropped, [])

    def ran_as_before(self, paths: list[str]) -> bool:
        """Returns whether the previous wheel had these files too, and no data that this one lacks."""
        before = self._previous()
        old, new = _digests(before) if before else {}, _digests(self._wheel)
        data = (path for path in old if not path.endswith(".py") and ".dist-info/" not in path)
        return all(old.get(path) == new.get(path) for path in paths) and all(path in new for path in data)

    def _provider(self, module: str, required: list[str], mentioned: list[str]) -> str | None:
        """A name that does not tell is looked up, if it is a requirement and not just a word in a text."""
        if named := next((name for name in (*required, *mentioned) if may_provide(name, module)), None):
            return named
        asked = tuple(name for name in required if not layout.TOOL_BESIDE_THE_TESTS.fullmatch(name))
        if asked not in self._fetched:
            self._fetched[asked] = self._fetcher.fetch_all(asked) if asked else {}
        fetched = self._fetched[asked]
        giving = [name for name, package in fetched.items() if gives(package, module)]
        unseen = (name for name in (*required, *mentioned) if name not in fetched and name[:6] != "types-")
        return next(iter(giving or (name for name in unseen if _ends_as(name, module))), None)

    @cached_property
    def _written_before(self) -> list[Import]:
        before = self._previous()
        return written_imports.read(before, with_tests=True) if before else []

    @cached_property
    def _required(self) -> list[str]:
        manifest = ProjectManifest(self._source.project)
        lines = [str(needed) for listed in self._project.extras.values() for needed in listed]
        for needs in development.declared_lists(manifest, self._project):
            with contextlib.suppress(Blocked):
                lines += development.spell_out(needs.lines, manifest, self._project)
        lines += table(manifest.pyproject, "build-system").get("requires", [])
        in_pyproject = table(manifest.pyproject, "tool", "tox")
        inis = (manifest.text("tox.ini"), manifest.text("setup.cfg"), in_pyproject.get("legacy_tox_ini", ""))
        for settings in (*map(read_ini, inis), read_toml(manifest.folder / "tox.toml"), in_pyproject):
            # Whatever tox's factors are, as in `py311-dj52: Django`.
            lines += (re.sub(r"^[\w!,{}. -]+:\s", "", line.strip()) for line in _tox_lines(settings))
        wanted = (needed for needed in declared.requirements(lines) if not needed.url)
        return sorted(
            {canonicalize_name(needed.name) for needed in wanted if not self._project.is_self(needed)}
        )

    @cached_property
    def _mentioned(self) -> list[str]:
        """The names in other lists, and in the commands that install packages for CI or for a reader."""
        names = []
        for entry in self._source.files:
            is_list, file = _LISTS.fullmatch(entry.path), self._source.root / entry.path
            if (is_list or _INSTRUCTIONS.fullmatch(entry.path)) and not file.is_symlink():
                with contextlib.suppress(TooLarge):
                    content = read_text(file, _MOST_BYTES)
                    names += re.findall(rf"(?m)^(?:\s*- )?({_NAME})", content) if is_list else []
                    for arguments in map("".join, _INSTALLS.findall(content)):
                        names += re.findall(rf"""(?<![^\s"']){_NAME}""", arguments)
        return sorted(set(map(canonicalize_name, names)) - {canonicalize_name(self._project.name)})


def _ends_as(name: str, module: str) -> bool:
    """Returns whether a name is the module's after a prefix, as those of a framework's add-ons are."""
    words, parts = module.partition(".")[0].lower().strip("_").split("_"), name.split("-")
    endings = ["".join(parts[start:]) for start in range(len(parts))]
    # One word at the end of another may be there by chance.
    return endings[0].endswith("".join(words)) if words[1:] else words[0] in endings


def _tox_lines(settings: dict[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _tox_lines(value)
        elif key == "deps":
            yield from map(str, value) if isinstance(value, list) else str(value).splitlines()


def _digests(wheel: Archive) -> dict[str, str]:
    return {distribution.installed_path(each.name) or each.name: each.sha256 for each in wheel.members}


def _production_names(wheel: Archive) -> set[str]:
    project = distribution.declared_by(wheel)
    needed = project.with_extras(project.feature_extras(), production=True)
    return {canonicalize_name(requirement.name) for requirement in needed}
