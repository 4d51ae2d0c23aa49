"""release.json and SHA256SUMS: what a draft holds, and which run made it."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from packaging.version import InvalidVersion, Version

from draftgate import places
from draftgate.filesystem.files import read_within
from draftgate.model import Asset, Environment, PackageRecord, ProjectRecord, Report, Status, Verdict

MANIFEST = "release.json"
CHECKSUMS = "SHA256SUMS"
APPROVAL = "approval.json"
SIGNATURE = "approval.json.sig"
WITHDRAWN = "approval.withdrawn.json"
"""Beside the draft, in the run's folder."""
NOTES = "notes.md"
LISTING = "files.json"
SBOM = "sbom.cdx.json"
OWN_NAMES = (MANIFEST, CHECKSUMS, APPROVAL, SIGNATURE, NOTES, LISTING, SBOM, "report.json")
"""No asset may have one of these names. A folder with the last would be taken for a run."""
NOT_FOR_INDEX = ".not-for-index"
"""`download` may add this to the name of an asset that looks like an archive."""
MANIFEST_FORMAT = 2
"""Only a draft with other assets or several packages has format 2. Older readers would upload it wrongly."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """It is public, so it holds no finding, and no path but a package's folder."""

    format: int
    project: ProjectRecord
    commit: str | None
    tag: str | None
    verdict: Verdict
    limitations: list[str]
    statuses: dict[str, Status]
    assets: list[Asset]
    other_assets: list[str] = []
    """The names among `assets` that the `assets` setting brought. They never go to an index."""
    report_sha256: str
    require_approval: bool = False
    manual_lanes: list[str] = []
    required: list[str] = []
    """The checks that were required when the draft was made. The first manifests record none."""
    excused: dict[str, str] = {}
    """The checks that did not have to pass, each with the limitation that says why."""
    environments: list[Environment] = []
    packages: list[PackageRecord] = []
    """If the release has several: those that it publishes, each after those that it requires."""

    @classmethod
    def of(cls, report: Report, report_sha256: str, assets: list[Asset]) -> "Manifest":
        return cls(
            format=MANIFEST_FORMAT if report.other_assets or report.packages else 1,
            project=report.project,
            commit=report.source.commit,
            tag=report.source.tag,
            verdict=report.verdict,
            limitations=report.limitations,
            statuses={check.id: check.status for check in report.checks},
            assets=assets,
            other_assets=report.other_assets,
            report_sha256=report_sha256,
            require_approval=report.require_approval,
            manual_lanes=[check.id for check in report.checks if check.steps],
            required=[check.id for check in report.checks if check.required],
            environments=report.environments,
            packages=[package for package in report.packages if not package.left_out],
            excused={
                record.subject: record.message
                for record in report.limitation_records
                if record.kind == "check"
            },
        )

    @classmethod
    def in_folder(cls, folder: Path) -> "Manifest | None":
        """Returns the folder's manifest, unverified, or None if it has none that can be read."""
        try:
            return msgspec.json.decode(read_within(folder / MANIFEST) or b"", type=cls)
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            return None

    @property
    def artifacts(self) -> list[Asset]:
        """Returns the archives and the other assets, without the draft's own documents."""
        documents = {NOTES, SBOM, LISTING, *(package.sbom for package in self.packages)}
        return [asset for asset in self.assets if asset.name not in documents]

    @property
    def archives(self) -> list[Asset]:
        return [asset for asset in self.artifacts if asset.name not in self.other_assets]

    @property
    def released(self) -> list[PackageRecord]:
        """Returns its packages in the order of publishing, be it only one."""
        name, version, ecosystem = msgspec.structs.astuple(self.project)
        archives = [asset.name for asset in self.archives]
        return self.packages or [PackageRecord("", name, version, ecosystem or "", archives, SBOM)]

    @property
    def for_an_index(self) -> list[PackageRecord]:
        return [package for package in self.released if package.ecosystem in ("python", "npm")]

    @property
    def is_prerelease(self) -> bool:
        return is_prerelease(self.project.version or "")


def is_prerelease(version: str) -> bool:
    try:
        return Version(version).is_prerelease or "-" in version.partition("+")[0]
    except InvalidVersion:
        return "-" in version.partition("+")[0]


def sbom_of(unit: str) -> str:
    """Returns the name of a package's SBOM in the draft."""
    return f"sbom-{places.as_a_name(unit)}.cdx.json" if unit else SBOM


def checksums(files: Iterable[Asset]) -> bytes:
    return "".join(f"{file.sha256}  {file.name}\n" for file in files).encode()
