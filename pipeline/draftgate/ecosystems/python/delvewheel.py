"""The lines that delvewheel adds to a package, so that Windows finds the libraries that were copied in."""

import ast
import re

from draftgate.ecosystems.python.syntax import parse_python

_PATCH = re.compile(rb'(?ms)^(?:"""""" +)?# start delvewheel patch\r?$(.*?)^# end delvewheel patch\r?$')
_OWN_FUNCTION = re.compile(r"_delvewheel_(?:init_)?patch_\w+")
# The patch varies with the tool's version. Anyone can write its markers, so it may name nothing but these.
_WORDS = {
    *("os", "sys", "platform", "ctypes", "ctypes.wintypes", "__file__", "hasattr", "open", "OSError"),
    *("path", "abspath", "join", "dirname", "pardir", "isdir", "isfile", "exists", "add_dll_directory"),
    *(
        "python_implementation",
        "pythonapi",
        "version",
        "version_info",
        "base_prefix",
        "format",
        "read",
        "split",
    ),
    *(
        "WinDLL",
        "windll",
        "kernel32",
        "LoadLibraryExW",
        "restype",
        "argtypes",
        "FormatError",
        "get_last_error",
    ),
    *("wintypes", "HMODULE", "LPCWSTR", "HANDLE", "DWORD", "c_wchar_p"),
    *("libs_dir", "is_conda_cpython", "load_order_filepath", "load_order", "file", "lib", "lib_path"),
}


def without_patch(content: bytes) -> bytes | None:
    """Returns a module's source without the patch, or None if it has none that delvewheel would write."""
    found = _PATCH.search(content)
    tree = parse_python(found[1]) if found else None
    if not found or not tree or not tree.body or not all(map(_is_expected, ast.walk(tree))):
        return None
    return content[: found.start()] + content[found.end() :]


def code_lines(content: bytes) -> list[bytes]:
    """Returns the lines that count. The tool changes the blank ones around its patch."""
    return [line.rstrip() for line in content.splitlines() if line.strip()]


def _is_expected(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "open":
        return len(node.args) == 1 and all(keyword.arg == "encoding" for keyword in node.keywords)
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("WinDLL"):
        return [ast.unparse(argument) for argument in node.args] == ["'kernel32'"]
    names = (getattr(node, field, None) for field in ("id", "attr", "name", "asname", "module"))
    return all(not name or name in _WORDS or _OWN_FUNCTION.fullmatch(name) for name in names)
