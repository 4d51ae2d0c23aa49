"""The records that every part shares. `Report` is report.json."""

from typing import Generic, Literal, TypeVar

from msgspec import Struct

Level = Literal["error", "gap", "warning"]
Status = Literal["PASS", "FAIL", "BLOCKED", "NOT_RUN"]
Verdict = Literal["VALIDATED", "VALIDATED_WITH_LIMITATIONS", "INCOMPLETE", "FAILED"]
Layer = Literal["static", "deterministic", "live", "manual"]
Severity = Literal["low", "moderate", "high", "critical", "unknown"]

Release = tuple[str, str]
"""A package's name and version."""

Product = TypeVar("Product", covariant=True)

REPORT_FORMAT = 1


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

    @property
    def stops_draft(self) -> bool:
        return self.level != "warning" and not self.excepted

    @property
    def place(self) -> str:
        return f"{self.where}:{self.line}" if self.line else self.where


class Outcome(Struct, Generic[Product], frozen=True):
    """What a check returns. `product` is what later checks work from, or None if there is none."""

    findings: list[Finding] = []
    examined: dict[str, int] = {}
    summary: str = ""
    limitations: list[str] = []
    notices: list[str] = []
    product: Product | None = None
    refs: list[str] = []


class CommandRecord(Struct, frozen=True):
    command: str
    exit_code: int | None
    """None if the command was ended at its deadline."""
    seconds: float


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


class ProjectRecord(Struct, frozen=True):
    name: str
    version: str | None
    ecosystem: str | None


class SourceRecord(Struct, frozen=True):
    commit: str | None
    tag: str | None
    path: str = "."
    """The project's folder in the repository."""


class Asset(Struct, frozen=True):
    name: str
    sha256: str
    size: int


class PublishedFile(Struct, frozen=True):
    where: str
    sha256: str
    size: int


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
    limitations: list[str]
    notices: list[str]
    checks: list[CheckResult]
    files: list[PublishedFile] = []
    audit: AuditRecord | None = None

    @property
    def findings(self) -> list[Finding]:
        return [found for check in self.checks for found in check.findings]

    @property
    def validated(self) -> bool:
        return self.verdict in ("VALIDATED", "VALIDATED_WITH_LIMITATIONS")
