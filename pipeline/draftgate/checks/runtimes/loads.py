"""Tells which loads fail at an end and not in the main environment."""

import threading
from collections.abc import Callable, Iterator

from draftgate.checks.runtimes.lab import Installed, Lab, Repeat, Setup, Symptom
from draftgate.errors import Blocked
from draftgate.programs.job import Job
from draftgate.programs.runtimes import Runtime

_LEFT_OUT = "The extra leaves that package out there, so this may be meant."


class Control:
    """The release on the main runtime with the locked versions. Each extra is installed once, on demand."""

    def __init__(self, lab: Lab, job: Job, main: Runtime) -> None:
        self._lab, self._job, self._main = lab, job, main
        self._lock = threading.RLock()
        self._installs: dict[str, Installed | None] = {}
        self._loads: dict[tuple[str, str], bool] = {}

    def installed(self, extra: str = "") -> Installed | None:
        with self._lock:
            if extra not in self._installs:
                self._installs[extra] = self._install(Setup(self._main, extra=extra))
            return self._installs[extra]

    def loading(self, names: set[str], extra: str = "") -> set[str]:
        """Returns those of the names that load."""
        with self._lock:
            if not names or not (installed := self.installed(extra)):
                return set()
            if unknown := [name for name in names if (extra, name) not in self._loads]:
                failing = {symptom.name for symptom in self._lab.load(installed, unknown)}
                self._loads |= {(extra, name): name not in failing for name in unknown}
            return {name for name in names if self._loads[extra, name]}

    def _install(self, plain: Setup) -> Installed | None:
        # A lock may be out of date, which is for another check to tell.
        for setup in dict.fromkeys((plain.pinning(self._lab.locked), plain)):
            try:
                return self._lab.install(self._job.part(f"main-{setup.extra}-{len(setup.pins)}"), setup)
            except Blocked as error:
                self._job.note(error.message)
        return None


def faults(
    lab: Lab, control: Control, plain: Installed, with_extra: Callable[[str], Installed | None]
) -> Iterator[tuple[Installed, list[Symptom]]]:
    """Yields each install of an end with what fails only there."""
    failed = {symptom.name: symptom for symptom in lab.load(plain)}
    plain.job.note("\n".join(f"{name}: {symptom.error}" for name, symptom in failed.items()))
    # A wheel is for its compiled modules, even if the package can do without them.
    compiled = (".so", ".pyd") if plain.setup.archive else ()
    failed = {
        name: one
        for name, one in failed.items()
        if one.where.endswith(compiled) or not lab.is_conditional(name)
    }
    only_here = control.loading(set(failed))
    yield plain, [failed[name] for name in failed if name in only_here and not failed[name].extras]

    lacking = {name for name, one in failed.items() if one.extras or (one.missing and name not in only_here)}
    likely = [extra for symptom in failed.values() for extra in symptom.extras]
    for extra in dict.fromkeys([*likely, *lab.extras]):
        asked = {name for name in lacking if extra in failed[name].extras or name not in only_here}
        if (meant := control.loading(asked, extra)) and (installed := with_extra(extra)):
            still = lab.load(installed, meant)
            yield installed, [one._replace(excuse=_LEFT_OUT) if extra in one.extras else one for one in still]
        lacking -= meant


def repeater(lab: Lab, end: Installed, symptom: Symptom) -> tuple[Symptom, Repeat]:
    """Returns the symptom as it is when loaded alone, and a way to repeat that in any install."""

    def repeat(installed: Installed) -> Symptom | None:
        return next(iter(lab.load(installed, [symptom.name])), None)

    return symptom if repeat(end) else symptom._replace(excuse="It fails only after other modules."), repeat
