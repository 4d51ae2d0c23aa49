"""Finds a project's test and development dependencies, wherever it keeps them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from draftgate.ecosystems.python import declared, poetry, requirements_file, tox
from draftgate.ecosystems.python.config_files import by_name, read_toml, table
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.errors import Blocked

_REQUIREMENT_FILES = ("*req*.txt", "req*/*.txt", "test*/*req*.txt", "*req*.in", "req*/*.in")
_FILLER_WORDS = re.compile(r"requirements?|reqs?|\.txt$|\.in$")
_LOCATION_WITH_EXTRAS = re.compile(r"(?:file:)?(.*?)(?:\[(.*)\])?")


class Needs(NamedTuple):
    """One declared list of dependencies."""

    place: str
    name: str
    lines: list[str]
    """Requirements, folders (`./plugin`, `.[extra]`) and `-r FILE`."""


def declared_lists(manifest: ProjectManifest, project: Declared) -> Iterator[Needs]:
    """Yields every list that is not for production, the most deliberate kinds first."""
    tools = table(manifest.pyproject, "tool")
    for name in table(manifest.pyproject, "dependency-groups"):
        yield Needs(f"the dependency group `{name}`", name, manifest.group(name))
    for name in project.development_extras():
        yield Needs(f"the extra `{name}`", name, [f".[{name}]"])
    groups = {name: table(group, "dependencies") for name, group in table(manifest.poetry, "group").items()}
    for name, group in ({"dev": table(manifest.poetry, "dev-dependencies")} | groups).items():
        yield Needs(f"the Poetry group `{name}`", name, [*map(str, poetry.requirements(group))])
    for name, lines in table(tools, "pdm", "dev-dependencies").items():
        located = [line.replace("file:///${PROJECT_ROOT}", ".") for line in lines]
        yield Needs(f"the PDM group `{name}`", name, located)
    yield Needs("uv's dev-dependencies", "dev", table(tools, "uv").get("dev-dependencies", []))
    environments = table(tools, "hatch", "envs") | table(read_toml(manifest.folder / "hatch.toml"), "envs")
    for name, environment in environments.items():
        lines = _listed(
            manifest, environment, ("dependencies", "extra-dependencies"), "features", "dependency-groups"
        )
        purpose = {"hatch-test": "test", "default": "dev"}.get(name, name)
        yield Needs(f"the Hatch environment `{name}`", purpose, lines)
    lines = _listed(manifest, tox.test_environment(manifest), ("deps",), "extras", "dependency_groups")
    yield Needs("tox's test environment", "test", lines)
    for path in (path for pattern in _REQUIREMENT_FILES for path in sorted(manifest.folder.glob(pattern))):
        relative = path.relative_to(manifest.folder).as_posix()
        name = re.sub(r"[\W_]+", "-", _FILLER_WORDS.sub("", relative.lower())).strip("-")
        # Beside a package's own metadata, a plain requirements file is for working on it.
        yield Needs(relative, name or "dev", [f"-r {relative}"])
    options = table(manifest.setup_cfg, "options") | manifest.setup_arguments
    yield Needs("`tests_require`", "test", _lines(options.get("tests_require")))
    pipfile = table(read_toml(manifest.folder / "Pipfile"), "dev-packages")
    yield Needs("the Pipfile", "dev", [*map(str, poetry.requirements(pipfile))])
    for root in map(ProjectManifest, manifest.folder.parents[:4]):
        is_workspace = table(root.pyproject, "tool", "uv", "workspace")
        for name in table(root.pyproject, "dependency-groups") if is_workspace else ():
            lines = [
                line for line in root.group(name) if not _in_repository(re.split(r"[^\w.-]", line)[0], root)
            ]
            yield Needs(f"the workspace's dependency group `{name}`", name, lines)


def default_groups(manifest: ProjectManifest) -> list[str]:
    """Returns the dependency groups that `uv run` is told to install, here or at the workspace's root."""
    above = (
        root
        for root in map(ProjectManifest, manifest.folder.parents[:4])
        if table(root.pyproject, "tool", "uv", "workspace")
    )
    names: list[str] = []
    for one in (manifest, *above):
        named = table(one.pyproject, "tool", "uv").get("default-groups")
        names += table(one.pyproject, "dependency-groups") if named == "all" else _lines(named)
    return names


def _lines(value: object) -> list[str]:
    items = value.split("\n") if isinstance(value, str) else value if isinstance(value, list | tuple) else ()
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def _listed(
    manifest: ProjectManifest, section: dict[str, Any], keys: Iterable[str], extras: str, groups: str
) -> list[str]:
    def unconditional(key: str) -> list[str]:
        """Returns the lines that hold for all of tox's environments, or for one that runs tests."""
        lines = []
        for line in _lines(section.get(key)):
            factors = re.match(r"([\w!,{}. -]+):\s+", line)
            names = factors[1].replace(",", " ").split() if factors else ()
            if not factors or any(declared.is_for_tests(name) or name[0] == "!" for name in names):
                lines.append(tox.with_root(line[factors.end() if factors else 0 :]))
        return [line for line in lines if "{" not in line]

    lines = [re.sub(r"^-r\s*", "-r ", line) for key in keys for line in unconditional(key)]
    lines += [f".[{line}]" for line in unconditional(extras)]
    group_names = (name.strip() for names in unconditional(groups) for name in names.split(","))
    return lines + [line for name in group_names for line in manifest.group(name)]


def spell_out(lines: Iterable[str], manifest: ProjectManifest, project: Declared) -> list[str]:
    """Returns plain requirements, with files read, folders made absolute and own extras expanded."""
    found = []
    for line in lines:
        line = line.removeprefix("-e ").strip()
        if line.startswith("-r "):
            path = manifest.folder / line[3:].strip()
            if not path.is_file():
                raise Blocked(
                    f"The requirements file {line[3:]} is not in the commit.", "Commit it, or mend its name."
                )
            listed = (entry for entry in requirements_file.read(path) if not entry.is_constraint)
            readable = (entry.text for entry in listed if entry.requirement or entry.is_location)
            found += spell_out(readable, manifest, project)
        elif line.startswith((".", "file:")):
            found += _folder(line, manifest, project)
        else:
            for requirement in declared.requirements([line]):
                if project.is_self(requirement):
                    found += _own_extras(requirement.extras, project)
                elif re.match(r"file:(?!//)", requirement.url or ""):
                    found += _folder(str(requirement.url), manifest, project)
                else:
                    found.append(_in_repository(requirement.name, manifest) or str(requirement))
    return list(dict.fromkeys(found))


def _own_extras(extras: Iterable[str], project: Declared) -> list[str]:
    return [
        str(needed) for needed in project.with_extras(canonicalize_name(extra.strip()) for extra in extras)
    ]


def _folder(line: str, manifest: ProjectManifest, project: Declared) -> list[str]:
    location = _LOCATION_WITH_EXTRAS.fullmatch(line)
    path = (manifest.folder / location[1]).resolve() if location else Path()
    extras = (location and location[2]) or ""
    if path == manifest.folder:
        return _own_extras(extras.split(","), project)
    name = path.name.partition("-")[0] if path.suffix == ".whl" else ProjectManifest(path).name
    if not name:
        raise Blocked(
            f"The dependency {line} is no package of the commit.", "Name a folder with a pyproject.toml."
        )
    return [f"{name}[{extras}] @ {path.as_uri()}"]


def _in_repository(name: str, manifest: ProjectManifest) -> str | None:
    """Returns the requirement for a package that uv takes from a folder, not from the index."""
    source = table(by_name(table(manifest.pyproject, "tool", "uv", "sources")), canonicalize_name(name))
    folders = [manifest.folder / source["path"]] if "path" in source else []
    for root in (manifest.folder, *manifest.folder.parents) if source.get("workspace") else ():
        members = table(read_toml(root / "pyproject.toml"), "tool", "uv", "workspace").get("members", ())
        matched = [folder for pattern in members for folder in root.glob(pattern)]
        for folder in (root, *matched) if members else ():
            if canonicalize_name(ProjectManifest(folder).name or "") == canonicalize_name(name):
                folders.append(folder)
    return f"{name} @ {folders[0].resolve().as_uri()}" if folders else None
