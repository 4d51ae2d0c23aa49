"""Which modules the rest of a package imports only behind a condition."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.written_imports import Import


class Importer(NamedTuple):
    family: frozenset[str]
    """The module, and the packages above it."""
    is_guarded: bool


def behind_a_condition(imports: Sequence[Import], modules: Collection[str]) -> set[str]:
    importers: dict[str, list[Importer]] = {}
    for written in imports:
        # What is imported for a type checker is imported in earnest some other way.
        if any("TYPE_CHECKING" in condition for condition in written.conditions):
            continue
        name = next(iter(distribution.modules([written.path])), "")
        importer = Importer(_family(name), written.when in ("under a condition", "if present"))
        for module in _family(written.name).intersection(modules) - importer.family:
            importers.setdefault(module, []).append(importer)

    found: set[str] = set()
    while more := {
        module
        for module, every in importers.items()
        if module not in found and any(one.is_guarded or one.family & found for one in every)
    }:
        found |= more
    while plain := {
        module
        for module in found
        if not all(one.is_guarded or one.family & found for one in importers[module])
    }:
        found -= plain
    return found


def _family(module: str) -> frozenset[str]:
    return frozenset((module, *distribution.parents(module)))
