"""types: TypeScript users get the tarball's types, in each mode that it offers."""

import re
from collections.abc import Iterator

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.checks.types.faults import Faults
from draftgate.ecosystems.npm import targets
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.manifest import Package, Workspace
from draftgate.engine import Check, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.layout import Role
from draftgate.model import Limitation, Outcome
from draftgate.products import BUILD, PLAIN_INSTALL, PREVIOUS, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs import attw, isolation

MOST_SUBPATHS = 100
_TYPESCRIPT = re.compile(r"(?!node_modules/).*\.(?:[cm]?ts|tsx)")
_UNKNOWN = "The previous release could not be had, so it is not known whether it had types that this lacks."


def declare(subject: Subject) -> Iterator[Node]:
    if subject.ecosystem.name == "npm":
        uses = (RUNTIME, PLAIN_INSTALL, PREVIOUS)
        yield Check("types", Scope.PACKAGE, run, needs=[BUILD], uses=uses, required=False)


def run(step: Step[Subject]) -> Outcome[None]:
    tarball, found = step[BUILD].archive("tarball"), step.get(PREVIOUS)
    earlier = found.archives[0].archive if found and found.archives else None
    previous = earlier if earlier and _has_types(earlier) else None
    unknown = [Limitation(_UNKNOWN)] if found is None or found.is_hidden else []
    if not previous and not _has_types(tarball):
        return Outcome(examined={"entry_points": 0}, summary="the tarball has no types", limitations=unknown)
    subpaths = _subpaths(tarball)
    tried, left = subpaths[:MOST_SUBPATHS], subpaths[MOST_SUBPATHS:]
    faults = Faults(step[BUILD], _analyse(step, tried, previous), step[RUNTIME], previous)
    limitations = [] if all(entry.types for entry in faults.offered) else unknown
    if not faults.offered:
        limitations.append(Limitation("TypeScript resolves no entry point, so no types were checked."))
    if left:
        count = text.count(len(left), "entry point")
        limitations.append(Limitation(f"The types of {count} were not checked: {text.some(left, 3)}."))
    offered, modes = {entry.subpath for entry in faults.offered}, {entry.mode for entry in faults.offered}
    summary = f"{text.count(len(offered), 'entry point')} in {text.count(len(modes), 'mode')}"
    examined = {"entry_points": len(offered), "modes": len(modes)}
    return Outcome(faults.findings(), examined, f"{summary}, by TypeScript {faults.typescript}", limitations)


def _analyse(step: Step[Subject], subpaths: list[str], previous: Archive | None) -> attw.Analysis:
    job, built, settings = step.job, step[BUILD], step.subject.settings
    installed = step.get(PLAIN_INSTALL)
    if installed is None or installed.refusal is not None:
        message = "The tarball could not be installed, so nothing was compiled against it."
        raise Blocked(message, "Mend what the check `install` reports.")
    npm = NpmEnvironments(settings, step.subject.indexes).plain_npm(job, built.source, step[RUNTIME])
    own = (built.source.project, Workspace.of(built.source).root)
    projects = [built.tree / folder.relative_to(built.source.root) for folder in own] if built.tree else []
    return attw.run(
        job,
        isolation.offline(settings.isolation),
        npm.environment(),
        tool=attw.locate(job, npm.fetch, projects),
        user=installed.folder,
        name=built.name,
        subpaths=subpaths,
        tarball=built.archive("tarball").path,
        previous=previous.path if previous else None,
    )


def _has_types(tarball: Archive) -> bool:
    if any(_TYPESCRIPT.fullmatch(target.path) for target in targets.declared(Package.in_archive(tarball))):
        return True
    names = (member.name for member in tarball.members if _TYPESCRIPT.fullmatch(member.name))
    return any(not layout.is_under(name, Role.SUITE, Role.FIXTURES, Role.EXAMPLES) for name in names)


def _subpaths(tarball: Archive) -> list[str]:
    """Returns what a user may import: the subpaths that are spelt out, and then those of patterns."""
    package = Package.in_archive(tarball)
    named = [name for name, value in targets.subpaths(package).items() if value and name.startswith(".")]
    loads = targets.loads(package, dict.fromkeys(member.name for member in tarball.members))
    matched = (f".{load.specifier.removeprefix(package.name)}" for load in loads if not load.is_doubtful)
    exact = (name for name in named if "*" not in name and not name.endswith("/"))
    return list(dict.fromkeys([".", *exact, *matched]))
