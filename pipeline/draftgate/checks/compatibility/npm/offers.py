"""Which of the previous tarball's subpaths and members its users were offered."""

import functools
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.ecosystems.npm import targets
from draftgate.ecosystems.npm.manifest import Package
from draftgate.layout import Role

_SCRIPTS = (".js", ".cjs", ".mjs")
_DECLARATIONS = (".d.ts", ".d.cts", ".d.mts")
_MOST_DECLARED_BYTES = 16 << 20
_DECLARED_MEMBER = re.compile(
    r"(?m)(?:^|[{;])[ \t]*(?:(?!private )\w+ +){0,4}"
    r"([\w$]+)\??[ \t]*[(<:]"
)


class Subpath(NamedTuple):
    specifier: str
    file: str
    is_offered: bool
    ways: tuple[str, ...] = ()
    """How to load it. With none, it is only resolved."""


class Offers:
    def __init__(self, tarball: Archive, pages: list[str]) -> None:
        self._tarball, self._manual = tarball, "\n".join(pages)
        self.package = Package.in_archive(tarball)
        self._files = {member.name for member in tarball.members}
        pattern = rf"""(?:['"`]|node_modules/)({re.escape(self.package.name)}/[\w./@-]*\w)"""
        self._named = set(re.findall(pattern, self._manual))

    def subpaths(self, kept: set[str]) -> list[Subpath]:
        """Returns what users could ask for. `kept` are the files that the new tarball has."""
        found: dict[str, Subpath] = {}
        commands = set(map(posixpath.normpath, self.package.commands.values()))
        for subpath in (*self._entries(kept), *self._other_files()):
            # To load a command is to run it.
            found.setdefault(
                subpath.specifier, subpath._replace(ways=()) if subpath.file in commands else subpath
            )
        return list(found.values())

    def has_member(self, name: str) -> bool:
        """JavaScript does not show what TypeScript made private, but the declarations do."""
        return self._declared is None or name in self._declared or f".{name}(" in self._manual

    def _entries(self, kept: set[str]) -> Iterator[Subpath]:
        # A pattern gives only its first files, so those that are gone are asked about apart.
        for load in (
            *targets.loads(self.package, self._files),
            *targets.loads(self.package, self._files - kept),
        ):
            tail = load.specifier.removeprefix(f"{self.package.name}/")
            # A pattern that only opens a folder also takes in what a bundler happened to write there.
            is_incidental = load.is_from_a_pattern and (
                load.is_doubtful or tail == load.file or "/_" in load.specifier
            )
            is_offered = not is_incidental or load.specifier in self._named
            yield Subpath(load.specifier, load.file, is_offered, ("import", "require") if is_offered else ())
        for key, value in targets.subpaths(self.package).items():
            if value and "*" not in key and not key.endswith("/"):
                yield Subpath(self.package.name + key[1:], str(value), True)

    def _other_files(self) -> Iterator[Subpath]:
        """Without `exports`, any file can be asked for. Without a main entry too, that is the interface."""
        if targets.subpaths(self.package):
            return
        is_all = not any(targets.loads(self.package, self._files)) and not self.package.commands
        for specifier in sorted(self._named):
            promised = targets.PromisedFile("main", specifier.removeprefix(f"{self.package.name}/"))
            for file in promised.among(self._files)[:1]:
                yield Subpath(specifier, file, True, ("import", "require") if file.endswith(_SCRIPTS) else ())
        for file in sorted(self._files):
            is_aside = layout.is_under(file, Role.SUITE, Role.EXAMPLES, Role.BENCHMARKS, Role.HIDDEN)
            if file == "package.json" or (file.endswith(_SCRIPTS) and not is_aside and file[0] != "."):
                is_offered = is_all and "/" not in file and file[0] != "_" and file.count(".") == 1
                yield Subpath(f"{self.package.name}/{file}", file, is_offered)

    @functools.cached_property
    def _declared(self) -> set[str] | None:
        files = self._tarball.read(lambda name: name.endswith(_DECLARATIONS), _MOST_DECLARED_BYTES).values()
        texts = [content.decode("utf-8", "replace") for content in files]
        return {name for each in texts for name in _DECLARED_MEMBER.findall(each)} if texts else None
