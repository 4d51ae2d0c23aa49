"""Readers of each tool's lock. They may raise any of `parsing.MALFORMED`."""

import functools
import os
import re
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.ecosystems.python import declared, markers, poetry, requirements_file
from draftgate.ecosystems.python.locks.graph import Edge, Lock, Locked, merged
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.requirements_file import Line
from draftgate.model import Release
from draftgate.policy import parsing

MAX_BYTES = 256 << 20
_ORIGINS = {
    "a version control repository": {"git", "hg", "svn", "vcs"},
    "a URL": {"url"},
    "a URL or a file": {"archive", "file"},
    "a local path": {"path", "directory", "editable", "virtual"},
}
# Several checks read one lock, each from its own copy of the source.
_parsed = functools.lru_cache(maxsize=1)(parsing.from_toml)
_PARSING = threading.Lock()


def _outside_an_index(keys: Iterable[str]) -> str:
    origin = next((origin for origin, marks in _ORIGINS.items() if marks.intersection(keys)), None)
    return f"it comes from {origin}, not from an index" if origin else ""


def toml_document(path: Path) -> dict[str, Any]:
    """Returns the file's tables. Its callers share them, so none may change them."""
    with _PARSING:
        return _parsed(_content(path))


def _content(path: Path) -> str:
    return text.read_bytes(path, MAX_BYTES).decode("utf-8-sig")


def _any_of(conditions: Iterable[str]) -> markers.Condition:
    return functools.reduce(markers.either, map(markers.parse, conditions), markers.NEVER) or markers.ALWAYS


def _release(entry: dict[str, Any]) -> Release:
    return canonicalize_name(entry["name"]), entry.get("version", "")


def _main(entries: Sequence[dict[str, Any]]) -> frozenset[Release] | None:
    """Returns the packages outside development groups, or None: Poetry 1.5 to 2.0 recorded no groups."""
    groups = [entry.get("groups") or [entry.get("category")] for entry in entries]
    if [None] in groups:
        return None
    # Any other group may be a feature's extra, unless the lock is Poetry's, which keeps those in `main`.
    is_poetry = any("python-versions" in entry for entry in entries)
    return frozenset(
        _release(entry)
        for entry, names in zip(entries, groups, strict=True)
        if any(name == "main" if is_poetry else not declared.is_for_development(name) for name in names)
    )


def _exactly(dependency: dict[str, Any]) -> str:
    """Returns the specifier that admits only the version that a lock file gives a dependency, if any."""
    return f"==={dependency['version']}" if "version" in dependency else ""


def read_uv(path: Path) -> Lock:
    def edge(entry: dict[str, Any]) -> Edge:
        extras, condition = frozenset(entry.get("extra", ())), markers.parse(entry.get("marker"))
        return Edge(entry["name"], extras, condition, _exactly(entry))

    document = toml_document(path)
    if document["version"] != 1:
        raise ValueError(f"its format, version {document['version']}, is newer than draftgate knows")
    packages = []
    for entry in document.get("package", ()):
        needs = {"": entry.get("dependencies", ()), **entry.get("optional-dependencies", {})}
        edges = {extra: [*map(edge, entries)] for extra, entries in needs.items()}
        condition = markers.selecting(_any_of(entry.get("resolution-markers", ())), ())
        why = _outside_an_index(entry["source"])
        packages.append(Locked(entry["name"], entry.get("version", ""), edges, condition, why))
    at_the_root = (entry["name"] for entry in document.get("package", ()) if "." in entry["source"].values())
    members = frozenset(document.get("manifest", {}).get("members") or at_the_root)
    return Lock(merged(packages), document.get("requires-python", ""), members=members)


def read_poetry(path: Path) -> Lock:
    document = toml_document(path)
    packages = []
    for entry in document["package"]:
        needs = entry.get("dependencies", {})
        edges = {"": [Edge.of(needed) for needed in poetry.requirements(needs, optional=False)]}
        for extra, lines in entry.get("extras", {}).items():
            names = {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in lines}
            edges[canonicalize_name(extra)] = [
                edge._replace(condition=markers.selecting(edge.condition, [extra]))
                for edge in map(Edge.of, poetry.requirements(needs))
                if edge.name in names
            ]
        by_group = entry.get("markers", {})
        condition = markers.parse(by_group.get("main") if isinstance(by_group, dict) else by_group)
        why = _outside_an_index([entry.get("source", {}).get("type", "")])
        name, system = canonicalize_name(entry["name"]), markers.without_selectors(condition)
        packages.append(Locked(name, entry["version"], edges, system, why))
    requires_python = poetry.specifier(document["metadata"].get("python-versions", "*"))
    return Lock(merged(packages), requires_python, main=_main(document["package"]))


def read_pdm(path: Path) -> Lock:
    document = toml_document(path)
    packages = []
    for entry in document.get("package", ()) if document["metadata"] else ():
        lines = (re.sub(r"^-e .*#egg=", "", line) for line in entry.get("dependencies", ()))
        edges = [Edge.of(Requirement(line)) for line in lines]
        by_extra: dict[str, list[Edge]] = {
            canonicalize_name(extra): edges for extra in entry.get("extras") or [""]
        }
        condition = markers.parse(entry.get("marker"))
        packages.append(Locked(*_release(entry), by_extra, condition, _outside_an_index(entry)))
    targets = [target.get("requires_python", "") for target in document["metadata"].get("targets", ())]
    requires_python = declared.specifier(targets[0]) if len(targets) == 1 else ""
    return Lock(merged(packages), requires_python, main=_main(document.get("package", ())))


def read_pylock(path: Path, extras: Iterable[str] | None = None) -> Lock:
    # `packaging.pylock` would refuse the whole lock file for the lack of a field that no audit needs.
    document = toml_document(path)
    if not document["lock-version"].startswith("1."):
        raise ValueError(f"its format, version {document['lock-version']}, is newer than draftgate knows")
    if extras is None:
        extras = [extra for extra in document.get("extras", ()) if not declared.is_for_development(extra)]
    groups = [group for group in document.get("default-groups", ()) if not declared.is_for_development(group)]
    production, development = [], []
    for entry in document.get("packages", ()):
        condition = markers.parse(entry.get("marker"))
        needs = entry.get("dependencies", ())
        edges = [Edge(canonicalize_name(needed["name"]), specifier=_exactly(needed)) for needed in needs]
        why = _outside_an_index(entry) or ("" if "version" in entry else "the lock gives it no version")
        package = Locked(*_release(entry), {"": edges}, condition, why)
        if selected := markers.selecting(condition, extras, groups):
            production.append(package._replace(condition=selected))
        else:
            development.append(package._replace(condition=markers.without_selectors(condition)))
    return Lock(merged(production), document.get("requires-python", ""), True, tuple(development))


def read_pipenv(path: Path) -> Lock:
    def packages(section: dict[str, Any]) -> list[Locked]:
        return [
            Locked(
                canonicalize_name(name),
                entry.get("version", "").removeprefix("=="),
                {},
                markers.without_selectors(markers.parse(entry.get("markers"))),
                _outside_an_index(entry.keys() - {"editable"})
                or ("" if entry.get("version", "").startswith("==") else "the lock gives it no version"),
            )
            for name, entry in section.items()
            if entry.get("path", entry.get("file")) not in (".", "./")
        ]

    document = parsing.from_json(_content(path))
    production, development = packages(document["default"]), packages(document.get("develop", {}))
    return Lock(production, is_flat=True, development=tuple(development))


def read_requirements(path: Path) -> Lock:
    lines = list(requirements_file.read(path))
    pins: dict[str, list[Requirement]] = {}
    for line in lines:
        if line.requirement and _pin(line.requirement):
            pins.setdefault(canonicalize_name(line.requirement.name), []).append(line.requirement)
    packages = []
    needs: dict[str, list[Edge]] = {}
    for line in lines:
        is_the_project = line.is_location and re.fullmatch(r"(?:file:)?\./?(?:\[.*\])?", line.text)
        if not line.is_constraint and not is_the_project:
            for package in _packages_on(line, pins):
                packages.append(package)
                for parent in line.via:
                    pin = f"==={package.version}" if package.version else ""
                    needs.setdefault(canonicalize_name(parent), []).append(Edge(package.name, specifier=pin))
    linked = [package._replace(edges={"": needs.get(package.name, [])}) for package in merged(packages)]
    return Lock(linked, is_flat=True)


def _packages_on(line: Line, pins: dict[str, list[Requirement]]) -> list[Locked]:
    requirement, place = line.requirement, f"({line.file.name}:{line.number})"
    if requirement is None:
        egg = re.search(r"[#&]egg=([\w.-]+)", line.text)
        name = egg[1] if egg else _local_name(line) or _last_part(line)
        if line.is_location:
            return [
                Locked(name, "", {}, unauditable=f"it is a path or a URL, not a release on an index {place}")
            ]
        return [Locked(name, "", {}, unauditable=f"its line cannot be read {place}")]
    name = canonicalize_name(requirement.name)
    condition = markers.without_selectors(markers.parse(requirement.marker))
    if requirement.url:
        origin = "git" if re.match(r"\w+\+", requirement.url) else "file"
        return [Locked(name, "", {}, condition, _outside_an_index([origin]))]
    if version := _pin(requirement):
        return [Locked(name, version, {}, condition)]
    return [
        Locked(name, _pin(pinned), {}, markers.both(condition, markers.parse(pinned.marker)))
        for pinned in pins.get(name, ())
    ] or [Locked(name, "", {}, condition, f"it is not pinned to one version {place}")]


def _local_name(line: Line) -> str:
    """Returns the name of the package in the folder that a line points to, if there is one."""
    folder = line.file.parent / line.text.partition("[")[0]
    return canonicalize_name(ProjectManifest(folder).name or "") if os.path.isdir(folder) else ""  # noqa: PTH112


def _last_part(line: Line) -> str:
    """Returns the end of an address, since the whole may hold a password or a path of this machine."""
    return line.text.rstrip("/").rpartition("/")[2] if line.is_location or "://" in line.text else line.text


def _pin(requirement: Requirement) -> str:
    exact = (clause.version for clause in requirement.specifier if clause.operator in ("==", "==="))
    return next((version for version in exact if "*" not in version), "")
