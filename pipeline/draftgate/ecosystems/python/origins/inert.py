"""Whether generated Python can do nothing but give values to names."""

import ast

from draftgate.ecosystems.python.manifest import parse_python

_BUILTINS = {"bool", "dict", "float", "int", "list", "object", "str", "tuple"}
_MODULES = {"__future__", "json", "typing"}
_STATEMENTS = (
    ast.AnnAssign,
    ast.Assign,
    ast.Expr,
    ast.FunctionDef,
    ast.If,
    ast.Import,
    ast.ImportFrom,
    ast.Pass,
    ast.Return,
)


def is_inert(source: bytes, may_import: tuple[str, ...] = ()) -> bool:
    module = parse_python(source)
    if module is None:
        return False
    nodes = list(ast.walk(module))
    known = _BUILTINS | {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    known |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    known |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    modules = _MODULES | set(may_import)
    return all(_is_harmless(node, known, modules) for node in nodes)


def _is_harmless(node: ast.AST, known: set[str], modules: set[str]) -> bool:
    match node:
        case ast.Import(names):
            return all(each.name in modules and not each.asname for each in names)
        case ast.ImportFrom(module, names, level):
            return not level and module in modules and not any(each.asname for each in names)
        case ast.Name(name, ast.Load()):
            return name in known
        # What is called must be what it seems to be.
        case ast.Name("setup" | "json", ast.Store()):
            return False
        case ast.Attribute():
            return ast.unparse(node) == "json.loads" or (
                ast.unparse(node.value) == "typing" and node.attr[0].isupper()
            )
        case ast.Call(function):
            return ast.unparse(function) in ("json.loads", "setup")
        case ast.FunctionDef(decorator_list=decorators):
            return not decorators
    return isinstance(node, _STATEMENTS) or not isinstance(node, ast.stmt)
