"""What the checks need from an ecosystem, and the records that pass between them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from packaging.version import Version

from draftgate.advisories.matching import Registry
from draftgate.archives.archive import Archive
from draftgate.ecosystems.evidence import TestCounts
from draftgate.model import DependencyList, Release
from draftgate.policy.loading import Reader
from draftgate.policy.settings import TestSettings
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.process import Completed
from draftgate.programs.runtimes import Kind
from draftgate.source.checkout import Checkout


class Built(NamedTuple):
    name: str
    version: str
    archives: tuple[Archive, ...]
    source: Checkout
    """The commit after `prepare`, before the build."""
    elsewhere: bool = False
    """Whether the archives were given to the run."""
    untestable: str = ""
    """Why none of them can be installed here, if that is so."""
    tree: Path | None = None
    """The copy of `source` in which the build ran, where the tests need what it made."""
    workplaces: tuple[Path, ...] = ()
    """The project's folders in which the build ran, where it may have left assets."""
    assets: tuple[Archive, ...] = ()
    """What the `assets` setting brought. These are drafted, and never go to an index."""
    own_assets: tuple[Archive, ...] = ()
    """The assets as this run made them, where those of `assets` were given to it."""

    @property
    def artifacts(self) -> tuple[Archive, ...]:
        return (*self.archives, *self.assets)

    @property
    def is_snapshot(self) -> bool:
        return self.archives[0].role == "snapshot"

    def archive(self, role: str) -> Archive:
        """Returns the archive with this role. Of several wheels, that is the one that is tested."""
        return next(archive for archive in self.archives if archive.role == role)


class Published(Protocol):
    """The project's releases on the index."""

    @property
    def versions(self) -> Collection[Version]: ...

    def file_names(self, version: Version) -> list[str]:
        """Returns the names of that release's archives, where it can have several of a kind."""

    def download(self, version: Version, into: Path) -> list[Path]:
        """Downloads and returns the archives of that release that are most like the new ones."""


class Labelled(NamedTuple):
    """An archive, with the project and version that it names."""

    archive: Archive
    name: str
    version: str


class PlainInstall(NamedTuple):
    """The release with its production dependencies alone, as a user gets it."""

    folder: Path
    """A virtual environment, or the npm project that depends on the release."""
    refusal: str | None = None
    """What the installer said, if the release's own declarations keep it from being installed."""
    siblings: Sequence[str] = ()
    """The packages of the same workspace that were installed from this commit."""


class ImportOrigins(NamedTuple):
    """Where the code came from that the tests imported."""

    has_modules: bool
    """Whether the wheel has any that they could have imported."""
    was_recorded: bool
    from_wheel: int
    replacing: Sequence[str]
    """The files of the checkout that ran in place of the wheel's."""
    beside: Sequence[str]
    """Other files of the checkout that ran, and that may be the product's."""


class Raised(NamedTuple):
    error: str
    places: Sequence[tuple[str, int]]
    """The files and lines that ran outside the standard library, the innermost last."""
    is_warning: bool = False


class Repetition(NamedTuple):
    """How the test runner was last started, so that a person can do the same without a session."""

    command: list[str]
    folder: str
    """From the project's."""
    variables: dict[str, str]
    requirements: Sequence[str] = ()


class TestRun(NamedTuple):
    command: str
    done: Completed
    counts: TestCounts | None
    """What the test runner itself recorded, if it is one that we know."""
    subject: str
    """What the tests ran against."""
    to_start: str
    """How to start the tests so that their result can be read."""
    needs: str
    """The settings that give them what they may lack."""
    found_no_tests: bool = False
    """Whether that alone is why the runner's status is not 0."""
    origins: ImportOrigins | None = None
    """For a runner that is watched as it imports."""
    limitations: Sequence[str] = ()
    is_locked: bool = False
    """Whether a lock chose the dependencies' versions."""
    raised: Mapping[str, Raised] = {}
    """What failed tests raised, by their names, for a runner that is watched."""
    is_a_session: bool = False
    """Whether the command is one of the project's own, with a tool between it and the runner."""
    repeat: Repetition | None = None
    others: Sequence[str] = ()
    """The commands of the project's own sessions, if this is the default instead."""
    notices: Sequence[str] = ()


Launch = Callable[[list[str], dict[str, str]], Completed]
"""Runs a test command with the given variables, in the project's folder and under its timeout."""


class Dependency(NamedTuple):
    name: str
    version: str
    via: tuple[str, ...]
    """The packages that lead to it, starting with a direct dependency and ending with itself."""
    requires: tuple[Release, ...] = ()
    marker: str = ""
    direct: bool = False
    unauditable: str = ""
    """Why no advisory database can know it, if that is so."""
    line: int | None = None
    license: str = ""
    included_from: str = ""
    """The file and line that lead to it, if its list has them only through an include."""

    @property
    def release(self) -> Release:
        return self.name, self.version


class Floor(NamedTuple):
    """A declared requirement that has a lower bound."""

    name: str
    requirement: str
    lowest: str
    admits: Callable[[str], bool]
    source: str
    line: int | None


class DependencySet(NamedTuple):
    """The production dependencies of one manifest or list, on every platform."""

    registry: Registry
    source: str
    """The file that they come from, by its path in the repository."""
    dependencies: tuple[Dependency, ...]
    upgrade_command: str = ""
    """Moves one locked package, `{name}`. Empty if the dependencies were resolved afresh."""
    floors: tuple[Floor, ...] = ()
    is_published: bool = False
    """Whether it has users who install it without its lock."""
    staleness: str = ""
    files: tuple[str, ...] = ()
    """The dependency lists that it accounts for, by their paths in the repository."""
    package: str = ""
    """The name of the package whose dependencies these are."""
    is_overridden: bool = False
    """Whether its lock was made under settings that do not reach users."""
    is_beyond_the_lock: bool = False
    """Whether these are releases that users get and the lock does not have."""
    incomplete: str = ""
    """Why the dependencies of these dependencies are not known, if that is so."""
    notes: tuple[str, ...] = ()
    limitations: tuple[str, ...] = ()


class Production(NamedTuple):
    """All that a release depends on."""

    sets: list[DependencySet]
    lists: list[DependencyList]
    unlisted: tuple[DependencySet, ...] = ()
    """Newer releases than the lock has. They are audited, but they are no part of the SBOM."""
    fresh: DependencySet | None = None
    """What users get, if that was resolved."""


class WheelBuild(NamedTuple):
    """How cibuildwheel is to build the wheels of a project that configures it."""

    settings_file: str
    from_sdist: bool = False
    """Whether only the sdist has all that the build needs, because the gate adds to the commit."""
    needs_emulation: bool = False
    names_windows: bool = False
    name: str = ""
    folder: str = "."
    """The package's, from the repository's root."""


class Automation(NamedTuple):
    """What the project's workflows must set up."""

    runtime: Literal["python", "node"]
    update_bot: str
    """Dependabot's name for the project's package manager."""
    upload_to: str | None
    """Where a published release goes."""
    protection: str = ""
    """Lines that pyproject.toml needs, lest the backend take the folder `release` for a package."""
    has_siblings: bool = False
    """Whether it is in a workspace, whose other packages may have to be uploaded first."""
    wheels: tuple[WheelBuild, ...] = ()


class Project(Protocol):
    """What a project says of itself."""

    def declared_name(self, checkout: Checkout) -> str | None:
        """Returns the project's name, if it can be told without a build."""

    def declared_version(self, checkout: Checkout) -> str | None: ...

    def runtime(self, project: Path) -> Path:
        """Returns the interpreter that builds and tests it. Raises Blocked if there is none."""

    def admitted_runtimes(self, project: Path) -> str:
        """Returns the range of runtimes that the manifest declares, or an empty string."""

    def toolchain(self, project: Path) -> str:
        """Returns, in words, what would build the project here. It creates nothing."""

    def automation(self, project: Path) -> Automation: ...


class Versioning(Protocol):
    """Where a project's files state its own version."""

    def stated(self, project: Path) -> str | None:
        """Returns the version that a file spells out for the build, if there is one."""

    def spelt(self, version: str) -> str | None:
        """Returns the version as this ecosystem writes it, or None if it has no such version."""

    def marked(self, checkout: Checkout, *, with_siblings: bool) -> Mapping[Path, bytes]:
        """Returns files with `version_marks.MARK` in place of the version. It changes none.

        `with_siblings` also marks the packages of its workspace that have the same placeholder.
        """


class ArchiveFormat(Protocol):
    def is_archive(self, path: Path) -> bool:
        """Returns whether a file is named like one that this ecosystem publishes."""

    def open_archive(self, path: Path) -> Labelled:
        """Returns the archive with its name and version. Raises `Unreadable`."""

    def counterpart(self, archive: Archive, others: Sequence[Archive]) -> Archive | None:
        """Returns the archive of another build or release that `archive` is best compared with."""

    def comparable_name(self, name: str) -> str:
        """Returns a member's name without what differs between systems and backends."""


class DependencyReader(Protocol):
    def needs_a_build(self, read: Reader) -> bool:
        """Returns whether only a build can tell the dependencies of the project whose files `read` gives."""

    def production(
        self, job: Job, checkout: Checkout, built: Built | None, source: str | None
    ) -> DependencySet | None:
        """Returns the dependencies of the project's own manifest. `source` is a lock file, or `resolve`."""

    def listed(self, job: Job, checkout: Checkout, path: Path) -> DependencySet:
        """Returns all that installing any other dependency list of the commit brings."""

    def locked(self, path: Path, shown: str) -> DependencySet:
        """Returns the production dependencies in one lock file, as it is."""


class Environments(Protocol):
    def tool_environment(
        self, job: Job, checkout: Checkout, built: Built | None, *, named_only: bool = False
    ) -> dict[str, str]:
        """Installs the tools for `prepare` and `commands`, and returns the variables to run them with."""

    def install_plainly(self, job: Job, built: Built, runtime: Path) -> PlainInstall: ...

    def run_tests(
        self,
        job: Job,
        built: Built,
        runtime: Path,
        workplace: Checkout,
        settings: TestSettings,
        launch: Launch,
    ) -> TestRun:
        """Sets up what the test command needs, and starts it through `launch`."""


class Outline(NamedTuple):
    """What a package's manifest tells of its place among others, without a build. Names are normalized."""

    name: str
    is_private: bool
    to_run: frozenset[str]
    to_build: frozenset[str]
    lacks_a_version: bool = False


class Need(NamedTuple):
    """A requirement in a built package's metadata."""

    name: str
    """It is normalized."""
    written: str
    admits: Callable[[str], bool]
    where: str
    is_optional: bool


class Relations(Protocol):
    """How the packages of one repository stand to one another, and to their own earlier releases."""

    def outline(self, read: Reader) -> Outline | None:
        """Returns None if the folder has no package of this ecosystem."""

    def workspace(self, read: Reader) -> list[str]:
        """Returns the patterns by which a workspace's root lists its members. A leading `!` excludes."""

    def needs(self, built: Built) -> list[Need]:
        """Returns what users of the package may have to install."""

    def released(self, job: Job, indexes: IndexSettings, user: Built, name: str) -> list[str]:
        """Returns the versions of another package that users of this one can get from the index."""

    def differences(self, before: Sequence[Archive], after: Sequence[Archive]) -> list[str]:
        """Returns the files in which two builds differ for users, whichever tools made them."""


class Ecosystem(NamedTuple):
    """Gives the checks their facts. It makes no findings."""

    name: str
    """`source` for a snapshot, and else the same as `language`. It chooses a check's module."""
    language: str
    registry: Registry
    project: Project
    archives: ArchiveFormat
    dependencies: DependencyReader
    environments: Environments
    published: Callable[[Job, Checkout, Built], Published | None]
    """Gives None for a project that is marked private, whose name must not reach an index."""
    versioning: Versioning
    relations: Relations
    notices: Sequence[str] = ()
    """Why it was chosen, where the user may not expect it."""

    @property
    def is_source(self) -> bool:
        return self.name == "source"

    @property
    def runs_on(self) -> Kind:
        return "node" if self.language == "npm" else "python"
