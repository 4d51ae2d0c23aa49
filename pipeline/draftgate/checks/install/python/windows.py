"""Modules that could be imported on Windows in the previous release, and now need what only Unix has."""

from collections.abc import Callable, Iterator

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.checks.install.python import systems
from draftgate.checks.install.python.witnesses import Witnesses
from draftgate.codes import finding
from draftgate.ecosystems.python import conditional, distribution, written_imports
from draftgate.ecosystems.python.written_imports import Import
from draftgate.model import Finding

# The standard library's modules that Windows lacks, and that no common package supplies there.
_OF_UNIX = frozenset(("fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"))


def faults(
    wheel: Archive, previous: Callable[[], Archive | None], fails: Callable[[str], bool], shown: Witnesses
) -> Iterator[Finding]:
    """`fails` runs Python code beside the installed wheel."""
    imports = written_imports.read(wheel)
    needs = _needs(wheel, imports)
    if not needs or not _is_for_windows(wheel) or (before := previous()) is None:
        return
    had = distribution.modules(distribution.installed_paths(before)).keys()
    offered = had - _needs(before, written_imports.read(before)).keys()
    offered -= conditional.modules_of(wheel, imports)
    lost: dict[Import, list[str]] = {}
    for module in sorted(offered & needs.keys(), key=lambda name: (name.count("."), name)):
        if not systems.NAMES_UNIX.search(module):
            lost.setdefault(needs[module], []).append(module)
    for cause, modules in lost.items():
        code = f"import sys; sys.modules['{cause.name}'] = None; import {modules[0]}"
        if fails(code):
            yield finding(
                "install.not-on-windows",
                wheel.where(cause.path),
                f"Windows has no `{cause.name}`, so it can no longer import {text.some(modules, 3)}.",
                f"Import `{cause.name}` only where it exists. If the release is not for Windows, give it "
                "the classifier `Operating System :: POSIX` as its only one for a system.",
                line=cause.line,
                witness=shown.running(code),
            )


def _needs(wheel: Archive, imports: list[Import]) -> dict[str, Import]:
    """Returns each module whose import always comes to one of Unix, with the statement that does it."""
    modules = distribution.modules(distribution.installed_paths(wheel))
    by_path = {path: module for module, path in modules.items()}
    always = [(by_path[one.path], one) for one in imports if one.when == "always" and one.path in by_path]
    found = {module: one for module, one in always if one.name in _OF_UNIX and one.name not in modules}
    edges = [(module, one.name) for module, one in always]
    edges += [(module, parent) for module in modules for parent in distribution.parents(module)]
    while more := {
        module: found[needed] for module, needed in edges if needed in found and module not in found
    }:
        found |= more
    return found


def _is_for_windows(wheel: Archive) -> bool:
    """A release that names no system is for all."""
    classifiers = distribution.metadata(wheel).get("classifiers", ())
    named = [one for one in classifiers if one.startswith("Operating System ::")]
    promises = not named or any("Microsoft" in one or "Independent" in one for one in named)
    return promises and distribution.is_pure(wheel)
