"""install: the release installs with its production dependencies alone, and everything in it loads."""

from collections.abc import Iterator

from draftgate.checks.install import npm, python
from draftgate.engine import Check, Node, Scope
from draftgate.products import BUILD, INSTALLABLE, PLAIN_INSTALL, PREVIOUS, RUNTIME
from draftgate.products.subject import Subject

_BY_ECOSYSTEM = {"python": python.check, "npm": npm.check}


def declare(subject: Subject) -> Iterator[Node]:
    if check := _BY_ECOSYSTEM.get(subject.ecosystem.name):
        needs = (BUILD, RUNTIME, PLAIN_INSTALL)
        yield Check(
            INSTALLABLE.id, Scope.ENVIRONMENT, check, needs=needs, uses=[PREVIOUS], layer="deterministic"
        )
