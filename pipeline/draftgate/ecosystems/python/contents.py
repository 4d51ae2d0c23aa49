"""What a wheel must not hold, and must not lack."""

import posixpath
import re
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems.archive import Archive
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution
from draftgate.model import Finding

# Any other package that makes the same mistake would overwrite these.
_COMMON_NAMES = (
    "test",
    "tests",
    "testing",
    "doc",
    "docs",
    "example",
    "examples",
    "benchmarks",
    "build",
    "conftest",
    "setup",
    "noxfile",
)
_NOT_FOR_USERS = re.compile(
    r"(?:^|\.)_?(?:testing|benchmarks?|examples?|docs?|scripts|tools|devtools|build)(?:\.|$)"
)
_NAMESPACE_STUB = re.compile(rb"import sys, types, os;.*")


def faults(built: Built) -> list[Finding]:
    wheel = built.archive("wheel")
    return [*_empty(built, wheel), *_top_level(built, wheel), *_startup_code(wheel), *_missing(built, wheel)]


def _empty(built: Built, wheel: Archive) -> Iterator[Finding]:
    if any(".dist-info/" not in member.name for member in wheel.members):
        return
    # A package with no code of its own exists to bring its dependencies.
    stem = canonicalize_name(built.name).replace("-", "_")
    code = [
        path
        for path in built.source.project_files()
        if path.endswith("/__init__.py") or posixpath.basename(path) == f"{stem}.py"
    ]
    has_code = any(not distribution.is_test(path.replace("/", ".")) for path in code)
    if has_code or not distribution.declared_by(wheel).dependencies:
        yield finding(
            "files.empty-wheel",
            "wheel",
            "The wheel holds nothing but metadata.",
            "Tell the back end where the package is, and check that no ignore rule hides it.",
        )


def _top_level(built: Built, wheel: Archive) -> Iterator[Finding]:
    tops = {path.partition("/")[0] for path in distribution.installed_paths(wheel)}
    for top in sorted(tops):
        name = top.removesuffix(".py")
        if name in _COMMON_NAMES and name != canonicalize_name(built.name):
            yield finding(
                "files.top-level",
                wheel.where(top),
                f"The wheel installs a top-level `{name}`, which other packages would collide with.",
                "Exclude it from the wheel, or move it inside your package.",
            )


def _startup_code(wheel: Archive) -> Iterator[Finding]:
    def at_top(member: str) -> bool:
        path = distribution.installed_path(member) or ""
        return bool(re.fullmatch(r"[^/]+\.(?:pth|start)|(?:site|user)customize(?:\.py|/__init__\.py)", path))

    for name, content in wheel.read(at_top).items():
        code = [
            line
            for line in content.removeprefix(b"\xef\xbb\xbf").splitlines()
            if line.startswith((b"import ", b"import\t"))
        ]
        # setuptools writes these for an old-style namespace package.
        is_namespace = name.endswith("-nspkg.pth") and all(map(_NAMESPACE_STUB.fullmatch, code))
        if not name.endswith(".pth") or (code and not is_namespace):
            yield finding(
                "files.startup-code",
                wheel.where(name),
                "This file runs whenever Python starts, even if nobody imports the package.",
                "Take it out of the wheel, unless that is its purpose.",
            )


def _missing(built: Built, wheel: Archive) -> Iterator[Finding]:
    tracked = built.source.project_files()
    shipped = distribution.modules(distribution.installed_paths(wheel))
    for top, root in distribution.source_roots(wheel, tracked).items():
        below = (path.removeprefix(root) for path in tracked if path.startswith(f"{root}{top}/"))
        in_source = distribution.modules(below)
        for module, path in in_source.items():
            is_subpackage = path.endswith("/__init__.py") and module.rpartition(".")[0] in shipped
            if is_subpackage and module not in shipped and not distribution.is_test(module):
                lost = [name for name in in_source if f"{name}.".startswith(f"{module}.")]
                yield finding(
                    "files.missing",
                    f"{built.source.prefix}{root}{posixpath.dirname(path)}",
                    f"The subpackage {module} ({text.count(len(lost), 'module')}) is tracked, but not in "
                    "the wheel.",
                    "Let the back end find every package, rather than listing them by hand.",
                    level="warning" if _NOT_FOR_USERS.search(module) else None,
                )
