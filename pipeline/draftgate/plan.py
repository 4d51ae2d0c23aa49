"""The whole order of the gate."""

import functools
import importlib
from collections.abc import Callable, Iterable
from dataclasses import replace

from draftgate.engine import Node, Place, Scope, Task, expand
from draftgate.products.subject import Subject

# Each module's `declare` yields its nodes, with their inputs. The report lists the checks in this order.
PLAN = [
    "checks.checkout",  # A fresh clone of the commit.
    "checks.build",  # `prepare` and the archives. It also offers a second build.
    "products.dependencies",  # Shared: the production dependencies, from every list.
    "products.previous",  # Shared: the previous release's archives.
    "products.environments",  # Shared: each environment's runtime, and a plain install there.
    "products.siblings",  # Shared, among several packages: the archives that take the index's place.
    "checks.packages",  # Of several packages: which to publish, and in what order.
    "checks.version",  # The tag, the file names and the metadata agree.
    "checks.metadata",  # The index would take the archives.
    "checks.commands",  # The project's own checks pass.
    "checks.install",  # Everything loads with the production dependencies alone.
    "checks.types",  # TypeScript users get an npm package's types.
    "checks.tests",  # The project's tests pass against what is released.
    "checks.runtimes",  # It works at both ends of the range that it declares.
    "checks.audit",  # No dependency has a known vulnerability.
    "checks.secrets",  # No secret is in the commit or in the draft.
    "checks.history",  # No secret is in the history.
    "checks.files",  # Every published file is explained, and none is missing.
    "checks.wheels",  # Each wheel keeps what its tag promises, and none that users had is lost.
    "checks.sbom",  # The dependencies are described in CycloneDX.
    "checks.changes",  # What is new since the previous release.
    "checks.compatibility",  # Users of the previous release lose nothing that they were offered.
    "checks.reproducible",  # A second build gives the same bytes.
    "checks.workflows",  # The repository's workflows have no known weakness.
    # The rest are planned only where the settings ask for them.
    "checks.docs",  # Links resolve, and required pages exist.
    "checks.fixtures",  # Each fixture has its digest, origin and licence.
    "checks.upgrade",  # The previous release's data still works.
    "checks.lane",  # More kinds of test.
    "checks.custom",  # The project's own functions.
    "checks.ledger",  # Each requirement has evidence in this run.
]
# The other commands take a part of the plan, and import no more than that.
_PARTS = {
    "audit": ("checkout", "build", "dependencies", "environments", "siblings", "audit"),
    "build": ("checkout", "build"),
    "scan": ("checkout", "secrets", "history"),
    "snapshot": ("checkout", "build", "secrets", "files"),
}
# Of several packages, these run once. The root's own settings may ask for the others, beside each package's.
_ONCE = ("checkout", "packages", "secrets", "history", "workflows")
_AT_THE_ROOT_TOO = ("commands", "docs", "fixtures", "ledger")


def tasks_for(subject: Subject) -> list[Task]:
    """Returns what the subject's command runs, for each of its packages."""
    part = _PARTS.get(subject.command)
    names = (name for name in PLAN if part is None or name.partition(".")[2] in part)
    declares = {
        name.partition(".")[2]: importlib.import_module(f"draftgate.{name}").declare for name in names
    }
    if subject.family is None:
        return expand([*declares.values()], [Place(subject)])
    places = [Place(subject), *(Place(member, unit) for unit, member in subject.members.items())]
    return expand([functools.partial(_among_several, *pair) for pair in declares.items()], places)


def _among_several(
    name: str, declare: Callable[[Subject], Iterable[Node]], subject: Subject
) -> Iterable[Node]:
    from draftgate.products.siblings import among_siblings

    if name in _ONCE:
        return declare(subject) if subject.is_the_whole else ()
    if not subject.is_the_whole:
        return (among_siblings(subject, node) for node in declare(subject))
    is_asked_for = name in _AT_THE_ROOT_TOO and subject.stands_apart and getattr(subject.settings, name)
    nodes = declare(subject) if is_asked_for or name in ("build", "siblings") else ()
    return (among_siblings(subject, replace(node, scope=Scope.COMMIT)) for node in nodes)
