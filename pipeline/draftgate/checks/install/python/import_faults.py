"""Tells a broken import from a module that is optional, or not meant for this system."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from draftgate import layout, text
from draftgate.checks.install.python import systems
from draftgate.checks.install.python.importers import Importers
from draftgate.checks.install.python.known_needs import KnownNeeds
from draftgate.checks.install.python.packages import installed_in, owner_of
from draftgate.checks.install.python.witnesses import Witnesses
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution, written_imports
from draftgate.ecosystems.python.import_names import known_provider, may_provide
from draftgate.ecosystems.python.loading import Failure, Loadable
from draftgate.ecosystems.python.written_imports import Import
from draftgate.model import Finding

_PLAIN_FAULTS = ("SyntaxError", "IndentationError", "TabError", "FileNotFoundError")
_ASKS_FOR_SET_UP = re.compile(
    r"(?i)(?:improperly|not|un) ?(?:yet )?(?:been )?(?:configured|initiali[sz]ed)"
    r"|\wNotReady|not (?:been )?set up"
)


def _top(module: str) -> str:
    return module.partition(".")[0]


class ImportJudge:
    def __init__(self, built: Built, site_packages: Path, known: KnownNeeds, shown: Witnesses) -> None:
        self._wheel = built.archive("wheel")
        self._known = known
        self._shown = shown
        self.foreseen: set[Finding] = set()
        """The warnings so far that tell a maintainer nothing: a guarded import, or a request for set-up."""
        self._installed = installed_in(site_packages)
        self._site_packages = site_packages
        self._paths = set(distribution.installed_paths(self._wheel))
        self._modules = distribution.modules(self._paths)
        self._own = set(map(_top, self._modules))
        self._left_out = distribution.modules_left_out(self._wheel, built.source.project_files())
        self._written = written_imports.read(self._wheel)
        tried = {written.name for written in self._written if written.when == "if present"}
        self._tolerated = tried | (set(map(_top, tried)) - self._own)
        project = distribution.declared_by(self._wheel)
        # What is declared, yet may be absent here: an extra's, or another system's.
        extras = (needed for extra in project.feature_extras() for needed in project.extras[extra])
        self._declared = [
            needed.name
            for needed in (*project.dependencies, *extras)
            if needed.marker or needed not in project.dependencies
        ]

    def findings(
        self,
        failures: list[Failure],
        fails_alone: Callable[[Loadable], bool],
        explain: Callable[[Finding, Failure], Finding],
    ) -> list[Finding]:
        """Returns one finding for each cause, at its strictest, however many modules it breaks."""
        by_cause: dict[tuple[str, int | None, str], Finding] = {}
        is_unusable = self.leaves_nothing(failures)
        importers = Importers(self._written, self._modules, failures)
        # A module that an entry point names is judged as that entry point.
        named = {failure.target.module for failure in failures if failure.target.group}
        for failure in failures:
            is_judged = failure.target.group or failure.target.module not in named
            if is_judged and (found := self._finding(failure, importers, is_unusable)):
                cause = (found.where, found.line, failure.missing or failure.error)
                if found.level == "warning":
                    first = by_cause.setdefault(cause, found)
                    if not self._is_foreseen(failure, importers):
                        self.foreseen.discard(first)
                    elif first is found:
                        self.foreseen.add(found)
                # One module may spoil the next in the same process, which a user of the next would not see.
                elif (cause not in by_cause or not by_cause[cause].witness) and fails_alone(failure.target):
                    by_cause[cause] = replace(explain(found, failure), witness=self._shown.loading(failure))
        return list(by_cause.values())

    def _is_foreseen(self, failure: Failure, importers: Importers) -> bool:
        if failure.missing:
            return _top(failure.missing) not in self._own and self._is_guarded(failure, importers)
        return not failure.is_builtin and bool(_ASKS_FOR_SET_UP.search(failure.error))

    def _is_guarded(self, failure: Failure, importers: Importers) -> bool:
        module, needed = failure.target.module, _top(failure.missing)
        return bool(
            failure.rephrased or {module, needed} & self._tolerated or importers.guard(module, needed)
        )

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
            where, witness = self._wheel.where(written.path), self._shown.running(f"import {written.name}")
            if _top(written.name) in self._own or written.name in self._left_out:
                message = f"`{written.name}` is imported here, but is not in the wheel."
                remedy = "Add it to the wheel, or mend the import."
                yield finding(
                    "install.import-failed", where, message, remedy, line=written.line, witness=witness
                )
            elif written.when == "always":
                found = _undeclared(_top(written.name), where, written.line, is_optional=False)
                yield replace(found, witness=witness)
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
        if any(name in names for names in known) or systems.NAMES_ANOTHER.search(name):
            return True
        return _top(name) not in self._own and self._is_declared(name)

    def _is_declared(self, module: str) -> bool:
        return any(may_provide(name, module) for name in self._declared)

    def _is_top_level(self, module: str) -> bool:
        return not any(parent in self._modules for parent in distribution.parents(module))

    def _finding(self, failure: Failure, importers: Importers, is_unusable: bool) -> Finding | None:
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
            return self._needs_a_package(failure, importers, is_essential=is_essential)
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
        # So does one of the package's own, if the previous release raised it too.
        ran = [own for file, _, _ in failure.places if (own := self._own_path(file))]
        needs_setup = not failure.is_builtin and (not is_raised_here or self._known.ran_as_before(ran))
        is_optional = (needs_setup or target.is_doubtful) and not is_essential
        code = "install.optional-import" if is_optional else "install.import-failed"
        error = failure.error.replace(f"{self._site_packages}{os.sep}", "")
        message = f"{module} cannot be imported: {text.one_line(error):.300}"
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
        is_named = bool(systems.NAMES_ANOTHER.search(f"{failure.target.module} {path}"))
        if failure.missing_is_standard or (
            failure.places and systems.IS_ASKED_FOR.search(failure.places[-1][2])
        ):
            return True
        if failure.missing:
            # The package's own module for another system is absent only if it is a compiled one.
            is_own = _top(failure.missing) in self._own
            return bool(systems.NAMES_ANOTHER.search(failure.missing)) and (is_named or not is_own)
        is_plain_fault = failure.error.startswith(_PLAIN_FAULTS)
        said = failure.error.partition(" (/")[0]
        return not is_plain_fault and (is_named or bool(systems.NAMES_ANOTHER.search(said)))

    def _needs_a_package(self, failure: Failure, importers: Importers, *, is_essential: bool) -> Finding:
        module, missing = failure.target.module, failure.missing
        path, line = self._place(failure)
        where = self._wheel.where(path)
        is_guarded = self._is_guarded(failure, importers)
        is_optional = not is_essential and bool(is_guarded or systems.NAMES_ANOTHER.search(module))
        if owner := owner_of(missing, self._installed):
            message = f"`{missing}` is imported, but users get {owner.name} {owner.version}, which lacks it."
            remedy = f"Mend the import, or bound `{owner.name}` to the versions that have it."
            return finding(_code(is_optional=is_optional), where, message, remedy, line=line)
        if is_optional or is_essential:
            return _undeclared(missing, where, line, is_optional=is_optional)
        if importer := importers.first(module, _top(missing)):
            why = f"{importer.path}:{importer.line} imports {module}."
            return _undeclared(missing, where, line, is_optional=False, why=why)
        statement = [written for written in self._written if (written.path, written.line) == (path, line)]
        if self._known.is_as_before(missing, path, statement):
            why = "Nothing in the package imports this module, and the previous release had the same need."
            return _undeclared(missing, where, line, is_optional=True, why=why)
        listed = self._known.listed_as(missing)
        why = f"Nothing in the package imports this module, and the project lists {listed}." if listed else ""
        return _undeclared(missing, where, line, is_optional=bool(listed), why=why, provider=listed)


def _code(*, is_optional: bool) -> str:
    return "install.optional-import" if is_optional else "install.undeclared-import"


def _undeclared(
    missing: str,
    where: str,
    line: int | None,
    *,
    is_optional: bool,
    why: str = "",
    provider: str | None = None,
) -> Finding:
    provider = provider or known_provider(missing)
    return finding(
        _code(is_optional=is_optional),
        where,
        f"`{missing}` is imported, but a plain install of the wheel does not bring it.",
        f"Declare {f'`{provider}`' if provider else 'the package that gives it'} as a dependency, or in an "
        "extra if the package works without it.",
        line=line,
        detail=why,
    )


def _is_host(failure: Failure, path: str) -> bool:
    """Returns whether the missing package is the one that loads this plugin or test, and so is there."""
    host, target = _top(failure.missing).strip("_").lower(), failure.target
    return not target.is_command and bool(
        target.group.lower().startswith(host)
        or re.search(rf"{re.escape(host)}_?(?:plugin|ext)\b", path)
        or (host == "pytest" and target.is_doubtful)
    )
