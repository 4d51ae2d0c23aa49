"""release.json and SHA256SUMS: what a draft holds, and which run made it."""

from collections.abc import Iterable

import msgspec
from packaging.version import InvalidVersion, Version

from draftgate.model import Asset, Environment, ProjectRecord, Report, Status, Verdict

MANIFEST = "release.json"
CHECKSUMS = "SHA256SUMS"
APPROVAL = "approval.json"
WITHDRAWN = "approval.withdrawn.json"
"""Beside the draft, in the run's folder."""
NOTES = "notes.md"
LISTING = "files.json"
SBOM = "sbom.cdx.json"
MANIFEST_FORMAT = 1


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """It is public, so it holds no finding and no path."""

    format: int
    project: ProjectRecord
    commit: str | None
    tag: str | None
    verdict: Verdict
    limitations: list[str]
    statuses: dict[str, Status]
    assets: list[Asset]
    report_sha256: str
    require_approval: bool = False
    manual_lanes: list[str] = []
    required: list[str] = []
    """The checks that were required when the draft was made. The first manifests record none."""
    excused: dict[str, str] = {}
    """The checks that did not have to pass, each with the limitation that says why."""
    environments: list[Environment] = []

    @classmethod
    def of(cls, report: Report, report_sha256: str, assets: list[Asset]) -> "Manifest":
        return cls(
            format=MANIFEST_FORMAT,
            project=report.project,
            commit=report.source.commit,
            tag=report.source.tag,
            verdict=report.verdict,
            limitations=report.limitations,
            statuses={check.id: check.status for check in report.checks},
            assets=assets,
            report_sha256=report_sha256,
            require_approval=report.require_approval,
            manual_lanes=[check.id for check in report.checks if check.steps],
            required=[check.id for check in report.checks if check.required],
            environments=report.environments,
            excused={
                record.subject: record.message
                for record in report.limitation_records
                if record.kind == "check"
            },
        )

    @property
    def archives(self) -> list[Asset]:
        return [asset for asset in self.assets if asset.name not in (NOTES, SBOM, LISTING)]

    @property
    def is_prerelease(self) -> bool:
        version = self.project.version or ""
        try:
            return Version(version).is_prerelease or "-" in version.partition("+")[0]
        except InvalidVersion:
            return "-" in version.partition("+")[0]


def checksums(files: Iterable[Asset]) -> bytes:
    return "".join(f"{file.sha256}  {file.name}\n" for file in files).encode()
