"""Runs the tests at an end, beside those of the main environment, and tells which fail only there."""

import functools
import shutil
import threading
from collections.abc import Collection, Mapping, Sequence

from draftgate.checks.runtimes.lab import IN_THE_SETUP, Installed, Lab, Repeat, Symptom
from draftgate.ecosystems.evidence import Ending
from draftgate.ecosystems.failed_setup import SetupFailed
from draftgate.ecosystems.protocol import Launch, TestRun
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.products import CASES, launching
from draftgate.products.subject import Subject
from draftgate.programs import isolation
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout

MOST_SELECTED = 200


class Suite:
    def __init__(self, step: Step[Subject], lab: Lab) -> None:
        self._step, self._lab = step, lab
        self._settings = settings = step.subject.settings
        self._asked = Boundary(isolation.choose(settings.isolation)) if settings.tests.isolated else None
        # Runs of one suite may want the same port or service. A namespace keeps them apart.
        has_namespace = isolation.offline(settings.isolation).network == "namespace"
        # It does not part them on a database that a variable names, or on the files of a server's socket.
        may_share = settings.tests.env or settings.tests.setup
        self._apart = Boundary("namespace") if has_namespace and not may_share else None
        self._turn = threading.RLock()
        self._main: Mapping[str, Ending] | None = None

    @property
    def in_main(self) -> Mapping[str, Ending]:
        """How each test ended in the main environment. It waits for that."""
        with self._turn:
            if self._main is None:
                self._main = self._step.get(CASES) or {}
            return self._main

    @property
    def passes_in_main(self) -> bool:
        return "passed" in self.in_main.values()

    def faults(self, installed: Installed, told: Collection[tuple[str, int | None]]) -> list[Symptom] | None:
        """Returns the tests that fail only here, but for those that fail at a place that was `told`.

        Returns None if there is nothing to compare with. Raises Blocked if the tests did not run.
        """
        early = self._run(installed, self._apart) if self._apart else None
        if not self.passes_in_main:
            return None
        result, symptoms = early if early and _gave_a_result(*early) else self._in_turn(installed)
        if not _gave_a_result(result, symptoms):
            message = f"The test command {result.done.describe()}, and gave no result."
            remedy = "Read logs/runtimes.log, or set `tests = false` under [tool.draftgate.runtimes]."
            raise Blocked(message, remedy)
        suspects = {
            symptom.name: symptom
            for symptom in symptoms
            if self.in_main.get(symptom.name) != "failed" and (symptom.where, symptom.line) not in told
        }
        return self._confirmed(installed, suspects) if suspects else []

    def repeater(self, end: Installed, symptom: Symptom) -> tuple[Symptom, Repeat]:
        """Returns the symptom, and the quickest way to repeat it in any install."""
        if symptom.is_the_setup:
            return symptom, self._repeat_the_setup
        alone = functools.partial(self._repeat, symptom.name, [symptom.name])
        fails_alone = self._lab.selects_tests and alone(end)
        return symptom, alone if fails_alone else functools.partial(self._repeat, symptom.name, [])

    def _repeat_the_setup(self, installed: Installed) -> Symptom | None:
        return next((one for one in self._in_turn(installed)[1] if one.is_the_setup), None)

    def _repeat(self, name: str, only: Sequence[str], installed: Installed) -> Symptom | None:
        result, symptoms = self._in_turn(installed, only)
        if same := next((symptom for symptom in symptoms if symptom.name == name), None):
            return same
        if result.done.ok or (result.counts and result.counts.passed):
            return None
        # The test did not even start, which is no better.
        return (
            symptoms[0]._replace(name=name, is_the_setup=False)
            if symptoms
            else Symptom(name, result.done.tail(1), name)
        )

    def _confirmed(self, installed: Installed, suspects: dict[str, Symptom]) -> list[Symptom]:
        """Returns the failures that are not owed to the namespace, to the crowd or to chance."""
        are_tests = not any(one.is_the_setup for one in suspects.values())
        selects = self._lab.selects_tests and are_tests and len(suspects) <= MOST_SELECTED
        selected = list(suspects) if selects else []
        result, symptoms = self._in_turn(installed, selected)
        again = {symptom.name: symptom for symptom in symptoms}
        # A test may fail only after the others.
        is_missed = any(not one.excuse and name not in again for name, one in suspects.items())
        if selected and (is_missed or not _gave_a_result(result, symptoms)):
            again |= {symptom.name: symptom for symptom in self._in_turn(installed)[1]}
        # A setup that fails now has kept the tests from clearing themselves.
        return [symptom for name, symptom in again.items() if name in suspects or symptom.is_the_setup]

    def _in_turn(self, installed: Installed, only: Sequence[str] = ()) -> tuple[TestRun, list[Symptom]]:
        """Runs the tests as the main environment did, while no other run does."""
        with self._turn:
            return self._run(installed, self._asked, only)

    def _run(
        self, installed: Installed, boundary: Boundary | None, only: Sequence[str] = ()
    ) -> tuple[TestRun, list[Symptom]]:
        workplaces = []

        def launcher(job: Job, workplace: Checkout) -> Launch:
            workplaces.append(workplace)
            # The main environment's tests are the longest path, and may be sensitive to time.
            yielding = ["nice"] if shutil.which("nice") else []
            return launching.launcher(job, workplace, self._settings.tests, boundary, yielding)

        try:
            return self._lab.test(installed, launcher, only)
        except SetupFailed as error:
            if not error.has_a_status:
                raise
            failed, name = error.run, f"`{error.run.command}`"
            said = failed.done.tail(1) or f"It {failed.done.describe()}"
            plain = Symptom(name, said, failed.command, trace=failed.done.tail(8), excuse=IN_THE_SETUP)
            symptom = self._lab.of_setup(installed, failed, workplaces[-1].project) or plain
            return failed, [symptom._replace(name=name, is_the_setup=True)]


def _gave_a_result(result: TestRun, symptoms: list[Symptom]) -> bool:
    return bool(symptoms or (result.counts and result.counts.passed and not result.counts.unfinished))
