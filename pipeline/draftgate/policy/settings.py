"""A project's settings: `[tool.draftgate]` in pyproject.toml, or release/policy.toml."""

import posixpath
import shlex
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from draftgate import codes
from draftgate.model import ManualStep

RESOLVE = "resolve"
"""This value of `audit.source` asks for an audit of a fresh resolution, and of no lock file."""
Command = str | list[str]
Seconds = Annotated[float, Meta(gt=0)]
Positive = Annotated[int, Meta(gt=0)]


class TestSettings(Struct, frozen=True):
    command: Command | None = None
    dependencies: list[str] | None = None
    env: list[str] = []
    junit: str | None = None
    timeout: Seconds = 900
    isolated: bool = False
    setup: list[Command] = []


class LaneSettings(Struct, frozen=True):
    layer: Literal["deterministic", "live", "manual"] = "deterministic"
    command: Command | None = None
    dependencies: list[str] | None = None
    env: list[str] = []
    required: bool | None = None
    timeout: Seconds = 900
    junit: str | None = None
    cases: list[str] = []
    safety: list[str] = []
    writes: list[str] = []
    steps: list[ManualStep] = []

    @property
    def is_required(self) -> bool:
        asked = self.layer == "deterministic" if self.required is None else self.required
        return bool(self.safety) or (asked and self.layer != "manual")


class DocsSettings(Struct, frozen=True):
    markdown: list[str] = field(default_factory=lambda: ["*"])
    html: str | None = None
    build: list[Command] = []
    base: str = "/"
    required: list[str] = []


class FixtureSettings(Struct, frozen=True):
    paths: list[str]
    manifest: str = "release/fixtures.toml"


class LedgerSettings(Struct, frozen=True):
    file: str = "release/ledger.toml"
    ids: list[str] = []
    documents: list[str] = []
    pattern: str = r"\bREQ-\d+\b"


class UpgradeSettings(Struct, frozen=True):
    create: Command
    check: Command
    rollback: bool | str | list[str] = False
    dependencies: list[str] = []


class SnapshotSettings(Struct, frozen=True):
    include: list[str] = field(default_factory=lambda: ["*"])
    exclude: list[str] = []
    name: str | None = None
    author: Annotated[str, Meta(pattern=r"^[^<>\n]+ <[^<>\s]+>$")] = (
        "Source snapshot <snapshot@example.invalid>"
    )
    private_history: bool = False


class NpmSettings(Struct, frozen=True):
    scripts: list[Annotated[str, Meta(pattern=r"^[@\w][\w./@-]*$")]] = []


class AuditSettings(Struct, frozen=True):
    fail_on: Literal["low", "moderate", "high", "critical"] = "high"
    source: str | list[str] | None = None
    extras: list[str] | None = None
    private: list[str] = []
    timeout: Seconds = 300
    supported: list[Annotated[str, Meta(pattern=r"^v?[0-9]{1,9}(?:\.[0-9]{1,9}){0,2}(?:\.[x*])*$")]] = []

    @property
    def lines(self) -> list[str]:
        """The entries of `supported`, each as the numbers that its versions start with."""
        return [line.strip("v.x*") for line in self.supported]

    @property
    def sources(self) -> list[str]:
        """The entries of `source`, each as git spells a path."""
        named = self.source if isinstance(self.source, list) else [self.source] if self.source else []
        return [posixpath.normpath(path.replace("\\", "/")) for path in named]


class ScanSettings(Struct, frozen=True):
    max_depth: Positive = 12
    max_expanded_mb: Positive = 4096
    max_ratio: Positive = 500
    max_members: Positive = 250_000


class FileSettings(Struct, frozen=True):
    generated: list[str] = []
    allowed_dependencies: list[str] | None = None
    max_mb: Annotated[float, Meta(gt=0)] = 100


class RuntimeSettings(Struct, frozen=True):
    versions: Literal["ends", "all"] | list[str | int | float] = "ends"
    lowest: bool = True
    tests: bool = True
    strict: bool = False


class WheelSettings(Struct, frozen=True):
    repair: bool = True
    external: list[str] = []


class CompatibilitySettings(Struct, frozen=True):
    breaks_in: Literal["major", "minor", "patch"] = "minor"


class Settings(Struct, frozen=True):
    kind: Literal["package", "source"] | None = None
    ecosystem: Literal["python", "npm"] | None = None
    packages: list[str] = []
    version_from: Literal["manifest", "tag"] = "manifest"
    python: str | None = None
    prepare: list[Command] = []
    assets: list[str] = []
    commands: list[Command] = []
    tools: list[str] | None = None
    env: list[str] = []
    timeout: Seconds = 900
    platforms: list[Literal["linux", "macos", "windows"]] = []
    require_approval: bool = False
    checks: list[str] = []
    isolation: Literal["best", "namespace", "guard"] = "best"
    levels: dict[str, str] = {}
    tests: TestSettings = TestSettings()
    runtimes: RuntimeSettings = RuntimeSettings()
    compatibility: CompatibilitySettings = CompatibilitySettings()
    audit: AuditSettings = AuditSettings()
    scan: ScanSettings = ScanSettings()
    files: FileSettings = FileSettings()
    wheels: WheelSettings = WheelSettings()
    npm: NpmSettings = NpmSettings()
    snapshot: SnapshotSettings = field(default_factory=SnapshotSettings)
    lanes: dict[str, LaneSettings] = {}
    docs: DocsSettings | None = None
    fixtures: FixtureSettings | None = None
    ledger: LedgerSettings | None = None
    upgrade: UpgradeSettings | None = None

    def spelt(self, name: str) -> str:
        """Returns a check's id or a finding's code in the letter case that this project's reports have."""
        check, dot, rule = codes.spelt(name).partition(".")
        own = (
            *(f"lane:{lane}" for lane in self.lanes),
            *(f"custom:{reference.rpartition(':')[2]}" for reference in self.checks),
        )
        return next((known for known in own if known.lower() == check.lower()), check) + dot + rule


def words(command: Command) -> list[str]:
    """Returns a command's arguments. A string is split as a POSIX shell would, on every system."""
    return shlex.split(command) if isinstance(command, str) else command


def is_path(requirement: str) -> bool:
    """Returns whether a dependency is a folder of the repository or `-r FILE`, and not a package's name."""
    return requirement.startswith((".", "-r ", "-e "))
