"""The local draft: complete, or absent."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from draftgate.drafts.manifest import CHECKSUMS, MANIFEST, Manifest, checksums
from draftgate.errors import Blocked
from draftgate.model import Report, encode
from draftgate.tools.digests import describe_file
from draftgate.tools.files import staged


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
            (partial / name).write_bytes(content.encode())
        assets = [describe_file(path) for path in sorted(partial.iterdir())]
        (partial / MANIFEST).write_bytes(encode(Manifest.of(report, report_sha256, assets)))
        (partial / CHECKSUMS).write_bytes(checksums([*assets, describe_file(partial / MANIFEST)]))
