"""Finds where a project's Python source spells its version out, without running it."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from draftgate import layout
from draftgate.ecosystems.python.syntax import parse_python
from draftgate.filesystem.files import read_within

_MOST_STEPS = 8
_BOM = b"\xef\xbb\xbf"


class Literal(NamedTuple):
    path: Path
    value: str
    span: tuple[int, int]
    """The bytes between its quotes."""


def span_of(node: ast.expr, source: bytes) -> tuple[int, int]:
    lines, skipped = source.removeprefix(_BOM).splitlines(keepends=True), source.startswith(_BOM) * len(_BOM)
    start = skipped + sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    return start, skipped + sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)


def module_file(roots: list[Path], module: str) -> Path | None:
    stems = (root.joinpath(*module.split(".")) for root in roots)
    files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
    return next((file for file in files if file.is_file()), None)


def find(path: Path | None, name: str, steps: int = _MOST_STEPS) -> Literal | None:
    """Returns the string that a module gives a name, also through other names and the package's imports."""
    if path is None or not steps:
        return None
    source = read_within(path) or b""
    module, (first, dot, rest) = parse_python(source), name.partition(".")
    for statement in reversed(module.body if module else ()):
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            if name in map(ast.unparse, targets):
                return of_expression(path, source, statement.value, steps - 1)
        elif isinstance(statement, ast.ImportFrom | ast.Import):
            origin = getattr(statement, "module", None) or ""
            level = getattr(statement, "level", 0)
            roots = list(path.parents[level - 1 : level] if level else path.parents[:3])
            for alias in statement.names:
                if alias.name == "*" or (alias.asname or alias.name.partition(".")[0]) == first:
                    bound = alias.name + dot + rest if alias.asname else name
                    inner, _, attribute = f"{origin}.{bound}".strip(".").rpartition(".")
                    if found := find(module_file(roots, inner), attribute, steps - 1):
                        return found
    return None


def of_expression(path: Path, source: bytes, node: ast.expr, steps: int = _MOST_STEPS) -> Literal | None:
    if isinstance(node, ast.Name | ast.Attribute):
        return find(path, ast.unparse(node), steps)
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return None
    (start, end), spelt = span_of(node, source), node.value.encode("utf-8", "replace")
    inside = source.find(spelt, start + 1, end)
    return Literal(path, node.value, (inside, inside + len(spelt))) if inside > 0 else None


def of_text_files(roots: list[Path]) -> Iterator[Literal]:
    """Yields each file such as `VERSION` that holds a version alone, at the top or in a top-level package."""
    for root in roots:
        for path in sorted((*root.glob("[Vv][Ee][Rr]*"), *root.glob("*/[Vv][Ee][Rr]*"))):
            is_own = path.parent == root or (
                path.with_name("__init__.py").exists() and layout.is_product(path.parent.name)
            )
            is_named = is_own and path.name.lower() in ("version", "version.txt")
            if is_named and (found := re.fullmatch(rb"\s*(\d[\w.+!-]*)\s*", read_within(path) or b"")):
                yield Literal(path, found[1].decode(), found.span(1))


def of_packages(roots: list[Path]) -> Iterator[Literal]:
    """Yields each `__version__` of the top-level modules, and of those directly in a top-level package."""
    for root in roots:
        for pattern in ("*.py", "*/*.py", "*/*/__init__.py"):
            for path in sorted(root.glob(pattern)):
                inside = path.relative_to(root)
                is_nested = len(inside.parts) > 2 and (path.parents[1] / "__init__.py").exists()
                is_another = inside.parts[1:] and any(
                    (root / inside.parts[0] / name).exists() for name in ("pyproject.toml", "setup.py")
                )
                if is_nested or is_another or not layout.is_product(inside.as_posix()) or not path.is_file():
                    continue
                if b"__version__" in (read_within(path) or b"") and (found := find(path, "__version__")):
                    yield found
