"""Finds by further runs why a load or a test fails: the runtime, or which version of which dependency."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from draftgate.checks.runtimes import ends
from draftgate.checks.runtimes.lab import Installed, Lab, Repeat, Setup, Symptom
from draftgate.errors import Blocked
from draftgate.filesystem.files import remove_tree
from draftgate.programs.job import Job
from draftgate.programs.runtimes import Runtime

MOST_DEPENDENCIES = 3
_ALSO_AT_HOME = "Run in this way, it fails in the main environment too."


class Cause(NamedTuple):
    kind: Literal["runtime", "too old", "too new", "together", "unknown", "not sought"]
    setup: Setup
    """The simplest in which it was seen to fail."""
    symptom: Symptom
    dependency: str = ""
    failing: str = ""
    """The dependency's version in that setup."""
    turn: tuple[str, str] | None = None
    """The two neighbouring versions between which the result changes, the older first."""
    runtimes: Sequence[Runtime] = ()
    """Those on which it fails."""
    works_on: Runtime | None = None


class Trial(NamedTuple):
    symptom: Symptom | None
    versions: Mapping[str, str]


class Search:
    """The search for the causes of one symptom."""

    def __init__(self, lab: Lab, job: Job, main: Runtime, repeat: Repeat, deadline: float) -> None:
        self._lab, self._job, self._main = lab, job, main
        self._repeat = repeat
        self._deadline = deadline
        self._trials: dict[Setup, Trial | None] = {}

    def causes(self, end: Installed, symptom: Symptom) -> list[Cause]:
        self._trials[end.setup] = Trial(symptom, end.versions)
        unknown = [Cause("unknown", end.setup, symptom)]
        newest = end.setup.pinning({})
        if not (here := self.trial(newest)):
            return unknown
        if not here.symptom:
            return [*self._too_old(newest, dict(end.setup.pins), symptom)] or unknown
        at_home = newest._replace(runtime=self._main)
        if not (there := self.trial(at_home)):
            return unknown
        if there.symptom and self._fails(at_home.pinning(self._lab.locked)):
            return [Cause("unknown", end.setup, symptom._replace(excuse=_ALSO_AT_HOME))]
        if there.symptom:
            return [*self._too_new(at_home, there)] or unknown
        cause = self._runtime(newest, here.symptom)
        # An old runtime is given older dependencies, and they may be what fails.
        if (held := next(self._too_old(at_home, here.versions, here.symptom), None)) and held.dependency:
            cause = cause._replace(dependency=held.dependency, failing=held.failing, turn=held.turn)
        return [cause]

    def trial(self, setup: Setup) -> Trial | None:
        """Returns None if the setup cannot be installed, or the time is up."""
        if setup not in self._trials and time.monotonic() < self._deadline:
            job = self._job.part(str(len(self._trials)))
            job.note(f"Trying {setup.runtime} with {dict(setup.pins) or 'the newest dependencies'}")
            self._trials[setup] = None
            with contextlib.suppress(Blocked):
                installed = self._lab.install(job, setup)
                self._trials[setup] = Trial(self._repeat(installed), installed.versions)
            remove_tree(job.folder())
        return self._trials.get(setup)

    def _fails(self, setup: Setup) -> bool | None:
        return bool(tried.symptom) if (tried := self.trial(setup)) else None

    def _runtime(self, setup: Setup, symptom: Symptom) -> Cause:
        failing, works_on = extent(
            self._lab, setup.runtime, self._main, lambda other: self._fails(setup._replace(runtime=other))
        )
        return Cause("runtime", setup, symptom, runtimes=failing, works_on=works_on)

    def _too_old(self, working: Setup, suspects: Mapping[str, str], symptom: Symptom) -> Iterator[Cause]:
        """Yields each dependency whose older version alone breaks a setup that works."""
        newest = self._versions(working)
        suspects = _differing(suspects, newest)
        for found in range(MOST_DEPENDENCIES):
            together = self.trial(working.pinning(suspects))
            if not together or not together.symptom:
                return
            name = self._single(working, suspects, together.symptom, to_fail=True)
            if name is None:
                if not found:
                    yield Cause("together", working.pinning(suspects), symptom)
                return
            version = suspects.pop(name)
            alone = working.pinning({name: version})
            turn = self._turn(working, name, version, newest.get(name), fails_when_old=True)
            seen = self._trials[alone]
            yield Cause("too old", alone, (seen and seen.symptom) or symptom, name, version, turn)

    def _too_new(self, failing: Setup, tried: Trial) -> Iterator[Cause]:
        """Yields the dependency whose locked version alone mends a setup that fails."""
        locked = failing.pinning(self._lab.locked)
        if tried.symptom and self._fails(locked) is False:
            suspects = _differing(self._versions(locked), tried.versions)
            if name := self._single(failing, suspects, tried.symptom, to_fail=False):
                newest = tried.versions.get(name, "")
                turn = self._turn(failing, name, suspects[name], newest, fails_when_old=False)
                yield Cause("too new", failing, tried.symptom, name, newest, turn)

    def _single(
        self, base: Setup, suspects: Mapping[str, str], symptom: Symptom, to_fail: bool
    ) -> str | None:
        """Returns the one suspect whose version turns the result."""

        def turns(names: Sequence[str]) -> bool | None:
            fails = self._fails(base.pinning({name: suspects[name] for name in names}))
            return None if fails is None else fails == to_fail

        said = f"{symptom.error} {symptom.trace}".lower().replace("_", "-")
        named = (name for name in suspects if name in said)
        if likely := next((name for name in itertools.islice(named, 2) if turns([name])), None):
            return likely
        left = list(suspects)
        while len(left) > 1:
            half = left[: len(left) // 2]
            left = half if turns(half) else left[len(half) :]
        return left[0] if left and turns(left) else None

    def _turn(
        self, base: Setup, name: str, old: str, new: str | None, fails_when_old: bool
    ) -> tuple[str, str] | None:
        if not new:
            return None
        try:
            between = self._lab.releases(self._job, name, old, new)
        except Blocked:
            return None
        while between:
            middle = len(between) // 2
            fails = self._fails(base.pinning({name: between[middle]}))
            if fails is None and time.monotonic() >= self._deadline:
                return None
            if fails is None:
                del between[middle]
            elif fails == fails_when_old:
                old, between = between[middle], between[middle + 1 :]
            else:
                new, between = between[middle], between[:middle]
        return old, new

    def _versions(self, setup: Setup) -> Mapping[str, str]:
        return tried.versions if (tried := self.trial(setup)) else {}


def extent(
    lab: Lab, start: Runtime, main: Runtime, fails: Callable[[Runtime], bool | None]
) -> tuple[list[Runtime], Runtime]:
    """Returns the runtimes around `start` that fail, and the first toward the main one that works."""
    by_series = {one.series: one for one in ends.admitted(lab.promised, main)} | {start.series: start}
    toward_main = sorted({*by_series.values(), main}, reverse=start > main)
    place = toward_main.index(start)
    failing = [start, *itertools.takewhile(fails, reversed(toward_main[:place]))]
    for runtime in itertools.takewhile(lambda one: one != main, toward_main[place + 1 :]):
        if (result := fails(runtime)) is False:
            return sorted(failing), runtime
        failing += [runtime] if result else []
    return sorted(failing), main


def _differing(versions: Mapping[str, str], others: Mapping[str, str]) -> dict[str, str]:
    return {name: version for name, version in versions.items() if others.get(name) != version}
