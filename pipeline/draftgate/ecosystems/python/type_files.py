"""The `py.typed` markers and stubs that a wheel lacks, and that its users' type checkers would miss."""

import ast
import posixpath
from collections.abc import Collection

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.syntax import parse_python
from draftgate.layout import Role
from draftgate.source.paths import PathsByEnding

MARKER = "py.typed"


def left_out(wheel: Archive, tracked: list[str]) -> dict[str, str]:
    """Returns the name that each tracked one would be installed under, with its path in the project."""
    installed = set(distribution.installed_paths(wheel))
    roots = distribution.source_roots(wheel, tracked) | _roots_of_stub_packages(installed, tracked)
    own = {
        path.removeprefix(root): path
        for top, root in roots.items()
        for path in tracked
        if path.startswith(f"{root}{top}/")
    }
    modules, folders = distribution.modules(installed), set(map(posixpath.dirname, installed))
    native = {module for module, path in modules.items() if not path.endswith(".py")}

    def is_missed(stub: str) -> bool:
        module = _module_of(stub)
        if _in_stub_package(stub):
            return True
        is_of_shipped_code = posixpath.dirname(stub) in folders and (
            module in modules or stub[:-1] not in own
        )
        is_offered = "._" not in module or _is_marked(stub, installed) or _is_marked(stub, own)
        return is_offered and (is_of_shipped_code or bool(native & {module, *distribution.parents(module)}))

    return {
        name: own[name]
        for name in _absent(own, installed)
        if (is_missed(name) if name.endswith(".pyi") else _leaves_unmarked(name, installed))
    }


def lost(before: Archive, after: Archive) -> list[str]:
    """Returns those of an earlier wheel, but not where the code has gone too, or now has its types inline."""
    installed = set(distribution.installed_paths(after))
    modules, absent = (
        distribution.modules(installed),
        _absent(distribution.installed_paths(before), installed),
    )
    described = {name: modules.get(_module_of(name)) for name in absent if name.endswith(".pyi")}
    stubbed = {_module_of(path) for path in installed if path.endswith(".pyi")}
    wanted = {path for path in described.values() if path and path.endswith(".py")}
    sources = after.read(lambda member: distribution.installed_path(member) in wanted)
    inline = {distribution.installed_path(member) for member, code in sources.items() if _needs_no_stub(code)}

    def is_missed(stub: str) -> bool:
        if _module_of(stub) in stubbed:
            return False
        if path := described[stub]:
            return not (path in inline and _is_marked(path, installed))
        # Stubs for another project's code may follow its changes, but cannot all go.
        return _in_stub_package(stub) and not stubbed and not modules

    return [
        name
        for name in absent
        if (is_missed(name) if name in described else _leaves_unmarked(name, installed))
    ]


def _absent(names: Collection[str], installed: set[str]) -> list[str]:
    return sorted(
        name
        for name in names
        if name.endswith((".pyi", f"/{MARKER}"))
        and name not in installed
        and not layout.is_test(_module_of(name))
        and not layout.is_under(name, Role.VENDORED)
    )


def _roots_of_stub_packages(installed: set[str], tracked: list[str]) -> dict[str, str]:
    by_ending = PathsByEnding(tracked)
    return {
        path.partition("/")[0]: found[0].removesuffix(path)
        for path in sorted(installed)
        if _in_stub_package(path) and (found := by_ending.find(path))
    }


def _in_stub_package(path: str) -> bool:
    return path.partition("/")[0].endswith("-stubs")


def _module_of(stub: str) -> str:
    return stub.removesuffix(".pyi").removesuffix("/__init__").replace("-stubs", "", 1).replace("/", ".")


def _is_marked(path: str, paths: Collection[str]) -> bool:
    """Returns whether a marker is in the file's folder, or in one above it."""
    return any(f"{path.rsplit('/', depth)[0]}/{MARKER}" in paths for depth in range(1, path.count("/") + 1))


def _leaves_unmarked(marker: str, installed: set[str]) -> bool:
    below = (path for path in installed if path.startswith(marker.removesuffix(MARKER)))
    return any(not _is_marked(path, installed) for path in distribution.modules(below).values())


def _needs_no_stub(source: bytes) -> bool:
    """Returns whether a module has annotations of its own, or no function that could have any."""
    tree = parse_python(source)
    nodes = list(ast.walk(tree)) if tree else []
    has_functions = any(isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) for node in nodes)
    is_annotated = any(getattr(node, "annotation", None) or getattr(node, "returns", None) for node in nodes)
    return bool(tree) and (is_annotated or not has_functions)
