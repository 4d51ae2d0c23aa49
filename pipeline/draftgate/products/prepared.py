"""The commit as the root of several packages has prepared it, from which every build starts."""

from typing import NamedTuple

from draftgate.engine import Key, Step
from draftgate.model import Finding
from draftgate.products import CHECKOUT, PREPARED
from draftgate.products.subject import Subject
from draftgate.source.checkout import Checkout


class Prepared(NamedTuple):
    checkout: Checkout
    failure: Finding | None = None


def is_planned(subject: Subject) -> bool:
    """If the root is one of the packages, its `prepare` is that package's alone."""
    root = subject.whole or subject
    return root.stands_apart and bool(root.settings.prepare)


def inputs(subject: Subject, key: Key[Prepared] = PREPARED) -> list[Key[Prepared]]:
    return [key] if is_planned(subject) else []


def taken(step: Step[Subject], key: Key[Prepared] = PREPARED) -> Prepared:
    """Returns it as the step's package sees it. Without a `prepare` at the root, that is the checkout."""
    if not is_planned(step.subject):
        return Prepared(step[CHECKOUT])
    checkout, failure = step[key]
    return Prepared(step.subject.view_of(checkout), failure)
