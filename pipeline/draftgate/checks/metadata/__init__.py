"""metadata: the index would take the archives."""

from collections.abc import Iterator

from draftgate.checks.metadata import npm, python
from draftgate.engine import Check, Node, Scope
from draftgate.products import BUILD
from draftgate.products.subject import Subject

_BY_ECOSYSTEM = {"python": python.check, "npm": npm.check}


def declare(subject: Subject) -> Iterator[Node]:
    if check := _BY_ECOSYSTEM.get(subject.ecosystem.name):
        yield Check("metadata", Scope.PACKAGE, check, needs=[BUILD], gives_way=False)
