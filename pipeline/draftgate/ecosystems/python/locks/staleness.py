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
from packaging.utils import canonicalize_name

from draftgate.ecosystems.python import declared, locks, markers, poetry
from draftgate.ecosystems.python.config_files import by_name, read_toml, table
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.locks.formats import toml_document
from draftgate.ecosystems.python.locks.graph import Edge, Lock
from draftgate.ecosystems.python.manifest import ProjectManifest


def differences(path: Path, manifest: ProjectManifest, *, production_only: bool = False) -> list[str]:
    lock, tool = locks.read(path), locks.tool_of(path)
    if tool is locks.UV:
        return list(dict.fromkeys(_against_uv_record(toml_document(path), manifest, production_only)))
    if tool is locks.PIPENV:
        pipfile = read_toml(manifest.folder / "Pipfile")
        sections = ("packages",) if production_only else ("packages", "dev-packages")
        wanted = [needed for section in sections for needed in poetry.requirements(table(pipfile, section))]
        return list(_unmet((needed for needed in wanted if not needed.url), lock, ""))
    project = manifest.declared
    if project is None:
        return []
    if tool.name == "Poetry":
        extras = project.feature_extras() if production_only else project.extras
        wanted = project.with_extras(extras, production=production_only)
        found = list(_unmet(wanted, lock, project.requires_python))
        recorded = table(toml_document(path), "metadata").get("content-hash")
        if not found and not production_only and recorded and recorded not in _poetry_hashes(manifest):
            return ["the dependencies in pyproject.toml have changed since it was written"]
        return found
    # These tools may lock some extras only, and may be told to override a requirement.
    overridden = by_name(table(manifest.pyproject, "tool", "pdm", "resolution", "overrides"))
    needed = (root for root in project.with_extras(()) if canonicalize_name(root.name) not in overridden)
    return list(_unmet(needed, lock, project.requires_python))


def _unmet(requirements: Iterable[Requirement], lock: Lock, requires_python: str) -> Iterator[str]:
    for edge in map(Edge.of, requirements):
        if not markers.possible(edge.condition, lock.requires_python or requires_python):
            continue
        versions = [
            package.version for package in (*lock.packages, *lock.development) if package.name == edge.name
        ]
        # A lock that was made for one system leaves out what only others need.
        if not versions and edge.condition == markers.ALWAYS:
            yield f"it lacks {edge.name}"
        elif versions and not any(map(edge.admits, versions)):
            yield f"it has {edge.name} {versions[0]}, but the project requires {edge.specifier}"


def _against_uv_record(
    document: dict[str, Any], manifest: ProjectManifest, production_only: bool
) -> Iterator[str]:
    """Yields how the project's requirements differ from those that uv recorded in its lock file."""
    name = canonicalize_name(manifest.name or "")
    named = (package for package in document.get("package", ()) if package["name"] == name)
    own = [package for package in named if "registry" not in package["source"]]
    if not manifest.project:
        return
    if not own:
        yield f"it lacks the project, {name}"
        return
    lowest = markers.lowest_python(manifest.requires_python)
    is_alone = "members" not in table(document, "manifest")
    if is_alone and manifest.requires_python and lowest != markers.lowest_python(document["requires-python"]):
        yield f"it is for Python {document['requires-python']}, not {manifest.requires_python}"

    record, requires_python = table(own[0], "metadata"), document["requires-python"]
    if project := manifest.declared:
        recorded = [_requirement(entry) for entry in record.get("requires-dist", ())]
        then = Declared.from_metadata(name, "", recorded, project.extras)
        for extra in ("", *(() if production_only else then.extras), *project.feature_extras()):
            now = project.extras.get(extra, []) if extra else project.dependencies
            before = then.extras.get(extra, []) if extra else then.dependencies
            yield from _compare(now, before, requires_python)
    if not production_only:
        groups = table(manifest.pyproject, "dependency-groups")
        lines = [line for group in groups for line in manifest.group(group)]
        lines += table(manifest.pyproject, "tool", "uv").get("dev-dependencies", ())
        locked_groups = table(record, "requires-dev").values()
        recorded = [_requirement(entry) for entries in locked_groups for entry in entries]
        yield from _compare(declared.requirements(lines), declared.requirements(recorded), requires_python)


def _requirement(entry: dict[str, Any]) -> str:
    extras = f"[{','.join(entry.get('extras', ()))}]"
    # A package that comes from a path or from git is recorded without its specifier.
    is_located = entry.keys() & {"git", "url", "path", "directory", "editable", "virtual"}
    source = " @ file:elsewhere " if is_located else entry.get("specifier", "")
    return f"{entry['name']}{extras}{source}" + (f"; {entry['marker']}" if "marker" in entry else "")


def _compare(wanted: list[Requirement], recorded: list[Requirement], requires_python: str) -> Iterator[str]:
    located = {canonicalize_name(needed.name) for needed in recorded if needed.url}

    def where_needed(requirements: list[Requirement]) -> dict[tuple[str, str, SpecifierSet], frozenset[int]]:
        """Returns the systems that need each requirement. uv rewrites markers, so their text is no guide."""
        systems: dict[tuple[str, str, SpecifierSet], frozenset[int]] = {}
        for edge in map(Edge.of, requirements):
            extras = f"[{','.join(sorted(edge.extras))}]" if edge.extras else ""
            key = (edge.name, extras, SpecifierSet("" if edge.name in located else edge.specifier))
            if holding := markers.systems_meeting(edge.condition, requires_python):
                systems[key] = systems.get(key, frozenset()) | holding
        return systems

    now, then = where_needed(wanted), where_needed(recorded)
    changed = [key for key in now if now[key] != then.get(key)]
    yield from (f"it was not written for `{name}{extras}{specifier}`" for name, extras, specifier in changed)
    for name, extras, specifier in then:
        if (name, extras, specifier) not in now and all(name != other[0] for other in changed):
            yield f"it still has `{name}{extras}{specifier}`"


def _poetry_hashes(manifest: ProjectManifest) -> set[str]:
    """Returns the `content-hash` that Poetry 1, Poetry 2.0 and later versions would each record."""
    keys = ("dependencies", "source", "extras", "dev-dependencies")
    given = {key: manifest.poetry[key] for key in (*keys, "group") if key in manifest.poetry}
    project_keys = ("requires-python", "dependencies", "optional-dependencies")
    project = {key: manifest.project[key] for key in project_keys if key in manifest.project}
    newer = {"tool": {"poetry": given}} | ({"project": project} if project else {})
    contents = (
        dict.fromkeys(keys) | given,
        newer,
        newer | {"dependency-groups": table(manifest.pyproject, "dependency-groups")},
    )
    return {hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest() for content in contents}
