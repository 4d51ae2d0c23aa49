"""Runs the tests at an end, beside those of the main environment, and tells which fail only there."""

import functools
import shutil
import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from draftgate.checks.runtimes.lab import Installed, Lab, Repeat, Symptom
from draftgate.ecosystems.evidence import Ending
from draftgate.ecosystems.protocol import Launch, TestRun
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.products import CASES
from draftgate.products.subject import Subject
from draftgate.programs import isolation
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job

MOST_SELECTED = 200


class Suite:
    def __init__(self, step: Step[Subject], lab: Lab) -> None:
        self._step, self._lab = step, lab
        self._settings = settings = step.subject.settings
        self._asked = Boundary(isolation.choose(settings.isolation)) if settings.tests.isolated else None
        # Runs of one suite may want the same port or service. A namespace keeps them apart.
        has_namespace = isolation.offline(settings.isolation).network == "namespace"
        self._apart = Boundary("namespace") if has_namespace and not settings.tests.env else None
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
        alone = functools.partial(self._repeat, symptom.name, [symptom.name])
        fails_alone = self._lab.selects_tests and alone(end)
        return symptom, alone if fails_alone else functools.partial(self._repeat, symptom.name, [])

    def _repeat(self, name: str, only: Sequence[str], installed: Installed) -> Symptom | None:
        result, symptoms = self._in_turn(installed, only)
        if same := next((symptom for symptom in symptoms if symptom.name == name), None):
            return same
        if result.done.ok or (result.counts and result.counts.passed):
            return None
        # The test did not even start, which is no better.
        return symptoms[0]._replace(name=name) if symptoms else Symptom(name, result.done.tail(1), name)

    def _confirmed(self, installed: Installed, suspects: dict[str, Symptom]) -> list[Symptom]:
        """Returns the failures that are not owed to the namespace, to the crowd or to chance."""
        selected = list(suspects) if self._lab.selects_tests and len(suspects) <= MOST_SELECTED else []
        result, symptoms = self._in_turn(installed, selected)
        again = {symptom.name: symptom for symptom in symptoms}
        # A test may fail only after the others.
        is_missed = any(not one.excuse and name not in again for name, one in suspects.items())
        if selected and (is_missed or not _gave_a_result(result, symptoms)):
            again |= {symptom.name: symptom for symptom in self._in_turn(installed)[1]}
        return [symptom for name, symptom in again.items() if name in suspects]

    def _in_turn(self, installed: Installed, only: Sequence[str] = ()) -> tuple[TestRun, list[Symptom]]:
        """Runs the tests as the main environment did, while no other run does."""
        with self._turn:
            return self._run(installed, self._asked, only)

    def _run(
        self, installed: Installed, boundary: Boundary | None, only: Sequence[str] = ()
    ) -> tuple[TestRun, list[Symptom]]:
        settings = self._settings.tests

        def launcher(job: Job, folder: Path) -> Launch:
            start = functools.partial(boundary.run, job) if boundary else job.run
            # The main environment's tests are the longest path, and may be sensitive to time.
            yielding = ["nice"] if shutil.which("nice") else []
            return lambda command, env: start(
                [*yielding, *command], cwd=folder, env=env, timeout=settings.timeout
            )

        return self._lab.test(installed, launcher, only)


def _gave_a_result(result: TestRun, symptoms: list[Symptom]) -> bool:
    return bool(symptoms or (result.counts and result.counts.passed and not result.counts.unfinished))
