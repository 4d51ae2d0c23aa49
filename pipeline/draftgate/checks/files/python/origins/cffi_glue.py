"""The two modules that maturin writes around a library with cffi bindings."""

import ast
import re

from draftgate.ecosystems.python.syntax import parse_python

_PACKAGE = re.compile(
    rb'__all__ = \["lib", "ffi"\]\s+import os\s+from \.ffi import ffi\s+'
    rb"lib = ffi\.dlopen\(os\.path\.join\(os\.path\.dirname\(__file__\), '[\w.-]+'\)\)\s+(?:del os\s*)?"
)
_DATA = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.USub, ast.Load, ast.keyword)


def is_generated(content: bytes) -> bool:
    """Returns whether the module is one of the two, and so runs nothing of its own."""
    if _PACKAGE.fullmatch(content):
        return True
    tree = parse_python(content) if b"_cffi_backend" in content[:200] else None
    match tree and tree.body:
        case [ast.Import() as first, ast.Assign(targets=[ast.Name("ffi")], value=ast.Call() as call)]:
            given = (node for argument in (*call.args, *call.keywords) for node in ast.walk(argument))
            is_cffi = (ast.unparse(first), ast.unparse(call.func)) == (
                "import _cffi_backend",
                "_cffi_backend.FFI",
            )
            return is_cffi and all(isinstance(node, _DATA) for node in given)
    return False
