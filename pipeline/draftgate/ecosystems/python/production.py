"""The production dependencies: from the project's lock, or else resolved afresh."""

from collections.abc import Callable
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.ecosystems.protocol import Closure, Dependency
from draftgate.ecosystems.python import locks, markers
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.locks.graph import Edge, Lock, Locked, walk
from draftgate.errors import Blocked, suggest
from draftgate.policy.settings import AuditSettings

RESOLVE = "resolve"

Resolver = Callable[[list[Requirement]], Path]
"""Gives a requirements file with pins for these requirements."""


def closure(
    project: Declared, folder: Path, repository: Path, settings: AuditSettings, resolve: Resolver
) -> Closure:
    extras = _extras(project, settings)
    requirements = project.with_extras(extras, production=settings.extras is None)
    path = _source(folder, repository, settings)
    if path is None:
        manifest = next(
            each for each in ("pyproject.toml", "setup.cfg", "setup.py") if (folder / each).is_file()
        )
        where = (folder / manifest).relative_to(repository).as_posix()
        return Closure(where, in_lock(_resolved(requirements, resolve), project, requirements))

    lock, tool = locks.read(path, extras), locks.tool_of(path)
    own = [each for each in lock.packages if each.name == canonicalize_name(project.name)]
    # uv's record of the project says which of several versions each extra takes.
    recorded = [
        edge
        for each in own
        if tool is locks.UV
        for extra in ("", *extras)
        for edge in each.edges.get(extra, ())
    ]
    return Closure(
        path.relative_to(repository).as_posix(),
        in_lock(lock, project, requirements, recorded),
        tool.upgrade or "the tool that wrote the lock",
    )


def in_lock(
    lock: Lock, project: Declared, requirements: list[Requirement], recorded: list[Edge] | None = None
) -> tuple[Dependency, ...]:
    wanted = [Edge.of(requirement) for requirement in requirements]
    names = {edge.name for edge in wanted}
    roots = [edge for edge in recorded or () if edge.name in names]
    roots += [edge for edge in wanted if all(edge.name != root.name for root in roots)]
    own_name = canonicalize_name(project.name)
    found = walk(lock, roots, project.requires_python, own_name)
    if not lock.is_flat:
        return found
    # A flat lock holds nothing else, so what no known path reaches is a production package too.
    reached = {dependency.release for dependency in found}
    rest = [each for each in lock.packages if each.release not in reached]
    needed = {edge.name for each in rest for edge in each.edges.get("", ())}
    rest.sort(key=lambda each: each.name in needed)
    for package in rest:
        if package.release not in reached:
            roots.append(Edge(package.name, specifier=f"==={package.version}" if package.version else ""))
            reached |= {each.release for each in walk(lock, roots[-1:], project.requires_python, own_name)}
    found = walk(lock, roots, project.requires_python, own_name)
    return tuple(each._replace(direct=each.direct and (each.name in names or not own_name)) for each in found)


def _resolved(requirements: list[Requirement], resolve: Resolver) -> Lock:
    """URL requirements are named, not fetched: nothing could vouch for what they bring."""
    direct = [
        Locked(canonicalize_name(each.name), "", {}, markers.ALWAYS, "it comes from a URL, not from an index")
        for each in requirements
        if each.url
    ]
    named = [each for each in requirements if not each.url]
    return Lock([*(locks.read(resolve(named)).packages if named else ()), *direct], is_flat=True)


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


def _source(folder: Path, repository: Path, settings: AuditSettings) -> Path | None:
    if settings.source == RESOLVE:
        return None
    if settings.source:
        path = (folder / settings.source).resolve()
        if not path.is_file() or not path.is_relative_to(repository):
            raise Blocked(
                f"`audit.source` names {settings.source}, which is not a file of the commit.",
                f'Commit it, or set `source = "{RESOLVE}"`.',
            )
        return path
    found = locks.find(folder, repository)
    if len(found) > 1:
        raise Blocked(
            f"The project has several locks: {text.some(path.name for path in found)}.",
            f'Name one under [tool.draftgate.audit]: `source = "{found[0].name}"`.',
        )
    return next(iter(found), None)
