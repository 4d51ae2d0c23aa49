"""The records that every part shares. `Report` is report.json."""

import sys
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct, field, json

Level = Literal["error", "gap", "warning"]
Status = Literal["PASS", "FAIL", "BLOCKED", "NOT_RUN"]
Verdict = Literal["VALIDATED", "VALIDATED_WITH_LIMITATIONS", "INCOMPLETE", "FAILED"]
Layer = Literal["static", "deterministic", "live", "manual"]
Severity = Literal["low", "moderate", "high", "critical", "unknown"]
Isolation = Literal["namespace", "guard"]
Origin = Literal["commit", "metadata", "generated", "unexplained"]
NoDiff = Literal["", "large", "limit", "repeated", "index"]

Release = tuple[str, str]
"""A package's name and version."""

Product = TypeVar("Product", covariant=True)

REPORT_FORMAT = 1
PLATFORM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)


def encode(record: Struct) -> bytes:
    """A record as it is stored."""
    return json.format(json.encode(record)) + b"\n"


class Finding(Struct, frozen=True, omit_defaults=True):
    code: str
    level: Level
    excepted: bool
    where: str
    message: str
    remedy: str
    line: int | None = None
    detail: str = ""
    """Quoted output, such as the end of a failed command's."""
    exception: str = ""
    """The reason given by the exception that covers this finding."""
    fingerprint: str | None = None
    package: str | None = None
    version: str | None = None
    ids: tuple[str, ...] | None = None
    severity: Severity | None = None
    fixed_in: tuple[str, ...] | None = None
    via: tuple[str, ...] | None = None
    witness: str = ""
    """A command for a POSIX shell that shows the fault outside the gate."""
    unit: str = ""
    """In a run of several packages, the folder of the one that it is about."""

    @property
    def stops_draft(self) -> bool:
        return self.level != "warning" and not self.excepted

    @property
    def place(self) -> str:
        place = f"{self.where}:{self.line}" if self.line else self.where
        names_it = f"@{self.unit}" in self.where or f"{self.where}/".startswith(f"{self.unit}/")
        return place if names_it or not self.unit else f"{place} (in {self.unit})"


class Limitation(Struct, frozen=True):
    """Something that a run leaves unestablished, though it does not stop the draft."""

    message: str
    kind: Literal["unexamined", "archive", "check", "exception", "policy"] = "unexamined"
    """`archive` is about one archive on this platform. `check` is why a check need not have passed."""
    subject: str = ""
    """The archive's file name, or the check's id."""


class ManualStep(Struct, frozen=True):
    action: str
    expect: str


class Attempt(Struct, frozen=True):
    """One run of a test command."""

    ok: bool
    passed: int
    failed: int
    seconds: float


class Environment(Struct, frozen=True, omit_defaults=True):
    """One place in which the release was tried."""

    runtime: Literal["python", "node"]
    version: str
    dependencies: Literal["locked", "lowest", "newest"]
    evidence: Literal["tests", "load"]
    platform: str
    units: tuple[str, ...] = ()
    """The packages that were tried there, if a release has others too."""
    archive: str = ""
    """The given wheel that was tried there, unless it is the main environment's."""

    def __str__(self) -> str:
        done = "tested" if self.evidence == "tests" else "only loaded"
        runtime = f"{self.runtime.capitalize()} {self.version}"
        if self.archive:
            runtime += f" ({'-'.join(self.archive.removesuffix('.whl').split('-')[-3:])})"
        some = f" ({', '.join(self.units)})" if self.units else ""
        return f"{runtime} on {self.platform}, with the {self.dependencies} dependencies: {done}{some}"


class Outcome(Struct, Generic[Product], frozen=True):
    """What a check returns. `product` is what later checks work from, or None if there is none."""

    findings: list[Finding] = []
    examined: dict[str, int] = {}
    summary: str = ""
    limitations: list[Limitation] = []
    notices: list[str] = []
    product: Product | None = None
    refs: list[str] = []
    attempts: list[Attempt] = []
    isolation: Isolation | None = None
    environments: list[Environment] = []


class CommandRecord(Struct, frozen=True):
    command: str
    exit_code: int | None
    """None if the command was ended at its deadline."""
    seconds: float


class Observation(Struct, frozen=True):
    """What happened to one task of a run. It has no status until it is judged."""

    id: str
    layer: Layer = "static"
    required: bool = True
    outcome: Outcome[Any] = field(default_factory=Outcome)
    not_run: str = ""
    """Why it did not start, if it did not."""
    commands: list[CommandRecord] = []
    started: float = 0.0
    seconds: float = 0.0
    log: str | None = None
    log_text: str = ""
    steps: list[ManualStep] = []
    unit: str = ""


class CheckResult(Struct, frozen=True):
    id: str
    layer: Layer
    required: bool
    status: Status
    reason: str
    examined: dict[str, int] = {}
    commands: list[CommandRecord] = []
    started: float = 0.0
    """Seconds after the start of the run."""
    seconds: float = 0.0
    log: str | None = None
    findings: list[Finding] = []
    waiver: str | None = None
    refs: list[str] = []
    """The git refs whose history was read."""
    attempts: list[Attempt] = []
    isolation: Isolation | None = None
    """What kept it from the network, if anything did."""
    steps: list[ManualStep] = []

    @property
    def kind(self) -> str:
        """Its id without the package, which an id names in a run of several."""
        return self.id.partition("@")[0]


class ProjectRecord(Struct, frozen=True):
    name: str
    version: str | None
    ecosystem: str | None


class PackageRecord(Struct, frozen=True):
    """One of the packages of a release that has several."""

    unit: str
    name: str
    version: str | None
    ecosystem: str
    archives: list[str] = []
    """The names of those that go to its index."""
    sbom: str = ""
    needs: list[str] = []
    """The units of the others that it requires."""
    left_out: str = ""
    """Why it is not in the draft, if it is not."""


class SourceRecord(Struct, frozen=True):
    commit: str | None
    tag: str | None
    path: str = "."
    """The project's folder in the repository."""


class Asset(Struct, frozen=True):
    name: str
    sha256: str
    size: int


class PublishedFile(Struct, frozen=True, omit_defaults=True):
    where: str
    sha256: str
    size: int
    archive: str
    """The archive's file name. A release may have several wheels."""
    origin: Origin | None = None
    """None if `files` did not get to it."""
    source: str = ""
    """The file of the commit that it equals, or is a changed copy of."""
    made_by: str = ""
    """What generated it, or why it is unexplained."""
    diff: str = ""
    """For a text file that is not the commit's: how it differs from `source`, or all that it adds."""

    @property
    def path(self) -> str:
        """Its path in its archive. The place of a bundle's member has the bundle's name before that."""
        return (self.where.partition("!")[2] or self.where).removeprefix(f"{self.archive}!")


class FileChange(Struct, frozen=True, omit_defaults=True):
    where: str
    change: Literal["removed", "added", "changed"]
    size_before: int | None
    size_after: int | None
    diff: str = ""
    no_diff: NoDiff = ""
    """Why it has none: its size, too many diffs, the same change elsewhere, or that it only lists files."""


class Comparison(Struct, frozen=True):
    """This release against the previous one. What is surprising in it is in the findings of `changes`."""

    previous: str
    """Its version."""
    archives: list[Asset]
    files: list[FileChange]
    unchanged: int


class ExceptionRecord(Struct, frozen=True):
    kind: Literal["advisory", "secret", "finding", "waiver"]
    subject: str
    reason: str
    expires: str | None
    state: Literal["used", "unused", "unjudged", "expired"]
    """It is `unjudged` if the checks that could have used it did not all see everything."""


class AdvisoryData(Struct, frozen=True):
    source: str
    date: str | None
    """Of the newest record, or of the request to a service."""
    records: int
    """All for the ecosystem. From a service: those that it returned."""
    is_whole: bool


class AuditedPackage(Struct, frozen=True):
    name: str
    version: str | None
    via: tuple[str, ...]
    marker: str | None
    audited: bool
    listed_in: str = ""
    """The file that it comes from."""


class DependencyList(Struct, frozen=True):
    """A tracked file that declares dependencies, and what the audit did with it."""

    path: str
    state: Literal["audited", "set-aside", "gap"]
    reason: str


class KnownVulnerability(Struct, frozen=True):
    package: str
    version: str
    ids: tuple[str, ...]
    severity: Severity

    def __str__(self) -> str:
        return f"{self.ids[0]} in {self.package} {self.version} ({self.severity})"


class AuditChanges(Struct, frozen=True):
    since: str
    new: list[KnownVulnerability]
    fixed: list[KnownVulnerability]
    expiring: list[str]


class AuditRecord(Struct, frozen=True):
    source: str
    """A file, or `resolve`."""
    packages: list[AuditedPackage]
    advisories: AdvisoryData | None
    notes: list[str] = []
    blocking: list[KnownVulnerability] = []
    without_exclusions: list[KnownVulnerability] = []
    changes: AuditChanges | None = None
    lists: list[DependencyList] = []


class ForgeRecord(Struct, frozen=True, omit_defaults=True):
    """Where the repository's remote is."""

    name: str
    repository: str
    server: str = ""
    """It is empty for the forge's public one."""
    remote: str = "origin"
    is_guess: bool = False
    """Whether nothing tells which kind of forge that server is."""
    is_unencrypted: bool = False


class Invocation(Struct, frozen=True, omit_defaults=True):
    """How a run was started, from which its next steps are written."""

    options: dict[str, list[str]] = {}
    """Those that hold in any clone, each with its values."""
    paths: dict[str, list[str]] = {}
    """Those that name this machine's files. A public run has none."""
    withheld: list[str] = []
    """The options that were given, and are not in `options`."""
    session: str = ""
    folder: str = ""
    """Where that Nox session was started."""
    ref_is_fixed: bool = False
    tag_is_new: bool = False
    """Whether the tag was made in the fresh clone only."""
    proposed_tag: str = ""
    forge: ForgeRecord | None = None


class PlatformRun(Struct, frozen=True):
    """One of the runs that `merge` joined."""

    platform: str
    verdict: Verdict
    created: str
    seconds: float
    report_sha256: str
    checks: list[CheckResult]
    folder: str = ""


class Report(Struct, frozen=True, kw_only=True):
    format: int
    verdict: Verdict
    command: str
    draftgate: str
    created: str
    platform: str
    seconds: float
    project: ProjectRecord
    source: SourceRecord
    artifacts: list[Asset]
    other_assets: list[str] = []
    """The names among `artifacts` that the `assets` setting brought. They never go to an index."""
    limitations: list[str]
    """The messages of `limitation_records`."""
    limitation_records: list[Limitation] = []
    notices: list[str]
    checks: list[CheckResult]
    files: list[PublishedFile] = []
    policy: str = ""
    """The digest of the settings, the exceptions and the file list."""
    platforms: list[str] = []
    """Those that a release must be validated on."""
    require_approval: bool = False
    audit: AuditRecord | None = None
    comparison: Comparison | None = None
    exceptions: list[ExceptionRecord] = []
    """Every entry of the exceptions file, and every waiver."""
    environments: list[Environment] = []
    """Every place in which the release was tried, that of `tests` first."""
    packages: list[PackageRecord] = []
    """Under the `packages` setting: every package, in the order of publishing."""
    runs: list[PlatformRun] = []
    """After `merge`. `checks` then has the worst result of each check, with the findings of all."""
    invocation: Invocation = field(default_factory=Invocation)

    @property
    def findings(self) -> list[Finding]:
        return [found for check in self.checks for found in check.findings]

    @property
    def missing_platforms(self) -> list[str]:
        covered = [run.platform for run in self.runs] or [self.platform]
        return [platform for platform in self.platforms if platform not in covered]

    @property
    def validated(self) -> bool:
        return self.verdict in ("VALIDATED", "VALIDATED_WITH_LIMITATIONS")
