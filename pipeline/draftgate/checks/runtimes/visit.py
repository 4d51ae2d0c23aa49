"""All that is done at one end."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from draftgate.checks.runtimes import causes, findings, loads
from draftgate.checks.runtimes.ends import End, Untried
from draftgate.checks.runtimes.explaining import Explainer
from draftgate.checks.runtimes.lab import MAY_NOT_RUN, Installed, Lab, Setup, Symptom, Unresolvable
from draftgate.checks.runtimes.loads import Control
from draftgate.checks.runtimes.suite import Suite
from draftgate.errors import Blocked
from draftgate.model import Finding
from draftgate.programs.job import Job
from draftgate.programs.runtimes import Runtime


class Visit:
    def __init__(
        self, end: End, job: Job, lab: Lab, main: Runtime, control: Control, is_strict: bool
    ) -> None:
        self.end = end
        self._job, self._lab, self._main, self._control = job, lab, main, control
        self._is_strict = is_strict
        self._explainer = Explainer(lab, job, main, is_strict)
        self._numbers = itertools.count()
        self._setup = Setup(end.runtime, archive=end.archive)
        self._is_new = bool(end.archive)
        self._told: set[tuple[str, int | None]] = set()
        self.findings: list[Finding] = []
        self.untried: list[Untried] = []
        self.notes: list[str] = []
        self.evidence: Literal["tests", "load"] | None = None

    def run(self, suite: Suite | None) -> None:
        self._job.note(f"=== {self.end}")
        suite = suite if self.end.is_tested else None
        # On the main runtime, only the load shows whether the tests would meet anything new.
        is_elsewhere = self.end.runtime != self._main
        try:
            with self._installing_for_tests(at_once=bool(suite) and is_elsewhere) as install:
                if self._load() and suite:
                    self._test(suite, install)
        except Blocked as error:
            self._job.note(error.message)
            done = "was loaded but not tested" if self.evidence else "was not tried"
            why = error.message.partition("\n")[0]
            self.untried.append(Untried(f"The release {done} on {self.end}. {why}", error.remedy))

    def _load(self) -> bool:
        """Returns whether there is more to try here."""
        setup = self._setup
        is_at_home = setup.runtime == self._main
        is_lowered = self.end.dependencies == "lowest" and self._lab.has_bounds
        if is_at_home and not is_lowered and not self._lab.locked and not self._is_new:
            return False
        try:
            plain = self._install(setup, self._part())
        except Unresolvable as error:
            if is_at_home or not self._control.installed():
                raise
            self._cannot_be_installed(setup, error.said, self._is_unresolvable)
            return False
        if not is_at_home:
            self._resolve_extras()
        if not self._is_new and not self._lab.extras:
            return False
        repeater = functools.partial(loads.repeater, self._lab)
        for installed, symptoms in loads.faults(self._lab, self._control, plain, self._with_extra):
            self.findings += self._explainer.findings(installed, symptoms, repeater)
            # A test that reaches such an import shows that it does run.
            self._told |= {(one.where, one.line) for one in symptoms if one.excuse != MAY_NOT_RUN}
        self.evidence = "load" if self._is_new else None
        return True

    @contextlib.contextmanager
    def _installing_for_tests(self, *, at_once: bool) -> Iterator[Callable[[], Installed]]:
        """Yields a function that gives the install. If it starts `at_once`, it runs beside the load."""
        job, setup = self._part(), self._setup._replace(for_tests=True)
        job.log = []
        install = functools.partial(self._install, setup, job)
        try:
            with ThreadPoolExecutor(1) as beside:
                yield beside.submit(install).result if at_once else install
        finally:
            self._job.log += job.log

    def _test(self, suite: Suite, install: Callable[[], Installed]) -> None:
        installed = None
        try:
            installed = install()
            symptoms = suite.faults(installed, self._told) if self._is_new else None
        except Blocked as error:
            # Tests that do not work in the main environment either are for `tests` to tell.
            if not suite.passes_in_main:
                return
            if not installed or not self._ends_when_rebuilt(installed, suite):
                raise
            stop = Symptom("", error.message, "wheel")
            self.findings.append(findings.of_wheel(self._lab, installed.setup, stop, []))
            return
        if symptoms is not None:
            self.evidence = self.evidence if any(one.is_the_setup for one in symptoms) else "tests"
            self.findings += self._explainer.findings(installed, symptoms, suite.repeater)

    def _ends_when_rebuilt(self, installed: Installed, suite: Suite) -> bool:
        """A faulty compiled module may end the test runner before that can tell of any failure."""
        with contextlib.suppress(Blocked):
            if rebuilt := self._explainer.rebuilt(installed):
                return suite.faults(rebuilt, ()) is not None
        return False

    def _part(self) -> Job:
        return self._job.part(str(next(self._numbers)))

    def _install(self, setup: Setup, job: Job) -> Installed:
        install = self._lab.install_lowest if self.end.dependencies == "lowest" else self._lab.install
        installed = install(job, setup)
        job.note(f"Installed: {dict(installed.versions)}")
        self.notes += () if setup.for_tests else installed.notes
        locked = self._lab.locked
        differs = not installed.versions.items() <= locked.items() if locked else installed.setup.pins
        self._is_new |= setup.runtime != self._main or bool(differs)
        return installed

    def _with_extra(self, extra: str) -> Installed | None:
        try:
            return self._install(self._setup._replace(extra=extra), self._part())
        except Unresolvable:
            return None
        except Blocked as error:
            self._job.note(error.message)
            message = f"What needs `{extra}` was not loaded on {self.end}, since it could not be installed."
            self.untried.append(Untried(message, "Read logs/runtimes.log."))
            return None

    def _is_unresolvable(self, runtime: Runtime) -> bool | None:
        try:
            self._lab.install(self._part(), Setup(runtime))
        except Blocked as error:
            return isinstance(error, Unresolvable) or None
        return False

    def _resolve_extras(self) -> None:
        def refused(among: list[str], runtime: Runtime) -> dict[str, str]:
            return self._lab.unresolvable_extras(self._part(), runtime, among) if among else {}

        def fails(extra: str, runtime: Runtime) -> bool:
            return bool(refused([extra], runtime))

        here = refused(self._lab.extras, self.end.runtime)
        at_home = refused(list(here), self._main)
        for extra in (extra for extra in here if extra not in at_home):
            setup = Setup(self.end.runtime, extra=extra)
            self._cannot_be_installed(setup, here[extra], functools.partial(fails, extra))

    def _cannot_be_installed(self, setup: Setup, said: str, fails: Callable[[Runtime], bool | None]) -> None:
        failing, works_on = causes.extent(self._lab, setup.runtime, self._main, fails)
        self.findings.append(
            findings.unresolvable(self._lab, setup, failing, works_on, said, is_strict=self._is_strict)
        )
