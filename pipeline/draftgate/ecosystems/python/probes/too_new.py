"""Finds code in a wheel that the oldest supported Python cannot run."""

from __future__ import annotations

import ast
import io
import json
import re
import sys
import tokenize
import warnings
import zipfile
from typing import Iterator

NEW_IMPORTS = {
    (3, 7): "__future__.annotations",
    (3, 8): "importlib.metadata functools.cached_property typing.Final typing.Literal typing.Protocol "
    "typing.TypedDict",
    (3, 9): "graphlib zoneinfo functools.cache typing.Annotated",
    (3, 10): "itertools.pairwise typing.Concatenate typing.ParamSpec typing.TypeAlias typing.TypeGuard",
    (3, 11): "tomllib datetime.UTC enum.StrEnum typing.LiteralString typing.Never typing.NotRequired "
    "typing.Required typing.Self typing.TypeVarTuple typing.Unpack typing.assert_never",
    (3, 12): "itertools.batched collections.abc.Buffer typing.TypeAliasType typing.override",
    (3, 13): "warnings.deprecated typing.NoDefault typing.ReadOnly typing.TypeIs",
    (3, 14): "annotationlib compression.zstd concurrent.interpreters string.templatelib",
}
SINCE = {name: version for version, names in NEW_IMPORTS.items() for name in names.split()}
GENERIC_BUILTINS = ("dict", "frozenset", "list", "set", "tuple", "type")
PLAIN_BUILTINS = (*GENERIC_BUILTINS, "bool", "bytes", "float", "int", "str", "None")


def run_at_import(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yields the statements that run whenever the module is imported."""
    for statement in body:
        yield statement
        if isinstance(statement, ast.ClassDef):
            yield from run_at_import(statement.body)


def imported_names(statement: ast.AST, package: str) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    if not isinstance(statement, ast.ImportFrom):
        return []
    parents = package.split(".")[: len(package.split(".")) - statement.level + 1] if statement.level else []
    base = ".".join([*parents, *filter(None, [statement.module])])
    return [base, *(base + "." + alias.name for alias in statement.names)]


def annotations_of(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.AnnAssign):
        return [statement.annotation]
    if not isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return []
    given = [node.annotation for node in ast.walk(statement.args) if isinstance(node, ast.arg)]
    return [annotation for annotation in (*given, statement.returns) if annotation]


def evaluated_in(statement: ast.stmt) -> list[ast.expr]:
    """Returns the decorators, base classes and assigned values that choose between no alternatives."""
    value = statement.value if isinstance(statement, (ast.Assign, ast.AnnAssign)) else None
    every = [
        *getattr(statement, "decorator_list", ()),
        *getattr(statement, "bases", ()),
        *filter(None, [value]),
    ]
    lazy = (ast.IfExp, ast.BoolOp, ast.Lambda)
    return [
        expression for expression in every if not any(isinstance(node, lazy) for node in ast.walk(expression))
    ]


def reused_quotes(source: bytes) -> Iterator[tuple[int, str]]:
    """Yields each f-string that holds its own quotes, which `feature_version` lets pass."""
    open_quotes: list[str] = []
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        kind = tokenize.tok_name[token.type]
        quotes = token.string.lstrip("bfruBFRU")[:3]
        if kind in ("STRING", "FSTRING_START") and any(map(quotes.startswith, open_quotes)):
            yield token.start[0], "an f-string that holds its own kind of quotes came with Python 3.12"
        if kind == "FSTRING_START":
            open_quotes.append(quotes)
        elif kind == "FSTRING_END":
            open_quotes.pop()


def name_of(node: ast.AST) -> str:
    return (
        node.id if isinstance(node, ast.Name) else repr(node.value) if isinstance(node, ast.Constant) else ""
    )


def too_new_at_import(tree: ast.Module, package: str, lowest: tuple[int, int]) -> Iterator[tuple[int, str]]:
    statements = list(run_at_import(tree.body))
    postponed = any(
        "__future__.annotations" in imported_names(statement, package) for statement in statements
    )
    for statement in statements:
        for name in imported_names(statement, package):
            if SINCE.get(name, lowest) > lowest:
                yield statement.lineno, "`%s` came with Python %d.%d" % (name, *SINCE[name])
        for annotation in [*([] if postponed else annotations_of(statement)), *evaluated_in(statement)]:
            for node in ast.walk(annotation):
                name = name_of(node.value) + "." + node.attr if isinstance(node, ast.Attribute) else ""
                if SINCE.get(name, lowest) > lowest:
                    yield annotation.lineno, "`%s` came with Python %d.%d" % (name, *SINCE[name])
                is_union = isinstance(node, ast.BinOp) and any(
                    name_of(side) in PLAIN_BUILTINS for side in (node.left, node.right)
                )
                if is_union and lowest < (3, 10):
                    yield annotation.lineno, "`X | Y` between types came with Python 3.10"
                if (
                    isinstance(node, ast.Subscript)
                    and name_of(node.value) in GENERIC_BUILTINS
                    and lowest < (3, 9)
                ):
                    yield annotation.lineno, "`%s[...]` came with Python 3.9" % name_of(node.value)


def too_new_syntax(source: bytes, lowest: tuple[int, int]) -> Iterator[tuple[int, str]]:
    if lowest < (3, 12) <= sys.version_info[:2]:
        yield from reused_quotes(source)
    try:
        if sys.version_info[:2] > lowest and sys.version_info[:2] >= (3, 8):
            # The parser knows nothing before 3.7 well enough.
            ast.parse(source, feature_version=max(lowest, (3, 7)))
    except SyntaxError as error:
        # Parentheses around context managers were documented in 3.10, but work in 3.9.
        if not ("context managers" in error.msg and lowest >= (3, 9)):
            yield error.lineno or 1, error.msg[0].lower() + error.msg[1:]


def main() -> None:
    warnings.simplefilter("ignore")
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    lowest = (request["lowest"][0], request["lowest"][1])
    faults = {}
    imports: dict[str, tuple[set[str], set[str]]] = {}
    with zipfile.ZipFile(request["wheel"]) as wheel:
        for module, member in request["modules"].items():
            source = wheel.read(member)
            try:
                tree = ast.parse(source)
            except (SyntaxError, ValueError, RecursionError):
                # No Python can run it. Importing it, in the install check, shows whether that matters.
                continue
            package = module if member.endswith("/__init__.py") else module.rpartition(".")[0]
            always = {name for node in run_at_import(tree.body) for name in imported_names(node, package)}
            imports[module] = (
                always,
                {name for node in ast.walk(tree) for name in imported_names(node, package)},
            )
            fault = next(too_new_syntax(source, lowest), None) or next(
                too_new_at_import(tree, package, lowest), None
            )
            if fault:
                faults[module] = fault

    with open(sys.argv[2], "a", encoding="utf-8") as answers:
        for module, (line, why) in faults.items():
            # A module that is only ever imported behind a condition may be meant for newer versions.
            always_imported = any(module in always for always, _ in imports.values())
            guarded = not always_imported and any(module in ever for _, ever in imports.values())
            if always_imported or not re.search(r"py3_?\d|_3_?\d", module):
                answers.write(
                    json.dumps({"module": module, "line": line, "why": why, "guarded": guarded}) + "\n"
                )


if __name__ == "__main__":
    main()
