"""install: the release installs with its production dependencies alone, and everything in it loads."""

from collections.abc import Iterator

from msgspec.structs import replace

from draftgate.checks.install import npm, python
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import PLATFORM, Environment, Outcome
from draftgate.products import BUILD, DEPENDENCIES, INSTALLABLE, PLAIN_INSTALL, PREVIOUS, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs import runtimes

_BY_ECOSYSTEM = {"python": python.check, "npm": npm.check}


def declare(subject: Subject) -> Iterator[Node]:
    if subject.ecosystem.name in _BY_ECOSYSTEM:
        needs = (BUILD, RUNTIME, PLAIN_INSTALL)
        yield Check(
            INSTALLABLE.id,
            Scope.ENVIRONMENT,
            run,
            needs=needs,
            uses=[PREVIOUS, DEPENDENCIES],
            layer="deterministic",
        )


def run(step: Step[Subject]) -> Outcome[Built]:
    ecosystem = step.subject.ecosystem
    outcome = _BY_ECOSYSTEM[ecosystem.name](step)
    if outcome.product is None:
        return outcome
    runtime = runtimes.identify(ecosystem.runs_on, step[RUNTIME])
    return replace(
        outcome, environments=[Environment(runtime.kind, runtime.version, "newest", "load", PLATFORM)]
    )
