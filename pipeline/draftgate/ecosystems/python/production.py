"""The production dependencies: from the project's lock, or else resolved afresh."""

from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.ecosystems.protocol import Closure, Dependency, Floor
from draftgate.ecosystems.python import development, locks
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.locks import closure, staleness
from draftgate.ecosystems.python.locks.graph import Edge, Lock, walk
from draftgate.ecosystems.python.manifest import Manifest
from draftgate.ecosystems.python.resolving import Resolver
from draftgate.errors import Blocked, suggest
from draftgate.policy.settings import AuditSettings

RESOLVE = "resolve"


def of_project(
    project: Declared, manifest: Manifest, repository: Path, settings: AuditSettings, resolver: Resolver
) -> Closure:
    extras = _extras(project, settings)
    requirements = project.with_extras(extras, production=settings.extras is None)
    candidates = (manifest.folder / name for name in ("pyproject.toml", "setup.cfg", "setup.py"))
    declaration = next(each for each in candidates if each.is_file())
    path = source(manifest.folder, repository, settings)
    if path is None:
        by_extra = [
            project.with_extras(chosen, production=settings.extras is None)
            for chosen in ([], *([each] for each in extras))
        ]
        dependencies = _in(resolver.lock(requirements, by_extra), project, requirements, [])
    else:
        lock = locks.read(path, extras)
        if locks.tool_of(path) in (locks.PYLOCK, locks.PIPENV):
            lock = _without_development(
                resolver.with_edges(lock, requirements), project, manifest, requirements
            )
        dependencies = _in(lock, project, requirements, extras)

    left_out = [extra for extra in project.extras if extra not in extras]
    is_stale = path and staleness.differences(path, manifest, production_only=True)
    is_application = not manifest.builds_a_package
    return Closure(
        (path or declaration).relative_to(repository).as_posix(),
        closure.placed(dependencies, path or declaration),
        locks.tool_of(path).upgrade if path else "",
        floors=() if is_application else tuple(_floors(requirements, declaration, repository)),
        is_published=not is_application,
        staleness=text.some(is_stale or ()),
        notes=(f"Extras that are not audited: {', '.join(left_out)}.",) if left_out else (),
    )


def of_lock(path: Path, shown: str, settings: AuditSettings) -> Closure:
    """One file. A pyproject.toml beside a Poetry or PDM lock says more exactly what is for production."""
    lock, tool = locks.read(path, settings.extras), locks.tool_of(path)
    project = Manifest(path.parent).declared if tool.name in ("Poetry", "PDM") else None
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
    return Closure(shown, closure.placed(dependencies, path), tool.upgrade, limitations=limitations)


def source(folder: Path, repository: Path, settings: AuditSettings) -> Path | None:
    """The lock to read, or None to resolve."""
    if settings.source == RESOLVE:
        return None
    if settings.source:
        path = (folder / settings.source).resolve()
        if not path.is_file() or not path.is_relative_to(repository):
            message = f"`audit.source` names {settings.source}, which is not a file of the commit."
            raise Blocked(message, f'Commit it, or set `source = "{RESOLVE}"`.')
        return path
    found = locks.find(folder, repository)
    if len(found) > 1:
        raise Blocked(
            f"The project has several locks: {text.some(path.name for path in found)}.",
            f'Name one under [tool.draftgate.audit]: `source = "{found[0].name}"`.',
        )
    return next(iter(found), None)


def _in(
    lock: Lock, project: Declared, requirements: list[Requirement], extras: list[str]
) -> tuple[Dependency, ...]:
    own_name = str(canonicalize_name(project.name))
    wanted = [Edge.of(requirement) for requirement in requirements]
    # uv's record of the project says which of several versions each extra takes.
    own = [each for each in lock.packages if each.name == own_name and own_name in lock.members]
    recorded = [edge for each in own for extra in ("", *extras) for edge in each.edges.get(extra, ())]
    roots = [edge for edge in recorded if any(edge.name == other.name for other in wanted)]
    roots += [edge for edge in wanted if all(edge.name != root.name for root in recorded)]
    return closure.from_roots(lock, roots, project.requires_python, {own_name})


def _without_development(
    lock: Lock, project: Declared, manifest: Manifest, requirements: list[Requirement]
) -> Lock:
    """An exported lock may hold the development groups too, unmarked. With edges they can be told apart."""
    if not any(edges for package in lock.packages for edges in package.edges.values()):
        return lock
    reached = {each.name for each in walk(lock, map(Edge.of, requirements), project.requires_python, set())}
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
    for edge, requirement in {
        Edge.of(each)._replace(condition=frozenset()): each for each in requirements
    }.items():
        bounds = [each.version for each in requirement.specifier if each.operator in (">=", "~=", ">")]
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
