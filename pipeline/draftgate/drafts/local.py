"""The local draft: complete, or absent."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from draftgate.drafts.manifest import CHECKSUMS, MANIFEST, Manifest, checksums
from draftgate.errors import Blocked
from draftgate.filesystem.digests import describe_file
from draftgate.filesystem.files import staged
from draftgate.model import Report, encode
from draftgate.scan.redaction import mask_document, masked


def write(
    folder: Path, report: Report, report_sha256: str, archives: Sequence[Path], documents: Mapping[str, str]
) -> None:
    with staged(folder) as partial:
        partial.mkdir()
        for archive in archives:
            # The copy is what a person publishes, so the copy is what is compared.
            if describe_file(Path(shutil.copyfile(archive, partial / archive.name))) not in report.artifacts:
                raise Blocked(f"{archive.name} changed while the draft was written.", "Run the gate again.")
        for name, content in documents.items():
            (partial / name).write_bytes(_without_secrets(name, content).encode())
        # Of several packages, the archives stand in the order of publishing.
        ranks = {name: rank for rank, package in enumerate(report.packages) for name in package.archives}
        paths = sorted(partial.iterdir(), key=lambda path: (ranks.get(path.name, len(report.packages)), path))
        assets = [describe_file(path) for path in paths]
        (partial / MANIFEST).write_bytes(encode(Manifest.of(report, report_sha256, assets)))
        (partial / CHECKSUMS).write_bytes(checksums([*assets, describe_file(partial / MANIFEST)]))


def _without_secrets(name: str, content: str) -> str:
    """Returns the document masked. An exception accepts a secret where it is, and not a copy of it here."""
    if not name.endswith(".json"):
        return mask_document(content)
    document = json.loads(content)
    public = masked(document, mask_document)
    return content if public == document else json.dumps(public, indent=2) + "\n"
