"""The wheel that each Python gets: one of the release's, or one that is built there and never drafted."""

import re
import threading
from pathlib import Path

from draftgate.archives.archive import Archive
from draftgate.checks.runtimes.lab import Unresolvable
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import interpreter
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

    def for_runtime(self, job: Job, runtime: Runtime) -> Built:
        """Returns the build as that Python sees it."""
        with self._locks.setdefault(runtime, threading.Lock()):
            if runtime not in self._made:
                try:
                    self._made[runtime] = self._fitting(runtime) or self._build(job, runtime)
                except Blocked as error:
                    self._made[runtime] = error
        if isinstance(wheel := self._made[runtime], Blocked):
            raise wheel
        return self._built._replace(archives=(wheel,), untestable="")

    def given_to(self, runtime: Runtime) -> Path:
        """Returns the archive from which a user of that Python installs."""
        return (self._fitting(runtime) or self._sdist or self._wheels[0]).path

    def _fitting(self, runtime: Runtime) -> Archive | None:
        return interpreter.best_wheel(self._wheels, runtime.path)

    def _build(self, asker: Job, runtime: Runtime) -> Archive:
        if self._sdist is None:
            raise Blocked("No wheel fits there, and there is no sdist.", "Add one of the two.")
        # The wheel outlives the trial that first asked for it.
        job, subject = self._job.part(f"wheel-{runtime.version}"), self._subject
        job.log = asker.log
        hooks = Hooks(job, subject.settings, subject.indexes, self._built.source, runtime.path)
        try:
            return Archive.open("wheel", hooks.build("wheel", hooks.unpack(self._sdist)))
        except BuildFailed as failure:
            if any(map(_LACKS_HEADERS.search, job.log[-2:])):
                message = "No wheel fits there, and that Python lacks the headers to build one."
                raise Blocked(message, "Install its development package.") from failure
            raise Unresolvable(f"{failure.message}\n{failure.detail}") from failure
