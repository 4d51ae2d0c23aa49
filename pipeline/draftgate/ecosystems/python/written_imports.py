"""The imports that a wheel's source spells out, for what importing its modules cannot show."""

import ast
import functools
import re
import threading
from collections.abc import Iterator
from typing import Literal, NamedTuple

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.syntax import parse_python

When = Literal["always", "on a call", "under a condition", "if present"]

AFTER_A_VERSION_TEST = "after a test of version_info"
"""The condition of what follows an `if` that leaves a function on some Pythons."""

_ASKS_THE_VERSION = re.compile(r"version_info|hexversion|(?<![A-Za-z])PY_?[23]")
_CATCHES_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError", "Exception", "BaseException")
_READING = threading.Lock()


class Import(NamedTuple):
    name: str
    when: When
    path: str
    line: int
    is_attribute: bool
    """It follows `from ... import`."""
    conditions: tuple[str, ...] = ()
    """The tests of the `if` statements around it, `except` for a handler, and `def NAME` for a function."""


def read(wheel: Archive, *, with_tests: bool = False) -> list[Import]:
    """Returns the imports in the wheel's modules and scripts."""
    with _READING:
        return [*_read(wheel, with_tests)]


# Several checks ask about the wheel, and about the one before it.
@functools.lru_cache(maxsize=4)
def _read(wheel: Archive, with_tests: bool) -> list[Import]:
    found = []
    for member, source in wheel.read(lambda name: name.endswith(".py") or ".data/scripts/" in name).items():
        path = distribution.installed_path(member)
        module = next(iter(distribution.modules([path])), None) if path else None
        is_script = not path and source.startswith(b"#!python")
        if is_script or (module and (with_tests or not layout.is_test(module))):
            tree = parse_python(source)
            package = (path or "").rpartition("/")[0].replace("/", ".")
            for statement, when, conditions in _statements(tree, "always", ()) if tree else ():
                is_from = isinstance(statement, ast.ImportFrom)
                for position, name in enumerate(_names(statement, package)):
                    is_attribute = is_from and position > 0
                    found.append(
                        Import(name, when, path or member, statement.lineno, is_attribute, conditions)
                    )
    return found


def _statements(
    node: ast.AST, when: When, conditions: tuple[str, ...]
) -> Iterator[tuple[ast.Import | ast.ImportFrom, When, tuple[str, ...]]]:
    if isinstance(node, ast.If | ast.ExceptHandler):
        conditions = (*conditions, ast.unparse(node.test) if isinstance(node, ast.If) else "except")
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        conditions = (*conditions, f"def {node.name}")
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node, when, conditions
    elif _tolerates_absence(node):
        when = "if present"
    elif isinstance(node, ast.If) and conditions[-1] == "__name__ == '__main__'":
        when = "on a call" if when == "always" else when
    elif isinstance(node, ast.If | ast.Match | ast.ExceptHandler) and when != "if present":
        when = "under a condition"
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and when == "always":
        when = "on a call"
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child, when, conditions)
        if when == "on a call" and _leaves_on_some_pythons(child):
            conditions = (*conditions, AFTER_A_VERSION_TEST)


def _leaves_on_some_pythons(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.If)
        and isinstance(node.body[-1], ast.Return | ast.Raise)
        and bool(_ASKS_THE_VERSION.search(ast.unparse(node.test)))
    )


def _tolerates_absence(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        caught = [ast.unparse(handler.type) if handler.type else "Exception" for handler in node.handlers]
    else:
        caught = [ast.unparse(item) for item in node.items] if isinstance(node, ast.With) else []
    return any(name in clause for clause in caught for name in _CATCHES_IMPORT_ERRORS)


def _names(statement: ast.Import | ast.ImportFrom, package: str) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    above = [package.rsplit(".", statement.level - 1)[0]] if statement.level else []
    base = ".".join(filter(None, [*above, statement.module]))
    return [base, *(f"{base}.{alias.name}" for alias in statement.names)]
