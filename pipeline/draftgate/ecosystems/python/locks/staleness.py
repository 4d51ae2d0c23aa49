"""Whether a lock still matches what the project declares.

This is read from the files, not asked of the tool: that needs no network, and gives one answer
whichever index the maintainer uses.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, canonicalize_version

from draftgate.ecosystems.python import declared, locks, markers, poetry
from draftgate.ecosystems.python.locks.formats import toml_document
from draftgate.ecosystems.python.locks.graph import Edge, Lock
from draftgate.ecosystems.python.manifest import Manifest, read_toml, table


def differences(path: Path, manifest: Manifest) -> list[str]:
    lock, tool = locks.read(path), locks.tool_of(path)
    if tool is locks.UV:
        return list(_against_uv_record(toml_document(path), manifest))
    if tool is locks.PIPENV:
        pipfile = read_toml(manifest.folder / "Pipfile")
        wanted = [
            each
            for section in ("packages", "dev-packages")
            for each in poetry.requirements(table(pipfile, section))
        ]
        return list(_unmet((each for each in wanted if not each.url), lock, ""))
    project = manifest.declared
    if project is None:
        return []
    if tool.name == "Poetry":
        found = list(_unmet(project.with_extras(project.extras), lock, project.requires_python))
        recorded = table(toml_document(path), "metadata").get("content-hash")
        if not found and recorded and recorded not in _poetry_hashes(manifest):
            return ["the dependencies in pyproject.toml have changed since it was written"]
        return found
    # These tools may lock some extras only, and may be told to override a requirement.
    overridden = {
        *map(canonicalize_name, table(manifest.pyproject, "tool", "pdm", "resolution", "overrides"))
    }
    needed = (each for each in project.with_extras(()) if canonicalize_name(each.name) not in overridden)
    return list(_unmet(needed, lock, project.requires_python))


def _unmet(requirements: Iterable[Requirement], lock: Lock, requires_python: str) -> Iterator[str]:
    for edge in map(Edge.of, requirements):
        if not markers.possible(edge.condition, lock.requires_python or requires_python):
            continue
        versions = [each.version for each in (*lock.packages, *lock.development) if each.name == edge.name]
        # A lock that was made for one system leaves out what only others need.
        if not versions and edge.condition == markers.ALWAYS:
            yield f"it lacks {edge.name}"
        elif versions and not any(map(edge.admits, versions)):
            yield f"it has {edge.name} {versions[0]}, but the project requires {edge.specifier}"


def _against_uv_record(document: dict[str, Any], manifest: Manifest) -> Iterator[str]:
    """uv records the requirements that it locked, so they can be compared one by one."""
    name = canonicalize_name(manifest.name or "")
    own = [
        each
        for each in document.get("package", ())
        if each["name"] == name and "registry" not in each["source"]
    ]
    if not manifest.project:
        return
    if not own:
        yield f"it lacks the project, {name}"
        return
    version, locked_version = manifest.project.get("version"), own[0].get("version")
    if version and locked_version and canonicalize_version(version) != canonicalize_version(locked_version):
        yield f"it has version {locked_version} of the project, not {version}"
    lowest = markers.lowest_python(manifest.requires_python)
    is_alone = "members" not in table(document, "manifest")
    if is_alone and manifest.requires_python and lowest != markers.lowest_python(document["requires-python"]):
        yield f"it is for Python {document['requires-python']}, not {manifest.requires_python}"

    record = table(own[0], "metadata")
    if project := manifest.declared:
        wanted = [*project.dependencies, *(each for extra in project.extras.values() for each in extra)]
        yield from _compare(wanted, record.get("requires-dist", ()), name)
    groups = [
        line for group in table(manifest.pyproject, "dependency-groups") for line in manifest.group(group)
    ]
    groups += table(manifest.pyproject, "tool", "uv").get("dev-dependencies", ())
    recorded = [entry for entries in table(record, "requires-dev").values() for entry in entries]
    yield from _compare(declared.requirements(groups), recorded, name)


def _compare(
    wanted: Iterable[Requirement], recorded: Iterable[dict[str, Any]], own_name: str
) -> Iterator[str]:
    now = {(str(canonicalize_name(each.name)), each.specifier) for each in wanted}
    then = {(entry["name"], SpecifierSet(entry.get("specifier", ""))) for entry in recorded}
    # A package that comes from a path or from git is recorded without its specifier.
    ignored = {own_name} | {
        each["name"]
        for each in recorded
        if each.keys() & {"git", "url", "path", "directory", "editable", "virtual"}
    }
    for name, specifier in sorted(now - then, key=str):
        if name not in ignored:
            yield f"it was not written for `{name}{specifier}`"
    for name, specifier in sorted(then - now, key=str):
        if name not in ignored and all(name != other for other, _ in now - then):
            yield f"it still has `{name}{specifier}`"


def _poetry_hashes(manifest: Manifest) -> set[str]:
    """The `content-hash` that Poetry 1, Poetry 2.0 and later versions would each record."""
    keys = ("dependencies", "source", "extras", "dev-dependencies")
    given = {key: manifest.poetry[key] for key in (*keys, "group") if key in manifest.poetry}
    project = {
        key: manifest.project[key]
        for key in ("requires-python", "dependencies", "optional-dependencies")
        if key in manifest.project
    }
    newer = {"tool": {"poetry": given}} | ({"project": project} if project else {})
    contents = (
        dict.fromkeys(keys) | given,
        newer,
        newer | {"dependency-groups": table(manifest.pyproject, "dependency-groups")},
    )
    return {hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest() for content in contents}
