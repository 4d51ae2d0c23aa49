"""Which of a wheel's modules import a module that cannot be loaded, and how."""

import re

from draftgate.checks.install.python import systems
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.loading import Failure
from draftgate.ecosystems.python.written_imports import Import

_ASKS_WHAT_IS_THERE = re.compile(r"^except$|find_spec|version_info|sys\.implementation|\bPY[23]")


class Importers:
    def __init__(self, written: list[Import], modules: dict[str, str], failures: list[Failure]) -> None:
        self._module_at = {path: module for module, path in modules.items()}
        self._failed = {failure.target.module for failure in failures if not failure.target.group}
        self._by_name: dict[str, list[Import]] = {}
        for statement in written:
            if "TYPE_CHECKING" not in " ".join(statement.conditions):
                for name in (statement.name, *distribution.parents(statement.name)):
                    self._by_name.setdefault(name, []).append(statement)

    def guard(self, module: str, needed: str) -> bool:
        """Returns whether each way to it from code that loads has a `try`, or asks about the system first."""
        waiting, is_guarded = [module], False
        for name in waiting:
            further = [parent for parent in distribution.parents(name) if parent in self._failed]
            for statement in self._of(name):
                if _is_guarded(statement, needed):
                    is_guarded = True
                elif (importer := self._module_at.get(statement.path, "")) in self._failed:
                    further.append(importer)
                else:
                    return False
            waiting += set(further).difference(waiting)
        return is_guarded

    def first(self, module: str, needed: str) -> Import | None:
        """Returns an import of the module from the rest of the package.

        A module that cannot be loaded either, and needs that package itself or is of the same subpackage,
        is one piece with this one. It is judged by its own importers.
        """
        needing = {statement.path for statement in self._by_name.get(needed, ())}
        for statement in self._of(module):
            importer = self._module_at.get(statement.path, "")
            is_beside = importer.split(".")[:2] == module.split(".")[:2]
            if importer not in self._failed or not (is_beside or statement.path in needing):
                return statement
        return None

    def _of(self, module: str) -> list[Import]:
        inside = module.replace(".", "/")
        statements = self._by_name.get(module, ())
        return [each for each in statements if not each.path.startswith((f"{inside}/", f"{inside}.py"))]


def _is_guarded(statement: Import, needed: str) -> bool:
    # A plugin's host is there when it calls a hook, such as `load_ipython_extension` or `pytest_configure`.
    host = re.escape(needed.strip("_"))
    hook = re.compile(rf"(?i)^def (?:\w*{host}_(?:plugin|ext)|(?={host}_)pytest_)")
    questions = (hook, _ASKS_WHAT_IS_THERE, systems.IS_ASKED_FOR, systems.NAMES_ANOTHER)
    return statement.when == "if present" or any(
        question.search(condition) for condition in statement.conditions for question in questions
    )
