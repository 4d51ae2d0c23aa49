"""Tries a failed import again with older dependencies."""

import itertools
import re
from collections.abc import Sequence
from functools import cached_property

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate.checks.install import newer
from draftgate.checks.install.newer import Moved
from draftgate.checks.install.python.packages import Packages, recorded
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.declared import with_bound
from draftgate.ecosystems.python.installer import install_as_a_user
from draftgate.ecosystems.python.loading import Failure, load
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.model import Finding
from draftgate.products import BUILD, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs.uv import Uv, VirtualEnv


class HeldBack:
    def __init__(self, step: Step[Subject], uv: Uv, installed: Packages, extras: list[str]) -> None:
        self._step, self._uv, self._installed, self._extras = step, uv, installed, extras
        self._venvs: dict[tuple[str, ...], VirtualEnv | None] = {}
        self._searches = itertools.count()

    def explain(self, found: Finding, failure: Failure) -> Finding:
        """Returns the finding with the newer dependency that causes it, if one does."""
        top, last = failure.missing.partition(".")[0], failure.places[-1][0] if failure.places else ""
        is_in_own_code = last.replace("\\", "/").endswith(found.where.partition("!")[2])
        # What the package imports itself must be declared, though an older dependency brought it along.
        is_undeclared = top and is_in_own_code and not self._givers(top)
        if is_undeclared or not self._installed or next(self._searches) >= newer.MOST_SEARCHES:
            return found
        words = " ".join([failure.error, *(f"{file} {code}" for file, _, code in failure.places)])
        named = [name for word in set(re.findall(r"\w+", words)) for name in self._givers(word)]
        versions = {name: package.version for name, package in self._installed.items()}
        lowest = {
            name: clause.version
            for name, needed in self._declared.items()
            for clause in needed.specifier
            if clause.operator in (">=", "~=")
        }
        suspects = newer.moved(self._step, versions, lowest, " ".join(named))
        guilty = newer.culprits(suspects, lambda held, exactly: self._loads(failure, held, exactly))
        return newer.explained(found, guilty, [*map(self._requirement, guilty)]) if guilty else found

    def _givers(self, module: str) -> list[str]:
        return self._tops.get(module, [])

    @cached_property
    def _tops(self) -> dict[str, list[str]]:
        """The packages that give each top-level module."""
        found: dict[str, list[str]] = {}
        for name, package in self._installed.items():
            for top in {re.split(r"[./]", path)[0] for path in recorded(package)}:
                found.setdefault(top, []).append(name)
        return found

    def _loads(self, failure: Failure, held: Sequence[Moved], exactly: bool) -> bool:
        job = self._step.job
        lines = tuple(each.name + (f"=={each.known}" if exactly else _bound(each)) for each in held)
        try:
            if lines not in self._venvs:
                self._venvs[lines] = None
                made = self._uv.create(f"held-back-{len(self._venvs)}", self._step[RUNTIME])
                install_as_a_user(self._uv, made, self._step[BUILD], self._extras, lines)
                self._venvs[lines] = made
            if (venv := self._venvs[lines]) is None:
                return False
            env = job.environment(programs=venv.programs, passed=self._step.subject.settings.env)
            return not load(job, venv, [failure.target], env)
        except Blocked as error:
            job.note(f"It could not be tried with {', '.join(lines)}: {error.message}")
            return False

    def _requirement(self, each: Moved) -> str:
        """Returns the project's own requirement with the bound in place of any upper one."""
        return with_bound(self._declared.get(each.name) or Requirement(each.name), _bound(each))

    @cached_property
    def _declared(self) -> dict[str, Requirement]:
        project = distribution.declared_by(self._step[BUILD].archive("wheel"))
        return {canonicalize_name(needed.name): needed for needed in project.with_extras(self._extras)}


def _bound(each: Moved) -> str:
    return f"<{each.below}" if each.below else f"<={each.known}"
