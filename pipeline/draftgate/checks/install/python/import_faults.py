"""Tells a broken import from a module that is optional, or not meant for this system."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from draftgate import layout, text
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution, written_imports
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.import_names import likely_provider, may_provide
from draftgate.ecosystems.python.loading import Failure
from draftgate.ecosystems.python.written_imports import Import
from draftgate.layout import Role
from draftgate.model import Finding

_SYSTEM_WORDS = {
    "win32": r"win(?:32\w*|64|dows|api|console|reg|types|dll|error|term)?\d*|nt|msvcrt|wmi|pywintypes",
    "darwin": r"darwin|mac(?:os|osx)?|osx|cocoa|appkit|foundation|objc|kqueue",
    "linux": r"linux|inotify|epoll",
    "other": r"android|ios|(?:free|open|net)?bsd|sunos|solaris|aix|cygwin|emscripten|pyodide|wasi|"
    r"jython|java|pypy",
}
_OTHER_SYSTEMS = "|".join(words for system, words in _SYSTEM_WORDS.items() if system != sys.platform)
_NAMES_ANOTHER_SYSTEM = re.compile(
    rf"(?i)(?<![a-z])(?:ps)?(?:{_OTHER_SYSTEMS}{'|unix|posix' * (sys.platform == 'win32')})(?![a-z])"
)
_OPTIONAL = (Role.OPTIONAL, Role.VENDORED, Role.EXAMPLES, Role.TEST_HELPER)
_PLAIN_FAULTS = ("SyntaxError", "IndentationError", "TabError", "FileNotFoundError")
_SYSTEM_TEST = re.compile(r"sys\.platform|os\.name|platform\.system")


def _top(module: str) -> str:
    return module.partition(".")[0]


class ImportJudge:
    def __init__(self, built: Built, project: Declared, site_packages: Path) -> None:
        self._wheel = built.archive("wheel")
        self._site_packages = site_packages
        self._paths = set(distribution.installed_paths(self._wheel))
        self._modules = distribution.modules(self._paths)
        self._own = set(map(_top, self._modules))
        self._left_out = distribution.modules_left_out(self._wheel, built.source.project_files())
        self._written = written_imports.read(self._wheel)
        tried = {written.name for written in self._written if written.when == "if present"}
        self._tolerated = tried | (set(map(_top, tried)) - self._own)
        # What is declared, yet may be absent here: an extra's, or another system's.
        extras = (needed for extra in project.feature_extras() for needed in project.extras[extra])
        self._declared = [
            needed.name
            for needed in (*project.dependencies, *extras)
            if needed.marker or needed not in project.dependencies
        ]

    def findings(self, failures: list[Failure]) -> list[Finding]:
        """Returns one finding for each cause, at its strictest, however many modules it breaks."""
        by_cause: dict[tuple[str, int | None, str], Finding] = {}
        is_unusable = self.leaves_nothing(failures)
        # A module that an entry point names is judged as that entry point.
        named = {failure.target.module for failure in failures if failure.target.group}
        for failure in failures:
            is_judged = failure.target.group or failure.target.module not in named
            if is_judged and (found := self._finding(failure, is_unusable)):
                cause = (found.where, found.line, failure.missing or failure.error)
                if cause not in by_cause or (by_cause[cause].level, found.level) == ("warning", "error"):
                    by_cause[cause] = found
        return list(by_cause.values())

    def leaves_nothing(self, failures: list[Failure]) -> bool:
        """Returns whether none of the wheel's top-level packages can be imported."""
        failed = {failure.target.module for failure in failures if not failure.target.group}
        tops = {name for name in self._modules if self._is_top_level(name) and not layout.is_test(name)}
        return bool(tops) and tops <= failed

    def unreached(self) -> dict[str, Import]:
        """Returns what functions, scripts and `__main__` import, which loading a module does not reach."""
        found: dict[str, Import] = {}
        for written in self._written:
            is_program = written.path.endswith("__main__.py") or written.path not in self._paths
            is_run = written.when == "always" and is_program
            is_own = _top(written.name) in self._own
            # After `from package import`, a name need not be a module.
            is_module = not written.is_attribute or written.name in self._left_out
            name = written.name if is_own else _top(written.name)
            if (is_run or written.when == "on a call") and is_module and not self._is_accounted_for(name):
                found.setdefault(name, written)
        return found

    def unreached_findings(self, absent: list[Import]) -> Iterator[Finding]:
        optional = []
        for written in absent:
            where = self._wheel.where(written.path)
            if _top(written.name) in self._own or written.name in self._left_out:
                message = f"`{written.name}` is imported here, but is not in the wheel."
                remedy = "Add it to the wheel, or mend the import."
                yield finding("install.import-failed", where, message, remedy, line=written.line)
            elif written.when == "always":
                yield _undeclared(_top(written.name), where, written.line, is_optional=False)
            else:
                optional.append(written)
        # A warning only: importing inside a function is also how optional features are written.
        if optional:
            yield finding(
                "install.optional-import",
                self._wheel.where(optional[0].path),
                "Functions import what no production dependency or extra brings: "
                f"{text.some(_top(written.name) for written in optional)}.",
                "Declare what users need as a dependency, and what only some need in an extra.",
                line=optional[0].line,
                detail="\n".join(f"{written.path}:{written.line}" for written in optional),
            )

    def _is_accounted_for(self, name: str) -> bool:
        known = (self._modules, self._tolerated, sys.stdlib_module_names, ("", "__main__", "js"))
        if any(name in names for names in known) or _NAMES_ANOTHER_SYSTEM.search(name):
            return True
        return _top(name) not in self._own and self._is_declared(name)

    def _is_declared(self, module: str) -> bool:
        return any(may_provide(name, module) for name in self._declared)

    def _is_top_level(self, module: str) -> bool:
        return not any(parent in self._modules for parent in distribution.parents(module))

    def _finding(self, failure: Failure, is_unusable: bool) -> Finding | None:
        target, missing, module = failure.target, failure.missing, failure.target.module
        path, line = self._place(failure)
        where = self._wheel.where(path)
        is_essential = target.is_command or self._is_top_level(module)
        if not is_essential and self._is_for_another_system(failure, path):
            return None

        is_foreign = missing and _top(missing) not in self._own and not failure.missing_is_standard
        if is_foreign and not (target.group and failure.is_absent):
            if (self._is_declared(missing) and not is_unusable) or _is_host(failure, path):
                return None
            is_optional = not is_essential and self._is_optional(failure)
            return _undeclared(missing, where, line, is_optional=is_optional)
        if target.group and not line:
            return finding(
                "install.entry-point",
                where,
                f"The entry point `{target.name} = {target.reference}` cannot be loaded: {failure.error}",
                "Point it at something that is in the wheel, or add its module to the wheel.",
                level=None if target.is_command or failure.is_builtin else "warning",
            )
        # A framework's own error, such as Django's for missing settings, asks for set-up. It is no fault.
        is_raised_here = failure.places and self._own_path(failure.places[-1][0])
        needs_setup = not failure.is_builtin and not is_raised_here
        is_optional = (needs_setup or target.is_doubtful) and not is_essential
        code = "install.optional-import" if is_optional else "install.import-failed"
        message = f"{module} cannot be imported: {text.one_line(failure.error):.300}"
        remedy = "Add the module or file that it needs to the wheel, or mend the code."
        if failure.missing_is_standard:
            remedy = "Run the gate on a system that has that module, or import it only there."
        return finding(code, where, message, remedy, line=line)

    def _own_path(self, file: str) -> str | None:
        if not Path(file).is_relative_to(self._site_packages):
            return None
        inside = Path(file).relative_to(self._site_packages).as_posix()
        return inside if inside in self._paths else None

    def _place(self, failure: Failure) -> tuple[str, int | None]:
        """Returns the file and line of the wheel's own code that ran last."""
        own = ((path, line) for file, line, _ in reversed(failure.places) if (path := self._own_path(file)))
        return next(own, (failure.target.member, None))

    def _is_for_another_system(self, failure: Failure, path: str) -> bool:
        is_named = bool(_NAMES_ANOTHER_SYSTEM.search(f"{failure.target.module} {path}"))
        if failure.missing_is_standard or (failure.places and _SYSTEM_TEST.search(failure.places[-1][2])):
            return True
        if failure.missing:
            # The package's own module for another system is absent only if it is a compiled one.
            is_own = _top(failure.missing) in self._own
            return bool(_NAMES_ANOTHER_SYSTEM.search(failure.missing)) and (is_named or not is_own)
        is_plain_fault = failure.error.startswith(_PLAIN_FAULTS)
        said = failure.error.partition(" (/")[0]
        return not is_plain_fault and (is_named or bool(_NAMES_ANOTHER_SYSTEM.search(said)))

    def _is_optional(self, failure: Failure) -> bool:
        """Returns whether the module's place, or how it is imported, marks it as optional."""
        module, needed = failure.target.module, _top(failure.missing)
        importers = {written.when for written in self._written if written.name == module}
        return bool(
            failure.target.is_doubtful
            or failure.rephrased
            or {module, needed} & self._tolerated
            or importers == {"under a condition"}
            or needed.lower() in [part.strip("_").lower() for part in module.split(".")[1:]]
            or any(layout.is_named(part, *_OPTIONAL) for part in module.split("."))
            or _NAMES_ANOTHER_SYSTEM.search(module)
        )


def _undeclared(missing: str, where: str, line: int | None, *, is_optional: bool) -> Finding:
    return finding(
        "install.optional-import" if is_optional else "install.undeclared-import",
        where,
        f"`{missing}` is imported, but a plain install of the wheel does not bring it.",
        f"Declare the package that gives it (`{likely_provider(missing)}`?) as a dependency, or in an "
        "extra if the package works without it.",
        line=line,
    )


def _is_host(failure: Failure, path: str) -> bool:
    """Returns whether the missing package is the one that loads this plugin or test, and so is there."""
    host, target = _top(failure.missing).strip("_").lower(), failure.target
    return not target.is_command and bool(
        target.group.lower().startswith(host)
        or re.search(rf"{re.escape(host)}_?(?:plugin|ext)\b", path)
        or (host == "pytest" and target.is_doubtful)
    )
