"""The production dependencies: from the project's lock, or else resolved afresh."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.advisories.matching import PYPI
from draftgate.ecosystems.protocol import Dependency, DependencySet, Floor
from draftgate.ecosystems.python import development, locks, poetry, requirements_file, script_header
from draftgate.ecosystems.python.config_files import read_toml, table
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.locks import closure, formats, staleness
from draftgate.ecosystems.python.locks.graph import Edge, Lock, walk
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.resolving import Resolver
from draftgate.errors import Blocked, suggest
from draftgate.policy import parsing
from draftgate.policy.settings import RESOLVE, AuditSettings

_DECLARATIONS = ("pyproject.toml", "setup.cfg", "setup.py")
# What changes a lock, and reaches no user.
_OVERRIDES = {
    ("tool", "uv"): (
        "override-dependencies",
        "exclude-dependencies",
        "constraint-dependencies",
        "dependency-metadata",
    ),
    ("tool", "pdm", "resolution"): ("overrides", "excludes"),
}


def of_project(
    project: Declared,
    manifest: ProjectManifest,
    repository: Path,
    settings: AuditSettings,
    resolver: Resolver,
) -> DependencySet:
    extras = _extras(project, settings)
    requirements = project.with_extras(extras, production=settings.extras is None)
    is_application = not manifest.builds_a_package
    requirements += manifest.production_groups if is_application else []
    declarations = [manifest.folder / name for name in _DECLARATIONS if (manifest.folder / name).is_file()]
    declaration, files, incomplete = declarations[0], set(declarations), ""
    path = _lock(manifest.folder, repository, settings)
    if path is None:
        by_extra = [
            project.with_extras(chosen, production=settings.extras is None)
            for chosen in ([], *([extra] for extra in extras))
        ]
        dependencies = _in(resolver.lock(requirements, by_extra), project, requirements, [])
    else:
        lock = locks.read(path, extras)
        files.add(path)
        if locks.tool_of(path) is locks.REQUIREMENTS:
            lock, incomplete = _completed(lock, path, resolver, may_choose=False)
            files |= _with_inputs(path)
        if locks.tool_of(path) in (locks.PYLOCK, locks.PIPENV):
            lock = _without_development(
                resolver.with_edges(lock, requirements), project, manifest, requirements
            )
        dependencies = _in(lock, project, requirements, extras)

    left_out = [extra for extra in project.extras if extra not in extras]
    is_stale = path and staleness.differences(path, manifest, production_only=True)
    return DependencySet(
        PYPI,
        (path or declaration).relative_to(repository).as_posix(),
        closure.placed(dependencies, path or declaration),
        locks.tool_of(path).upgrade if path else "",
        floors=() if is_application else tuple(_floors(requirements, declaration, repository)),
        is_published=not is_application,
        staleness=text.some(is_stale or ()),
        notes=(f"Extras that are not audited: {', '.join(left_out)}.",) if left_out else (),
        files=_from(repository, files),
        package=canonicalize_name(project.name),
        is_overridden=bool(path and _has_overrides(path, manifest)),
        incomplete=incomplete,
    )


def of_list(
    path: Path, repository: Path, settings: AuditSettings, resolver: Resolver, *, may_choose: bool
) -> DependencySet:
    """Returns all that installing a requirements file, a Pipfile, a script or a lone lock brings."""
    if path.name == "Pipfile" and path.with_suffix(".lock").is_file() and settings.source != RESOLVE:
        path = path.with_suffix(".lock")
    shown, tool = path.relative_to(repository).as_posix(), locks.tool_of(path)
    if tool is not locks.REQUIREMENTS:
        stale = (
            staleness.differences(path, ProjectManifest(path.parent), production_only=True)
            if tool is locks.PIPENV
            else []
        )
        files = _from(repository, [path, *([path.with_name("Pipfile")] if tool is locks.PIPENV else [])])
        locked = of_lock(path, shown, settings)._replace(staleness=text.some(stale), files=files)
        return _with_paths(locked, path, resolver) if tool is locks.PIPENV and not stale else locked
    if project := _declared_in(path):
        lock = resolver._replace(requires_python=project.requires_python).lock(
            project.dependencies, [project.dependencies]
        )
        files = _from(
            repository, [path, *path.parent.glob("Pipfile.lock" if path.name == "Pipfile" else path.name)]
        )
        return DependencySet(
            PYPI, shown, closure.placed(_in(lock, project, project.dependencies, []), path), files=files
        )
    written = locks.read(path)
    lock, incomplete = _completed(written, path, resolver, may_choose=may_choose)
    # A compiled file names the direct dependencies by what it says of the others.
    needed = {edge.name for package in written.packages for edge in package.edges[""]}
    roots = [Edge(package.name) for package in written.packages if package.name not in needed]
    dependencies = closure.placed(closure.from_roots(lock, roots, "", set()), path)
    dependencies = _with_includes(dependencies, path, repository)
    files = _from(repository, _with_inputs(path))
    return DependencySet(PYPI, shown, dependencies, tool.upgrade, files=files, incomplete=incomplete)


def _with_includes(
    dependencies: tuple[Dependency, ...], path: Path, repository: Path
) -> tuple[Dependency, ...]:
    """Returns the dependencies, of which those with no line in the file name the one that it includes."""
    places = {
        str(
            canonicalize_name(line.requirement.name)
        ): f"{line.file.relative_to(repository).as_posix()}:{line.number}"
        for line in requirements_file.read(path)
        if line.requirement and line.file.is_relative_to(repository)
    }
    return tuple(
        found
        if found.line
        else found._replace(included_from=places.get(found.name) or places.get(found.via[0], ""))
        for found in dependencies
    )


def _with_paths(locked: DependencySet, path: Path, resolver: Resolver) -> DependencySet:
    """Returns a Pipfile.lock's packages with what needs what, where its Pipfile and the index can tell."""
    pipfile = path.with_name("Pipfile")
    if not pipfile.is_file() or not (project := _declared_in(pipfile)) or not project.dependencies:
        return locked
    lock = resolver.with_edges(locks.read(path), project.dependencies)
    linked = closure.placed(_in(lock, project, project.dependencies, []), path)
    is_whole = {found.release for found in linked} == {found.release for found in locked.dependencies}
    return locked._replace(dependencies=linked) if is_whole else locked


def _declared_in(path: Path) -> Declared | None:
    if path.name == "Pipfile":
        try:
            packages = table(parsing.from_toml(text.read(path, formats.MAX_BYTES)), "packages")
        except parsing.MALFORMED as error:
            raise Blocked(f"It cannot be read: {parsing.why(error)}.", "Mend the file.") from error
        return Declared("", "", poetry.requirements(packages), {})
    header = script_header.find(text.read(path, requirements_file.MAX_BYTES))
    return None if header is None else script_header.declared_in(header)


def _completed(lock: Lock, path: Path, resolver: Resolver, *, may_choose: bool) -> tuple[Lock, str]:
    """Returns the lock with the dependencies of its pins, or as it is with why those are not known."""
    content = text.read(path, requirements_file.MAX_BYTES)
    # An installer refuses a file with hashes that lacks a dependency.
    if "--hash" in content:
        return lock, ""
    try:
        return resolver.completed(lock, path, may_choose=may_choose), ""
    except Blocked as error:
        is_compiled = re.search(r"#\s+via\b", content)
        return lock, "" if is_compiled else error.message


def _with_inputs(path: Path) -> set[Path]:
    """Returns a requirements file, those that it includes, and those that they are compiled from."""
    return {file for found in requirements_file.included(path) for file in (found, found.with_suffix(".in"))}


def _from(repository: Path, files: Iterable[Path]) -> tuple[str, ...]:
    inside = (file for file in files if file.is_relative_to(repository) and file.is_file())
    return tuple(file.relative_to(repository).as_posix() for file in inside)


def _has_overrides(lock: Path, manifest: ProjectManifest) -> bool:
    documents = (
        manifest.pyproject,
        ProjectManifest(lock.parent).pyproject,
        {"tool": {"uv": read_toml(lock.with_name("uv.toml"))}},
    )
    is_set = any(
        table(document, *place).get(key)
        for document in documents
        for place, keys in _OVERRIDES.items()
        for key in keys
    )
    recorded = table(read_toml(lock), "manifest") if locks.tool_of(lock) is locks.UV else {}
    return is_set or bool(recorded.keys() - {"members", "build-constraints", "dependency-groups"})


def of_lock(path: Path, shown: str, settings: AuditSettings) -> DependencySet:
    """Returns the production dependencies in one lock file.

    A pyproject.toml beside a Poetry or PDM lock file says more exactly which those are.
    """
    lock, tool = locks.read(path, settings.extras), locks.tool_of(path)
    project = ProjectManifest(path.parent).declared if tool.name in ("Poetry", "PDM") else None
    limitations: tuple[str, ...] = ()
    if project:
        extras = _extras(project, settings)
        dependencies = _in(
            lock, project, project.with_extras(extras, production=settings.extras is None), extras
        )
    else:
        dependencies = closure.alone(lock, settings.extras)
        if not (lock.is_flat or lock.members or lock.main is not None):
            limitations = (
                f"{path.name} does not say which packages are for development, so all were audited.",
            )
    return DependencySet(
        PYPI, shown, closure.placed(dependencies, path), tool.upgrade, limitations=limitations
    )


def _lock(folder: Path, repository: Path, settings: AuditSettings) -> Path | None:
    """Returns the lock file to read, or None to resolve afresh."""
    if settings.source:
        return None if settings.source == RESOLVE else (folder / str(settings.source)).resolve()
    found = locks.find(folder, repository)
    if len(found) > 1:
        raise Blocked(
            f"The project has several locks: {text.some(path.name for path in found)}.",
            f'Name one, as with `source = "{found[0].name}"` under [tool.draftgate.audit].',
        )
    return next(iter(found), None)


def _in(
    lock: Lock, project: Declared, requirements: list[Requirement], extras: list[str]
) -> tuple[Dependency, ...]:
    own_name = str(canonicalize_name(project.name))
    wanted = [Edge.of(requirement) for requirement in requirements]
    # uv's record of the project says which of several versions each extra takes.
    own = [package for package in lock.packages if package.name == own_name and own_name in lock.members]
    recorded = [edge for package in own for extra in ("", *extras) for edge in package.edges.get(extra, ())]
    roots = [edge for edge in recorded if any(edge.name == other.name for other in wanted)]
    roots += [edge for edge in wanted if all(edge.name != root.name for root in recorded)]
    return closure.from_roots(lock, roots, project.requires_python, {own_name})


def _without_development(
    lock: Lock, project: Declared, manifest: ProjectManifest, requirements: list[Requirement]
) -> Lock:
    """Returns the lock, marked as not flat if it holds the development groups too.

    An exported lock file may hold them unmarked. With edges they can be told apart.
    """
    if not any(edges for package in lock.packages for edges in package.edges.values()):
        return lock
    reached = {
        package.name for package in walk(lock, map(Edge.of, requirements), project.requires_python, set())
    }
    listed = (
        needs.lines
        for needs in development.declared_lists(manifest, project)
        if not needs.lines[:1] or not needs.lines[0].startswith("-r")
    )
    tools = {
        canonicalize_name(Requirement(line).name)
        for lines in listed
        for line in development.spell_out(lines, manifest, project)
    }
    holds_tools = any(package.name in tools - reached for package in lock.packages)
    return lock._replace(is_flat=not holds_tools)


def _floors(requirements: list[Requirement], declaration: Path, repository: Path) -> Iterator[Floor]:
    lines = closure.first_lines(declaration)
    edges = {Edge.of(needed)._replace(condition=frozenset()): needed for needed in requirements}
    for edge, requirement in edges.items():
        bounds = [clause.version for clause in requirement.specifier if clause.operator in (">=", "~=", ">")]
        if bounds:
            where = declaration.relative_to(repository).as_posix()
            yield Floor(
                edge.name, f"{edge.name}{edge.specifier}", bounds[0], edge.admits, where, lines.get(edge.name)
            )


def _extras(project: Declared, settings: AuditSettings) -> list[str]:
    if settings.extras is None:
        return project.feature_extras()
    for extra in settings.extras:
        if canonicalize_name(extra) not in project.extras:
            raise Blocked(
                f"`audit.extras` names `{extra}`, which is no extra of this project.",
                suggest(extra, project.extras, "Remove it from the setting."),
            )
    return [canonicalize_name(extra) for extra in settings.extras]
