"""The wheel that each Python gets: one of the release's, or one that is built there and never drafted."""

import re
import threading
from pathlib import Path

from draftgate.archives.archive import Archive
from draftgate.checks.runtimes.lab import REBUILT, Setup, Unresolvable
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import interpreter, loaders
from draftgate.ecosystems.python.building import BuildFailed, Hooks
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.products import BUILD
from draftgate.products.subject import Subject
from draftgate.programs.job import Job
from draftgate.programs.runtimes import Runtime

_LACKS_HEADERS = re.compile(r"(?:Python|pyconfig|patchlevel)\.h\W.*(?:No such file|not found)")


class Wheels:
    def __init__(self, step: Step[Subject]) -> None:
        self._subject, self._job, self._built = step.subject, step.job, step[BUILD]
        self._wheels = [archive for archive in self._built.archives if archive.role == "wheel"]
        self._sdist = next((archive for archive in self._built.archives if archive.role == "sdist"), None)
        self._made: dict[Runtime, Archive | Blocked] = {}
        self._locks: dict[Runtime, threading.Lock] = {}

    def for_setup(self, job: Job, setup: Setup) -> Built:
        """Returns the build as that setup sees it."""
        wheel = self._fitting(setup) or self._built_for(job, setup)
        return self._built._replace(archives=(wheel,), untestable="")

    def given_to(self, setup: Setup) -> Path:
        """Returns the archive from which a user of that setup installs."""
        return (self._fitting(setup) or self._sdist or self._wheels[0]).path

    def named(self, setup: Setup) -> Archive | None:
        """Returns the wheel that the setup names, if its Python can load that."""
        named = (wheel for wheel in self._wheels if wheel.path.name == setup.archive)
        return next((wheel for wheel in named if loaders.loads(setup.runtime, wheel)), None)

    def _fitting(self, setup: Setup) -> Archive | None:
        if setup.archive == REBUILT:
            return None
        return self.named(setup) or interpreter.best_wheel(self._wheels, setup.runtime.path)

    def _built_for(self, job: Job, setup: Setup) -> Archive:
        runtime = setup.runtime
        if self._sdist is None and setup.archive != REBUILT:
            raise Blocked("No wheel fits there, and there is no sdist.", "Add one of the two.")
        with self._locks.setdefault(runtime, threading.Lock()):
            if runtime not in self._made:
                try:
                    self._made[runtime] = self._build(job, runtime)
                except Blocked as error:
                    self._made[runtime] = error
        if isinstance(wheel := self._made[runtime], Blocked):
            raise wheel
        return wheel

    def _build(self, asker: Job, runtime: Runtime) -> Archive:
        # The wheel outlives the trial that first asked for it.
        job, subject = self._job.part(f"wheel-{list(self._locks).index(runtime)}"), self._subject
        job.log = asker.log
        source = self._built.source
        hooks = Hooks(job, subject.settings, subject.indexes, source, runtime.path)
        try:
            folder = hooks.unpack(self._sdist) if self._sdist else source.copy(job.folder()).project
            return Archive.open("wheel", hooks.build("wheel", folder))
        except BuildFailed as failure:
            if any(map(_LACKS_HEADERS.search, job.log[-2:])):
                message = "No wheel fits there, and that Python lacks the headers to build one."
                raise Blocked(message, "Install its development package.") from failure
            raise Unresolvable(f"{failure.message}\n{failure.detail}") from failure
