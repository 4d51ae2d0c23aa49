"""From the failures at an end to findings, each with its cause."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator

from draftgate.checks.runtimes import findings
from draftgate.checks.runtimes.causes import Cause, Search
from draftgate.checks.runtimes.lab import REBUILT, Installed, Lab, Repeat, Symptom
from draftgate.errors import Blocked
from draftgate.model import Finding
from draftgate.programs.job import Job
from draftgate.programs.runtimes import Runtime
from draftgate.report.grouping import grouped

SEARCH_SECONDS = {"error": 300.0, "warning": 45.0}
"""For all such faults of one end. After that, what is known is told."""
MOST_SEARCHES = {"error": 4, "warning": 2}

Repeater = Callable[[Installed, Symptom], tuple[Symptom, Repeat]]


class Explainer:
    def __init__(self, lab: Lab, job: Job, main: Runtime, is_strict: bool) -> None:
        self._lab, self._job, self._main, self._is_strict = lab, job, main, is_strict
        self._seconds_left = dict(SEARCH_SECONDS)
        self._numbers = itertools.count()

    def findings(self, end: Installed, symptoms: list[Symptom], repeater: Repeater) -> Iterator[Finding]:
        # Of the failures that one fault makes, the one nearest to the top of the package speaks for all.
        ordered = sorted(symptoms, key=lambda one: (bool(one.excuse), one.name.count("."), one.name))
        faults = grouped(ordered, lambda symptom: symptom.fault).values()
        if found := self._of_the_wheel(end, list(faults), repeater):
            yield found
            return
        for level, alike in grouped(faults, lambda same: "warning" if same[0].excuse else "error").items():
            most = MOST_SEARCHES[level]
            for first, *others in alike[:most]:
                for cause in self._causes(end, *repeater(end, first)):
                    yield findings.of_cause(self._lab, cause, others, is_strict=self._is_strict)
            if rest := [symptom for same in alike[most:] for symptom in same]:
                cause = Cause("not sought", end.setup, repeater(end, rest[0])[0])
                yield findings.of_cause(self._lab, cause, rest[1:], is_strict=self._is_strict)

    def rebuilt(self, end: Installed) -> Installed | None:
        """Returns the same install with a wheel from the source in place of the given one, if it has one."""
        with contextlib.suppress(Blocked):
            if end.setup.archive:
                job = self._job.part(f"rebuilt-{next(self._numbers)}")
                return self._lab.install(job, end.setup._replace(archive=REBUILT))
        return None

    def _of_the_wheel(
        self, end: Installed, faults: list[list[Symptom]], repeater: Repeater
    ) -> Finding | None:
        """Returns an error if something fails with the given wheel, and works with one that is built here."""
        rebuilt = self.rebuilt(end) if faults else None
        for first, *_ in faults[: MOST_SEARCHES["error"]] if rebuilt else ():
            symptom, repeat = repeater(end, first)
            # A module that fails only after others would load alone with either wheel.
            if rebuilt and (end.setup.for_tests or repeat(end)) and not repeat(rebuilt):
                others = [one for same in faults for one in same if one is not first]
                return findings.of_wheel(self._lab, end.setup, symptom, others)
        return None

    def _causes(self, end: Installed, symptom: Symptom, repeat: Repeat) -> list[Cause]:
        level = "warning" if symptom.excuse and not self._is_strict else "error"
        deadline = time.monotonic() + self._seconds_left[level]
        job = self._job.part(f"cause-{next(self._numbers)}")
        causes = Search(self._lab, job, self._main, repeat, deadline).causes(end, symptom)
        self._seconds_left[level] = deadline - time.monotonic()
        # What the end showed decides the level. A later run may fail for another reason.
        return [
            cause._replace(symptom=cause.symptom._replace(excuse=symptom.excuse))
            if cause.kind != "unknown"
            else cause
            for cause in causes
        ]
