"""The local draft: complete, or absent."""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from draftgate.errors import Blocked
from draftgate.model import Asset, ProjectRecord, Report, Status, Verdict
from draftgate.tools.digests import describe_file

MANIFEST = "release.json"
CHECKSUMS = "SHA256SUMS"
NOTES = "notes.md"
SBOM = "sbom.cdx.json"
MANIFEST_FORMAT = 1


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """release.json. It is public, so it holds no finding and no path."""

    format: int
    project: ProjectRecord
    commit: str | None
    tag: str | None
    verdict: Verdict
    limitations: list[str]
    statuses: dict[str, Status]
    assets: list[Asset]
    report_sha256: str


def write(
    folder: Path, report: Report, stored_report: bytes, archives: Sequence[Path], documents: Mapping[str, str]
) -> None:
    partial = folder.with_name(f".{folder.name}.partial")
    partial.mkdir()
    try:
        for archive in archives:
            # The copy is what a person publishes, so the copy is what is compared.
            if describe_file(Path(shutil.copyfile(archive, partial / archive.name))) not in report.artifacts:
                raise Blocked(f"{archive.name} changed while the draft was written.", "Run the gate again.")
        for name, content in documents.items():
            (partial / name).write_bytes(content.encode())
        manifest = Manifest(
            format=MANIFEST_FORMAT,
            project=report.project,
            commit=report.source.commit,
            tag=report.source.tag,
            verdict=report.verdict,
            limitations=report.limitations,
            statuses={check.id: check.status for check in report.checks},
            assets=[describe_file(path) for path in sorted(partial.iterdir())],
            report_sha256=hashlib.sha256(stored_report).hexdigest(),
        )
        (partial / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        listed = [*manifest.assets, describe_file(partial / MANIFEST)]
        (partial / CHECKSUMS).write_bytes(
            "".join(f"{asset.sha256}  {asset.name}\n" for asset in listed).encode()
        )
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
