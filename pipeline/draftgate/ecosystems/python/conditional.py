"""Which modules the rest of a package imports only behind a condition."""

import ast
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.syntax import parse_python
from draftgate.ecosystems.python.written_imports import AFTER_A_VERSION_TEST, Import


class Importer(NamedTuple):
    family: frozenset[str]
    """The module, and the packages above it."""
    is_guarded: bool


def modules_of(wheel: Archive, imports: Sequence[Import]) -> set[str]:
    modules = distribution.modules(distribution.installed_paths(wheel))
    importers: dict[str, list[Importer]] = {}
    for written in (*imports, *_chosen_by_name(wheel, modules)):
        # What is imported for a type checker is imported in earnest some other way.
        if any("TYPE_CHECKING" in condition for condition in written.conditions):
            continue
        name = next(iter(distribution.modules([written.path])), "")
        is_guarded = written.when in ("under a condition", "if present")
        importer = Importer(_family(name), is_guarded or AFTER_A_VERSION_TEST in written.conditions)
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


def _chosen_by_name(wheel: Archive, modules: Collection[str]) -> Iterator[Import]:
    """Yields the modules whose names a branch holds as text, in a file that imports by name."""
    for member, source in wheel.read(lambda name: name.endswith(".py")).items():
        path = distribution.installed_path(member) or ""
        tree = parse_python(source) if b"import_module" in source or b"__import__" in source else None
        package = path.rpartition("/")[0].replace("/", ".")
        for branch in ast.walk(tree) if tree else ():
            for node in ast.walk(branch) if isinstance(branch, ast.If | ast.IfExp | ast.Try) else ():
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    name = package + node.value if node.value.startswith(".") else node.value
                    if name in modules:
                        yield Import(name, "under a condition", path, node.lineno, is_attribute=False)


def _family(module: str) -> frozenset[str]:
    return frozenset((module, *distribution.parents(module)))
