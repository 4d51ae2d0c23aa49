"""The files that a package.json promises, and how each is meant to be loaded."""

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from draftgate.ecosystems.npm.manifest import Package

MOST_OF_A_PATTERN = 100
_STANDARD_CONDITIONS = {
    "import",
    "require",
    "default",
    "node",
    "node-addons",
    "module-sync",
    "types",
    "browser",
    "module",
}
_SCRIPT = re.compile(r".*\.[cm]?js")


class PromisedFile(NamedTuple):
    field: str
    path: str
    is_standard: bool = True
    """False under a condition that only the project's own tools may know."""

    def spellings(self) -> list[str]:
        """Returns the paths that Node and TypeScript try. `exports` and `bin` allow only the exact one."""
        path = posixpath.normpath(self.path)
        if self.field.startswith(("exports", "bin")):
            return [posixpath.normpath(f"{path}/*") if self.path.endswith("/") else path]
        endings = (
            (".d.ts", "/index.d.ts")
            if self.field in ("types", "typings")
            else (".js", ".json", ".node", "/index.js", "/index.json")
        )
        return [path, *(posixpath.normpath(path + ending) for ending in endings)]

    def among(self, names: Collection[str]) -> list[str]:
        return [
            name
            for spelling in self.spellings()
            for name in (matching(spelling, names) if "*" in spelling else [spelling])
            if name in names
        ]


class Load(NamedTuple):
    specifier: str
    how: str
    """It is `import` or `require`."""
    file: str
    is_from_a_pattern: bool = False
    is_doubtful: bool = False
    """A pattern for the whole package also takes in files that were never meant to be loaded."""


def declared(package: Package) -> Iterator[PromisedFile]:
    for key in filter(package.string, ("main", "module", "types", "typings", "browser")):
        yield PromisedFile(key, package.string(key))
    yield from (PromisedFile(f"bin.{name}", path) for name, path in package.commands.items())
    for subpath, value in subpaths(package).items():
        yield from _leaves(f'exports["{subpath}"]', value, is_standard=True)


def subpaths(package: Package) -> dict[str, Any]:
    exports = package.fields.get("exports")
    if isinstance(exports, dict) and any(key.startswith(".") for key in exports):
        return exports
    return {".": exports} if exports else {}


def loads(package: Package, names: Collection[str]) -> Iterator[Load]:
    """Yields what a user of Node could ask for, which leaves out an entry that is for browsers alone."""
    exported = subpaths(package)
    if not exported:
        for file in filter(
            _SCRIPT.fullmatch, PromisedFile("main", package.string("main") or "index").among(names)[:1]
        ):
            yield from (
                Load(package.name, how, file) for how in _ways(package, file, file, is_explicit=False)
            )
    hidden = [subpath for subpath, value in exported.items() if value is None]
    for subpath, value in exported.items():
        imported, required = _resolved(value, "import"), _resolved(value, "require")
        is_explicit = '"require"' in repr(value).replace("'", '"')
        for how in _ways(package, imported, required, is_explicit=is_explicit):
            path = posixpath.normpath(str(imported if how == "import" else required))
            files = matching(path, names) if "*" in subpath else {path: ""}
            for file, star in list(files.items())[:MOST_OF_A_PATTERN]:
                asked = subpath.replace("*", star)
                is_own = "*" not in subpath or (
                    asked not in exported and not any(matching(blocked, [asked]) for blocked in hidden)
                )
                if file in names and _SCRIPT.fullmatch(file) and is_own:
                    yield Load(package.name + asked[1:], how, file, "*" in subpath, path.startswith("*"))


def _ways(package: Package, imported: str | None, required: str | None, *, is_explicit: bool) -> list[str]:
    is_module = (required or "").endswith(".mjs") or (
        package.string("type") == "module" and not (required or "").endswith(".cjs")
    )
    return ["import"] * bool(imported) + ["require"] * bool(required and (is_explicit or not is_module))


def _resolved(value: Any, how: str) -> str | None:
    if isinstance(value, dict):
        value = [inner for condition, inner in value.items() if condition in ("node", how, "default")]
    if isinstance(value, list):
        return next(filter(None, (_resolved(option, how) for option in value)), None)
    return value if isinstance(value, str) else None


def _leaves(field: str, value: Any, *, is_standard: bool) -> Iterator[PromisedFile]:
    if isinstance(value, str):
        yield PromisedFile(field, value, is_standard)
    elif isinstance(value, list):
        yield from (leaf for option in value for leaf in _leaves(field, option, is_standard=is_standard))
    elif isinstance(value, dict):
        for condition, inner in value.items():
            is_known = condition.partition("@")[0] in _STANDARD_CONDITIONS
            yield from _leaves(f"{field}.{condition}", inner, is_standard=is_standard and is_known)


def matching(pattern: str, names: Collection[str]) -> dict[str, str]:
    """Returns each name that matches, with what `*` stands for in it."""
    first, *rest = map(re.escape, pattern.split("*"))
    expression = re.compile(first + ("(.+)" + r"(?:\1)".join(rest) if rest else "()"))
    return {name: found[1] for name in names if (found := expression.fullmatch(name))}
