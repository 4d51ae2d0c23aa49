"""What `runtimes` needs from an ecosystem: to install the release in any setup, and to try it there."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from draftgate.checks.runtimes.ends import Range
from draftgate.ecosystems.protocol import Launch, TestRun
from draftgate.errors import Blocked
from draftgate.programs.job import Job
from draftgate.programs.runtimes import Runtime
from draftgate.source.checkout import Checkout

IN_THE_TESTS = "It was not raised in the package or a dependency, so only the tests may be at fault."
IN_THE_SETUP = "It was not raised in the package or a dependency, so only the setup may be at fault."
MAY_NOT_RUN = "That function may never be called there."
REBUILT = "(rebuilt)"
"""In a setup, it stands for a wheel that is built from the source for that runtime."""


class Setup(NamedTuple):
    """One way to install the release. Whatever is not pinned is the newest."""

    runtime: Runtime
    pins: tuple[tuple[str, str], ...] = ()
    extra: str = ""
    """A feature's extra, or an optional peer."""
    for_tests: bool = False
    archive: str = ""
    """A given wheel's name, or REBUILT. Where there is none that fits, an installer's choice holds."""

    def pinning(self, versions: Mapping[str, str]) -> "Setup":
        return self._replace(pins=tuple(sorted(versions.items())))


class Installed(NamedTuple):
    setup: Setup
    job: Job
    folder: Path
    versions: Mapping[str, str]
    """Of the production dependencies."""
    notes: Sequence[str] = ()
    """The lower bounds that could not be taken."""


class Symptom(NamedTuple):
    """One load or one test that failed."""

    name: str
    error: str
    where: str
    line: int | None = None
    trace: str = ""
    """Places in installed packages, the innermost last."""
    missing: str = ""
    """The other package's module that it could not find."""
    extras: Sequence[str] = ()
    """Those that declare it."""
    excuse: str = ""
    """Why it is a warning only, if it is."""
    is_the_setup: bool = False
    """Whether it is a command of `tests.setup`, so that no test ran."""

    @property
    def fault(self) -> tuple[str, str]:
        """What the symptoms of one fault have in common: the innermost place, and the kind of error."""
        return self.trace.rpartition("\n")[2] or f"{self.where}:{self.line}", self.error.partition(":")[0]


Repeat = Callable[[Installed], Symptom | None]
"""Repeats one load or test in an install, and gives None if it works there."""
Launcher = Callable[[Job, Checkout], Launch]
"""Gives the way to start the tests of a job in a copy of the commit."""


class Unresolvable(Blocked):
    """What the release declares cannot be had there."""

    def __init__(self, said: str) -> None:
        super().__init__(f"It cannot be installed.\n{said}", "Read logs/runtimes.log.")
        self.said = said


class Lab(Protocol):
    promised: Range
    declaration: str
    """The place in the archive that declares the range."""
    runtime_key: str
    """What a maintainer edits to admit other runtimes."""
    extras: list[str]
    has_bounds: bool
    """Whether any direct dependency can be lowered."""
    locked: dict[str, str]
    """The versions in the project's lock, if it has one."""

    @property
    def selects_tests(self) -> bool:
        """Whether `test` can run some tests alone."""

    def install(self, job: Job, setup: Setup) -> Installed:
        """Raises Unresolvable, or Blocked if the release may not be at fault."""

    def install_lowest(self, job: Job, setup: Setup) -> Installed:
        """Installs it with each direct dependency as low as it goes. The result's setup has those pins."""

    def unresolvable_extras(self, job: Job, runtime: Runtime, among: Sequence[str]) -> dict[str, str]:
        """Returns what the installer says of each of these extras that cannot be had there."""

    def releases(self, job: Job, name: str, low: str, high: str) -> list[str]:
        """Returns a dependency's versions on the way from the one to the other."""

    def load(self, installed: Installed, only: Collection[str] | None = None) -> list[Symptom]: ...

    def is_conditional(self, name: str) -> bool:
        """Returns whether the package loads it only behind a condition."""

    def branches_on(self, runtime: Runtime) -> bool:
        """Returns whether the package loads in another way there than at the ends."""

    def test(
        self, installed: Installed, launch: Launcher, only: Sequence[str] = ()
    ) -> tuple[TestRun, list[Symptom]]:
        """Runs the tests, or if it can select, `only` those. It may raise SetupFailed."""

    def of_setup(self, installed: Installed, failed: TestRun, project: Path) -> Symptom | None:
        """Returns where a setup command failed, if that was in the package or a production dependency."""

    def witness(self, setup: Setup, name: str) -> str:
        """Returns the command that repeats a load or a test there. With no name, it only installs."""

    def bound(self, name: str, operator: str, version: str) -> str:
        """Returns a requirement as the project would write it."""
