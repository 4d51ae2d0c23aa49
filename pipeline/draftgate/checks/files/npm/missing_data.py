"""Tracked files that the tarball's code reads, and that the tarball lacks."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from draftgate import layout, text
from draftgate.checks.files.npm import own_paths
from draftgate.checks.files.npm.own_paths import Use
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.npm import targets
from draftgate.ecosystems.npm.manifest import MAX_BYTES, Package
from draftgate.ecosystems.protocol import Built
from draftgate.model import Finding

_SCRIPT = re.compile(r"(?!node_modules/).*\.[cm]?js")
_FOR_DEVELOPERS = re.compile(r"(?:.*/)?(?:\.|tsconfig|(?i:readme))[^/]*|.*\.(?:test|spec|config|conf)\.[^/]*")
_COMPILED = re.compile(r".*\.(?:[cm]?ts|[jt]sx|coffee|map|s[ac]ss|less|c|cc|cpp|h|rs)")
_NEVER_PACKED = (".gitignore", ".npmignore", ".npmrc")
_SOURCE_FOLDERS = ("src", "source", "lib")
_IMPLIED_ENDINGS = ("", ".js", ".json", "/index.js")
_KNOWS_ITS_PLACE = re.compile(r"__dirname|import\.meta\.")


class Lack(NamedTuple):
    reader: str
    line: int
    files: dict[str, str]
    """Each tracked file, with the name that the reader expects it under."""
    is_sure: bool


def faults(built: Built) -> Iterator[Finding]:
    tarball, told = built.archive("tarball"), set[str]()
    lacks = sorted(_Reading(built).lacks(), key=lambda lack: (not lack.is_sure, len(lack.files)))
    for lack in (lack for lack in lacks if not told.issuperset(lack.files)):
        told.update(lack.files)
        path, name = next(iter(lack.files.items()))
        what = "this tracked file" if len(lack.files) == 1 else f"{len(lack.files):,} tracked files"
        yield finding(
            "files.missing-data",
            built.source.prefix + path,
            f"{lack.reader}:{lack.line} {'needs' if lack.is_sure else 'may need'} {what}, but the tarball "
            f"lacks {text.some(lack.files.values(), 3)}.",
            _remedy(path, name),
            level="error" if lack.is_sure else None,
            detail="\n".join(lack.files) if len(lack.files) > 1 else "",
            witness=witness.listing(tarball, name),
        )


def _remedy(path: str, name: str) -> str:
    if posixpath.basename(path) in _NEVER_PACKED:
        return "npm leaves out a file of this name. Give it another, and let the code rename its copy."
    if path != name:
        return f"Let the build copy it to {name}, and let `files` take that in."
    return "Add it to `files` in package.json, and see that no .npmignore leaves it out."


class _Reading:
    def __init__(self, built: Built) -> None:
        tarball = built.archive("tarball")
        self._package = Package.in_archive(tarball)
        self._names = {member.name for member in tarball.members}
        self._tracked = sorted(built.source.project_files())
        commands = set(map(posixpath.normpath, self._package.commands.values()))
        scripts = tarball.heads(lambda name: name in commands or _SCRIPT.fullmatch(name), MAX_BYTES)
        self._sources = {name: content.decode("utf-8", "replace") for name, content in scripts}
        self._uses: dict[str, list[Use]] = {}
        self._matches: dict[str, tuple[list[str], dict[str, str]]] = {}

    def lacks(self) -> Iterator[Lack]:
        reached = self._reached()
        # Code that is loaded by a computed name, as a folder of commands is, lies beside what is reached.
        folders = tuple({f"{name.partition('/')[0]}/" for name in reached if "/" in name})
        for reader, source in self._sources.items():
            is_aside = layout.purpose(reader) or _FOR_DEVELOPERS.fullmatch(reader)
            is_beside = reader.startswith(folders) and not is_aside and _KNOWS_ITS_PLACE.search(source)
            if reader in reached or is_beside:
                yield from filter(None, (self._lack(reader, use) for use in self._uses_of(reader)))
        yield from self._only_named(reached)

    def _reached(self) -> set[str]:
        """Returns the scripts that the entry points and the commands import."""
        loaded = (load.file for load in targets.loads(self._package, self._names) if not load.is_doubtful)
        waiting = [*loaded, *map(posixpath.normpath, self._package.commands.values())]
        reached = set[str]()
        for name in waiting:
            if name in self._sources and name not in reached:
                reached.add(name)
                waiting += (path for use in self._uses_of(name) for path in _spellings(use))
        return reached

    def _uses_of(self, reader: str) -> list[Use]:
        if reader not in self._uses:
            self._uses[reader] = own_paths.uses(reader, self._sources[reader])
        return self._uses[reader]

    def _lack(self, reader: str, use: Use) -> Lack | None:
        # A folder above the reader is only the start of another path.
        is_vague = f"{reader}/".startswith(f"{use.path.rstrip('*/')}/") or not use.path.strip("*/.")
        if is_vague or (use.is_import and not self._names.isdisjoint(_spellings(use))):
            return None
        shipped, files = self._match(use.path)
        if use.is_import and "*" not in use.path:
            files = {path: path for path in _spellings(use) if path in self._tracked}
        is_exact = use.path in files.values() or (use.is_import and not shipped)
        if shipped:
            files = {path: name for path, name in files.items() if _is_data(path)}
        files = {path: name for path, name in files.items() if not _COMPILED.fullmatch(path)} or (
            files if "template" in use.path else {}
        )
        if not files or self._has_an_alternative(reader, use):
            return None
        # A branch for the project's own developers may well name its sources, its tests or its settings.
        is_for_users = any(
            layout.purpose(path) in (None, "docs") and not _FOR_DEVELOPERS.fullmatch(path) for path in files
        ) or (is_exact and layout.is_under(use.path, layout.Role.TEMPLATES))
        is_sure = is_for_users and not (shipped or use.may_be_absent or use.path in _SOURCE_FOLDERS)
        return Lack(reader, use.line, files, is_sure) if is_sure or not use.may_be_absent else None

    def _match(self, pattern: str) -> tuple[list[str], dict[str, str]]:
        """Returns what the tarball has of a file, a folder or a pattern, and the tracked files it lacks."""
        if pattern not in self._matches:
            wanted = re.compile("[^/]*".join(map(re.escape, re.split(r"\*+", pattern))) + "(?:/.*)?")
            shipped = list(filter(wanted.fullmatch, self._names))
            files = {path: path for path in filter(wanted.fullmatch, self._tracked)}
            # A compiler moves the code, as from src to dist/esm, and leaves the data behind.
            for depth in range(1, min(3, pattern.count("/") + 1)) if not (shipped or files) else ():
                output = "/".join(pattern.split("/")[:depth])
                sources = (path for path in self._tracked if path.partition("/")[0] in _SOURCE_FOLDERS)
                moved = {path: f"{output}/{path.partition('/')[2]}" for path in sources}
                if any(name.startswith(f"{output}/") for name in self._sources):
                    files |= {path: name for path, name in moved.items() if wanted.fullmatch(name)}
            lacking = {path: name for path, name in files.items() if name not in self._names}
            self._matches[pattern] = shipped, lacking
        return self._matches[pattern]

    def _has_an_alternative(self, reader: str, use: Use) -> bool:
        """Returns whether the reader knows a second place for it, which the tarball has."""
        last = posixpath.basename(use.path)
        others = {other.path for other in self._uses_of(reader) if posixpath.basename(other.path) == last}
        return "*" not in last and any(self._match(path)[0] for path in others - {use.path})

    def _only_named(self, reached: set[str]) -> Iterator[Lack]:
        """Yields the data whose name is in the code, though its path could not be followed."""
        shipped = set(map(posixpath.basename, self._names))
        data = {
            posixpath.basename(path): path
            for path in self._tracked
            if "/" in path and not layout.purpose(path) and _is_data(path)
        }
        placed = [name for name in sorted(reached) if _KNOWS_ITS_PLACE.search(self._sources[name])]
        for reader in sorted(reached) if placed and data.keys() - shipped else ():
            source = self._sources[reader]
            followed = {posixpath.basename(use.path) for use in self._uses_of(reader)}
            for found in re.finditer(r"""(?m)["'`]((?:[\w.-]+/)*([\w.-]+\.\w+))["'`]""", source):
                path = data.get(found[2], "")
                if f"/{path}".endswith(f"/{found[1].lstrip('./')}") and found[2] not in shipped | followed:
                    yield Lack(reader, source.count("\n", 0, found.start()) + 1, {path: path}, False)


def _spellings(use: Use) -> list[str]:
    return [posixpath.normpath(use.path + ending) for ending in _IMPLIED_ENDINGS]


def _is_data(path: str) -> bool:
    if layout.is_under(path, layout.Role.TEMPLATES):
        return True
    return not (_SCRIPT.fullmatch(path) or _COMPILED.fullmatch(path) or _FOR_DEVELOPERS.fullmatch(path))
