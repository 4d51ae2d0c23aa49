"""Tracked data of a shipped package that the wheel lacks."""

import ast
import glob
import json
import posixpath
import re
from collections.abc import Iterator

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution, type_files
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.syntax import parse_python
from draftgate.layout import Role
from draftgate.model import Finding

# Sources of what is built, and notes for those who work on the project.
_NOT_FOR_USERS = re.compile(
    r"\..*|.*\.(?:py|pyx|pxd|pxi|c|cc|cpp|cxx|cu|h|hh|hpp|f|f90|go|m|rs|zig|in|tp|pot|md|rst|proto|ts|tsx|"
    r"scss|sass|less|ipynb|patch|diff|sh|bat|lock|cmake|build|bazel|typed\.txt)|"
    r"(?:readme|license|licence|copying|notice|todo|changes|changelog|authors|requirements|cmakelists|"
    r"makefile|dockerfile|build|vendor|cargo|pyproject|package|tsconfig|ruff|setup|mypy|tox|pytest)(?:[.-].*)?",
    re.IGNORECASE,
)


def faults(built: Built, wheel: Archive) -> Iterator[Finding]:
    types = type_files.left_out(wheel, built.source.project_files())
    yield from _types({name: built.source.prefix + path for name, path in types.items()}, wheel)
    lacking = {name: path for name, path in _lacking(built, wheel).items() if name not in types}
    docs = {name for name in lacking if layout.is_under(name.partition("/")[2], Role.DOCS)}
    sources = [path for name, path in lacking.items() if name.endswith(".po") and name not in docs]
    yield from _translations(sources, wheel)
    data = {name: path for name, path in lacking.items() if not name.endswith(".po")}
    readers = _readers(wheel, {posixpath.basename(name) for name in data})
    others = []
    for name, path in data.items():
        # Another package's code may mean another file of that name.
        package, modules = name.partition("/")[0], readers.get(posixpath.basename(name), ())
        if reader := next((module for module in modules if module.startswith(f"{package}/")), None):
            message = f"{reader} names this tracked file, but it is not in the wheel."
            shown_by = witness.holding(wheel.path, name)
            remedy = _including(name, wheel, ProjectManifest(built.source.project))
            yield finding("files.missing-data", path, message, remedy, level="error", witness=shown_by)
        elif name not in docs:
            others.append(path)
    if others:
        count = text.count(len(others), "tracked data file")
        message = f"{count} of a shipped package would not be in the wheel."
        remedy = "If users need them, include them through the back end's settings for package data."
        yield finding("files.missing-data", others[0], message, remedy, detail="\n".join(others))


def _including(name: str, wheel: Archive, manifest: ProjectManifest) -> str:
    if not manifest.backend.startswith("setuptools"):
        return "Include it through the back end's settings, and see that no ignore rule matches it."
    packages = {
        posixpath.dirname(path) for path in distribution.installed_paths(wheel) if path.endswith(".py")
    }
    owner = max((folder for folder in packages if name.startswith(f"{folder}/")), key=len)
    package, inside = owner.replace("/", "."), json.dumps(glob.escape(name.removeprefix(f"{owner}/")))
    if not manifest.project:
        return f"Add {inside} to the list of `{package}` in `package_data`, in setup.py or setup.cfg."
    key = json.dumps(package) if "." in package else package
    return f"Add {inside} to the list `{key}` under [tool.setuptools.package-data] in pyproject.toml."


def _lacking(built: Built, wheel: Archive) -> dict[str, str]:
    """Returns the name that each lacking file would be installed under, with its path in the repository."""
    installed, tracked = set(distribution.installed_paths(wheel)), built.source.project_files()
    packages = {posixpath.dirname(path) for path in installed if path.endswith(".py")} - {""}
    with_code = {posixpath.dirname(path) for path in tracked if path.endswith(".py")}
    found = {}
    for top, root in distribution.source_roots(wheel, tracked).items():
        for path in (path for path in tracked if path.startswith(f"{root}{top}/")):
            name = path.removeprefix(root)
            if name in installed or _NOT_FOR_USERS.fullmatch(posixpath.basename(name)):
                continue
            owner = posixpath.dirname(name)
            while owner and owner not in packages and root + owner not in with_code:
                owner = posixpath.dirname(owner)
            # A subpackage that is left out as a whole is told of elsewhere.
            below = posixpath.dirname(name).removeprefix(owner).split("/")
            if owner in packages and not any(part.startswith(".") or layout.is_test(part) for part in below):
                found[name] = built.source.prefix + path
    return found


def _types(lacking: dict[str, str], wheel: Archive) -> Iterator[Finding]:
    if lacking:
        # A marker comes first, since without it no stub counts.
        names = sorted(lacking, key=lambda name: name.endswith(".pyi"))
        yield finding(
            "files.missing-data",
            lacking[names[0]],
            f"Users' type checkers need what is tracked, but not in the wheel: {text.some(names, 3)}.",
            "Include `py.typed` and `*.pyi` through the back end's settings for package data.",
            level="error",
            detail="\n".join(map(lacking.__getitem__, names)) if names[1:] else "",
            witness=witness.holding(wheel.path, names[0]),
        )


def _translations(sources: list[str], wheel: Archive) -> Iterator[Finding]:
    """Yields a finding if there are `.po` files but no compiled catalogue, without which they are useless."""
    installed = distribution.installed_paths(wheel)
    if any(path.endswith(".mo") for path in installed):
        return
    shipped = (wheel.where(path) for path in installed if path.endswith(".po") and "/LC_MESSAGES/" in path)
    if paths := [*sources, *shipped]:
        yield finding(
            "files.missing-data",
            paths[0],
            f"{text.count(len(paths), 'translation')} would not work: the wheel has no compiled catalogue "
            f"(.mo).",
            "Add the command that compiles them to the `prepare` setting, and let the back end include them.",
            detail="\n".join(paths),
        )


def _readers(wheel: Archive, basenames: set[str]) -> dict[str, list[str]]:
    """Returns, for each of these file names, the shipped modules in which a string names it."""
    found: dict[str, list[str]] = {}
    wanted = {name.encode("utf-8", "replace") for name in basenames if "." in name and name != "py.typed"}
    for member, content in wheel.streams() if wanted else ():
        module = distribution.installed_path(member.name) or ""
        if not module.endswith(".py") or layout.is_test(module.removesuffix(".py").replace("/", ".")):
            continue
        source = content.read()
        is_named = wanted.intersection(re.findall(rb"""[^\s/'"]+(?=['"])""", source))
        for node in ast.walk(tree) if is_named and (tree := parse_python(source)) else ():
            value = node.value if isinstance(node, ast.Constant) else None
            if isinstance(value, str) and not re.search(r"\s|://", value):
                found.setdefault(posixpath.basename(value), []).append(module)
    return found
