"""Each environment's runtime, and the release as a user gets it there."""

from collections.abc import Iterator
from pathlib import Path

from draftgate.ecosystems.protocol import PlainInstall
from draftgate.engine import Node, Scope, SharedWork, Step
from draftgate.model import Outcome
from draftgate.products import BUILD, PLAIN_INSTALL, RUNTIME
from draftgate.products.subject import Subject


def declare(subject: Subject) -> Iterator[Node]:
    yield SharedWork(RUNTIME.id, Scope.ENVIRONMENT, _runtime, needs=[BUILD])
    yield SharedWork(
        PLAIN_INSTALL.id, Scope.ENVIRONMENT, _plain_install, needs=[BUILD, RUNTIME], gives_way=False
    )


def _runtime(step: Step[Subject]) -> Outcome[Path]:
    runtime = step.subject.ecosystem.project.runtime(step[BUILD].source.project)
    step.job.note(f"The runtime is {runtime}.")
    return Outcome(product=runtime)


def _plain_install(step: Step[Subject]) -> Outcome[PlainInstall]:
    environments = step.subject.ecosystem.environments
    return Outcome(product=environments.install_plainly(step.job, step[BUILD], step[RUNTIME]))
