"""What the source of two wheels says, read with griffe. Nothing in them runs."""

import ast
import contextlib
import functools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import griffe

from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.syntax import parse_python

_MAX_SOURCE_BYTES = 8 << 20
# Griffe also objects to changed values, defaults and types, which no witness can show.
_OF_A_PARAMETER = {
    griffe.BreakageKind.PARAMETER_REMOVED: "no longer takes `{}`",
    griffe.BreakageKind.PARAMETER_MOVED: "has moved `{}`",
    griffe.BreakageKind.PARAMETER_CHANGED_KIND: "takes `{}` in another way",
    griffe.BreakageKind.PARAMETER_CHANGED_REQUIRED: "now requires `{}`",
    griffe.BreakageKind.PARAMETER_ADDED_REQUIRED: "now requires `{}`",
}
_UNREADABLE = (SyntaxError, ValueError, RecursionError, griffe.GriffeError)
GONE = "is gone"

# Its remarks on a project's source would land on our terminal.
logging.getLogger("griffe").addHandler(logging.NullHandler())


class Bindings(NamedTuple):
    """How the top level of a module comes by its names."""

    defined: set[str]
    assigned: set[str]
    imported: dict[str, bool]
    """Each with whether it is the package's own, or is written `import a as a` to hand it on."""


class Source:
    def __init__(self, wheel: Archive) -> None:
        self.wheel = wheel
        self.modules = distribution.modules(distribution.installed_paths(wheel))
        self.tops = sorted({module.partition(".")[0] for module in self.modules})
        self._members = {distribution.installed_path(member.name): member for member in wheel.members}
        self._exports: dict[str, list[str] | None] = {}
        self.bindings = functools.cache(self._bindings)

    def digest(self, module: str) -> str:
        return self._members[self.modules[module]].sha256 if module in self.modules else ""

    def has(self, module: str) -> bool:
        return module in self.modules or any(other.startswith(f"{module}.") for other in self.modules)

    def visit(self, module: str) -> griffe.Module:
        """Returns one module by itself, so that griffe has nothing to look for or to import."""
        path, code = Path(self.modules[module]), self._code(module).decode("utf-8-sig", "replace")
        visited = griffe.visit(module, path, code, modules_collection=griffe.ModulesCollection())
        listed = visited.exports
        self._exports[module] = None if listed is None else [name for name in listed if isinstance(name, str)]
        return visited

    def _code(self, module: str) -> bytes:
        return self._sources.get(self.modules.get(module), b"")

    @functools.cached_property
    def _sources(self) -> dict[str | None, bytes]:
        found = self.wheel.heads(lambda name: name.endswith(".py"), _MAX_SOURCE_BYTES)
        return {path: code for name, code in found if (path := distribution.installed_path(name))}

    def exported(self, module: str) -> list[str] | None:
        """Returns `__all__` as far as the source spells it out."""
        if module not in self._exports and b"__all__" in self._code(module):
            with contextlib.suppress(*_UNREADABLE):
                self.visit(module)
        return self._exports.setdefault(module, None)

    def _bindings(self, module: str) -> Bindings:
        found = Bindings(set(), set(), {})
        waiting: list[ast.AST] = [parse_python(self._code(module)) or ast.Pass()]
        for node in waiting:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                found.defined.add(node.name)
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    is_own = bool(alias.asname) and alias.name.partition(".")[0] in self.tops
                    found.imported[alias.asname or alias.name.partition(".")[0]] = is_own
            elif isinstance(node, ast.ImportFrom):
                is_own = bool(node.level) or (node.module or "").partition(".")[0] in self.tops
                for alias in node.names:
                    found.imported[alias.asname or alias.name] = is_own or alias.asname == alias.name
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                found.assigned.add(node.id)
            else:
                waiting += ast.iter_child_nodes(node)
        return found


def candidates(old: Source, new: Source) -> dict[str, dict[str, str]]:
    """Returns griffe's objections to each changed module, by the name within it that they are about."""
    found = {}
    for module, path in old.modules.items():
        are_source = path.endswith(".py") and new.modules.get(module, "").endswith(".py")
        if are_source and old.digest(module) != new.digest(module):
            try:
                found[module] = dict(_objections(old.visit(module), new.visit(module)))
            except _UNREADABLE:
                # It is written for a newer Python than ours. Running it still tells.
                continue
    return found


def _objections(old: griffe.Module, new: griffe.Module) -> Iterator[tuple[str, str]]:
    # A class that is not exported here may be by another module.
    for member in old.members.values():
        if not member.is_alias and member.is_class:
            member.public = True
    for breakage in griffe.find_breaking_changes(old, new):
        name = breakage.obj.path.removeprefix(f"{old.path}.")
        if breakage.kind is griffe.BreakageKind.OBJECT_REMOVED:
            if "/" not in name and not name.endswith("__"):
                yield name, GONE
        elif how := _OF_A_PARAMETER.get(breakage.kind):
            parameter = breakage.old_value or breakage.new_value
            yield name.removesuffix(".__init__"), how.format(parameter.name)
