"""Finds the dependency whose newer version breaks an import, and a bound with which it works again."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace
from packaging.version import Version

from draftgate import text
from draftgate.engine import Step
from draftgate.model import Finding
from draftgate.products import DEPENDENCIES
from draftgate.products.subject import Subject
from draftgate.source import tags

MOST_SEARCHES = 5


class Moved(NamedTuple):
    name: str
    known: str
    """The locked version, or without a lock the lowest that is declared."""
    new: str
    is_locked: bool
    below: str = ""
    """The first version to exclude. Empty for all after `known`."""


Loads = Callable[[Sequence[Moved], bool], bool]
"""Tells whether the import works with these packages held back: exactly to `known`, or by their bounds."""


def moved(
    step: Step[Subject], installed: Mapping[str, str], lowest: Mapping[str, str], failure: str
) -> list[Moved]:
    """Returns the packages of which users get a newer version. Those that `failure` names come first."""
    production = step.get(DEPENDENCIES)
    locks = (
        [each for each in production.sets if each.is_published and each.upgrade_command] if production else []
    )
    is_locked = bool(locks)
    pairs = [each.release for each in locks[0].dependencies] if locks else list(lowest.items())
    # Where a lock has several versions, the highest is the nearest to what users get.
    known = dict(sorted(pairs, key=lambda pair: _ordered(pair[1])))
    found = [
        Moved(name, version, installed[name], is_locked)
        for name, version in known.items()
        if version and name in installed and _ordered(installed[name]) > _ordered(version)
    ]
    named = [each for each in found if re.search(rf"(?i)(?<![\w-]){re.escape(each.name)}(?![\w-])", failure)]
    # Lower bounds may never have been tried together, so only a suspect's is.
    return named + [each for each in found if is_locked and each not in named]


def culprits(suspects: list[Moved], loads: Loads) -> list[Moved]:
    """Returns the fewest that must be held back, each with the widest bound that was seen to work."""
    if suspects and loads(suspects[:1], True):
        suspects = suspects[:1]
    elif not suspects[1:] or not loads(suspects, True):
        return []
    while suspects[1:]:
        halves = (suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :])
        if (half := next((half for half in halves if loads(half, True)), None)) is None:
            break
        suspects = half
    for place, each in enumerate(suspects[:MOST_SEARCHES]):
        tries = ([*suspects[:place], wider, *suspects[place + 1 :]] for wider in _widened(each))
        suspects = next((tried for tried in tries if loads(tried, False)), suspects)
    return suspects


def explained(found: Finding, guilty: Sequence[Moved], requirements: Sequence[str]) -> Finding:
    changes = text.some(
        f"{each.name} {each.known}, which is {'locked' if each.is_locked else 'the lowest declared'}, but "
        f"users get {each.new}"
        for each in guilty
    )
    message = f"{found.message.removesuffix('.')}. It loads with {changes}."
    remedy = f"Require {' and '.join(f'`{line}`' for line in requirements)}, or adapt the code."
    return replace(found, message=message, remedy=remedy)


def _widened(each: Moved) -> Iterator[Moved]:
    known = _ordered(each.known)
    for below in (f"{known.major + 1}", f"{known.major}.{known.minor + 1}"):
        if not known.epoch and Version(below) <= _ordered(each.new):
            yield each._replace(below=below)


def _ordered(version: str) -> Version:
    return tags.version_of(version) or Version("0")
