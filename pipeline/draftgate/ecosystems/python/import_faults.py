"""Tells a broken import from a module that is not meant for this system."""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems.archive import Archive
from draftgate.ecosystems.python import distribution, written_imports
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.import_names import likely_provider, may_provide
from draftgate.model import Finding
from draftgate.tools.job import Job

_SYSTEM_WORDS = {
    "win32": r"win(?:32|64|dows|api|console|reg|types|dll|error|term)?\d*|nt|msvcrt|wmi",
    "darwin": r"darwin|mac(?:os|osx)?|osx|cocoa|appkit|objc|kqueue",
    "linux": r"linux|inotify|epoll",
    "other": r"android|ios|(?:free|open|net)?bsd|sunos|solaris|aix|cygwin|emscripten|pyodide|wasi|jython|"
    r"java|pypy",
}
_SYSTEM_MODULES = (
    "js",
    "pyodide",
    "java",
    "jnius",
    "android",
    "__pypy__",
    "clr",
    "AppKit",
    "Foundation",
    "objc",
)
_OPTIONAL_FOLDERS = re.compile(
    r"(?:^|\.)_{0,2}(?:contrib|exts?|extensions?|integrations?|plugins?|pyinstaller|vendor(?:ed)?|"
    r"examples?|testing)(?:\.|$)"
)
_SYSTEM_TEST = re.compile(r"sys\.platform|os\.name|platform\.system")


class Target(NamedTuple):
    reference: str
    """`module`, or `module:attribute`."""
    member: str
    group: str = ""
    """For an entry point, with `name`."""
    name: str = ""
    in_data_folder: bool = False

    @property
    def is_command(self) -> bool:
        return self.group in ("console_scripts", "gui_scripts")


class Failure(NamedTuple):
    target: Target
    error: str
    is_builtin: bool = True
    missing: str | None = None
    rephrased: bool = False
    """The code caught the failed import and raised an error of its own."""
    places: tuple[tuple[str, int, str], ...] = ()

    @classmethod
    def of(cls, target: Target, answer: dict[str, Any]) -> "Failure":
        places = tuple((str(file), line, code or "") for file, line, code in answer["places"])
        return cls(
            target, answer["error"], answer["is_builtin"], answer["missing"], answer["rephrased"], places
        )


class Judge:
    def __init__(self, job: Job, wheel: Archive, project: Declared, site_packages: Path) -> None:
        self._job = job
        self._wheel = wheel
        self._site_packages = site_packages
        self._paths = set(distribution.installed_paths(wheel))
        self._modules = distribution.modules(self._paths)
        self._written = written_imports.read(wheel)
        tried = {each.name for each in self._written if each.when == "if present"}
        self._tolerated = tried | {name.partition(".")[0] for name in tried} - {
            name.partition(".")[0] for name in self._modules
        }
        # What is declared, yet may be absent here: an extra's, or another system's.
        conditional = [each for each in project.dependencies if each.marker]
        self._declared = [
            each.name
            for each in (*conditional, *(e for x in project.feature_extras() for e in project.extras[x]))
        ]

    def findings(self, failures: list[Failure]) -> list[Finding]:
        """One finding for each cause, at its strictest, however many modules it breaks."""
        by_cause: dict[tuple[str, int | None, str], Finding] = {}
        for failure in failures:
            if found := self._finding(failure):
                cause = (found.where, found.line, failure.missing or failure.error)
                if cause not in by_cause or (by_cause[cause].level, found.level) == ("warning", "error"):
                    by_cause[cause] = found
            else:
                self._job.note(f"{failure.target.reference} is not for this system: {failure.error}")
        return list(by_cause.values())

    def imported_on_a_call(self) -> dict[str, written_imports.Import]:
        """Other packages that a function imports come what may, each with its first place."""
        own = {name.partition(".")[0] for name in self._modules}
        found = {
            each.name.partition(".")[0]: each for each in reversed(self._written) if each.when == "on a call"
        }
        return {
            name: each
            for name, each in sorted(found.items())
            if name not in {*own, *self._tolerated, *sys.stdlib_module_names, *_SYSTEM_MODULES, ""}
            and not any(may_provide(declared, name) for declared in self._declared)
        }

    def _finding(self, failure: Failure) -> Finding | None:
        target, missing = failure.target, failure.missing
        path, line = self._place(failure)
        where = self._wheel.where(path)
        module = target.reference.partition(":")[0]
        is_essential = target.is_command or not any(
            parent in self._modules for parent in distribution.parents(module)
        )
        is_foreign = missing is not None and all(
            missing.partition(".")[0] != own.partition(".")[0] for own in self._modules
        )
        if self._is_for_another_system(failure, path, is_essential):
            return None

        if (
            missing
            and is_foreign
            and not (target.group and missing in (module, *distribution.parents(module)))
        ):
            if any(may_provide(name, missing) for name in self._declared) or _is_host(missing, target, path):
                return None
            is_optional = target.in_data_folder or failure.rephrased or _is_optional(module, missing)
            # Elsewhere the package allows for the absence of this module, or of what it needs.
            is_optional |= bool({module, missing.partition(".")[0]} & self._tolerated)
            return finding(
                "install.optional-import"
                if is_optional and not is_essential
                else "install.undeclared-import",
                where,
                f"`{missing}` is imported, but no production dependency or extra brings it.",
                f"Declare the package that gives it (`{likely_provider(missing)}`?) as a dependency, or in "
                "an extra.",
                line=line,
            )
        if target.group and not line:
            return finding(
                "install.entry-point",
                where,
                f"The entry point `{target.name} = {target.reference}` cannot be loaded: {failure.error}",
                "Point it at something that is in the wheel, or add its module to the wheel.",
                level=None if target.is_command or failure.is_builtin else "warning",
            )
        # A framework's own error, such as Django's for missing settings, asks for set-up. It is no fault.
        needs_setup = not failure.is_builtin and not self._raised_here(failure)
        return finding(
            "install.optional-import"
            if (needs_setup or target.in_data_folder) and not is_essential
            else "install.import-failed",
            where,
            f"{module} cannot be imported: {text.one_line(failure.error):.300}",
            "Add the module or file that it needs to the wheel, or mend the code.",
            line=line,
        )

    def _own_path(self, file: str) -> str | None:
        path = Path(file)
        inside = (
            path.relative_to(self._site_packages).as_posix()
            if path.is_relative_to(self._site_packages)
            else None
        )
        return inside if inside in self._paths else None

    def _raised_here(self, failure: Failure) -> bool:
        return bool(failure.places and self._own_path(failure.places[-1][0]))

    def _place(self, failure: Failure) -> tuple[str, int | None]:
        """The last line of the wheel's own code that ran."""
        own = ((path, line) for file, line, _ in reversed(failure.places) if (path := self._own_path(file)))
        return next(own, (failure.target.member, None))

    def _is_for_another_system(self, failure: Failure, path: str, is_essential: bool) -> bool:
        top = (failure.missing or "").partition(".")[0]
        # A package that cannot be imported at all was not shown to work, whatever the reason.
        if is_essential:
            return False
        if top in sys.stdlib_module_names or top in _SYSTEM_MODULES:
            return True
        others = "|".join(words for system, words in _SYSTEM_WORDS.items() if system != sys.platform)
        if sys.platform == "win32":
            others += "|unix|posix"
        evidence = f"{failure.target.reference} {path} {failure.error}"
        is_named = re.search(rf"(?<![a-z])(?:ps)?(?:{others})(?![a-z])", evidence.lower())
        return bool(is_named) or any(_SYSTEM_TEST.search(code) for _, _, code in failure.places[-1:])


def _is_host(missing: str, target: Target, path: str) -> bool:
    """A plugin is loaded by its host, which is then installed by definition."""
    host = missing.partition(".")[0].strip("_").lower()
    return not target.is_command and (
        target.group.lower().startswith(host)
        or bool(re.search(rf"{re.escape(host)}_?(?:plugin|ext)\b", path))
    )


def _is_optional(module: str, missing: str) -> bool:
    """Code for one other package, in a place that says so: `acme.contrib.django`, `acme.django`."""
    names = [part.strip("_").lower() for part in module.split(".")[1:]]
    return bool(_OPTIONAL_FOLDERS.search(module)) or missing.partition(".")[0].lower() in names
