"""A run that has ended, read back from its folder."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from draftgate import text
from draftgate.drafts import migration, verification
from draftgate.drafts.manifest import MANIFEST
from draftgate.drafts.verification import Draft
from draftgate.errors import Refused, UsageError
from draftgate.filesystem.files import read_within
from draftgate.model import REPORT_FORMAT, Report

MAX_BYTES = 512 << 20
_REMEDY = "Name a run folder, or its report.json."


class StoredRun(NamedTuple):
    folder: Path
    report: Report
    stored_report: bytes

    @classmethod
    def open(cls, path: Path) -> "StoredRun":
        """Reads the run from its folder, its draft folder, or its report.json."""
        file = _report_in(path) if path.is_dir() else path
        try:
            stored = text.read_bytes(file, MAX_BYTES)
            report = msgspec.json.decode(stored, type=Report)
        except (OSError, msgspec.MsgspecError, ValueError, RecursionError) as error:
            why = getattr(error, "strerror", None) or error
            raise UsageError(f"{path} is no draftgate report: {why}.", _REMEDY) from error
        if report.format > REPORT_FORMAT:
            raise UsageError(
                f"{file} has format {report.format}, which this draftgate does not know.",
                "Upgrade draftgate.",
            )
        return cls(file.parent, migration.with_limitation_records(report), stored)

    @property
    def report_sha256(self) -> str:
        return hashlib.sha256(self.stored_report).hexdigest()

    def draft(self, *, ignore_approval: bool = False) -> Draft:
        """Returns the draft, once it is verified and found to be this report's."""
        if not self.report.validated:
            raise Refused(
                f"The run is {self.report.verdict}, so it has no draft, and no review can give it one.",
                "Mend what it reports, and run the gate again.",
            )
        if self.report.command not in ("check", "merge", "snapshot"):
            raise Refused(f"A run of `{self.report.command}` has no draft.", "Run `draftgate check`.")
        draft = verification.verify(self.folder / "draft", ignore_approval=ignore_approval)
        verification.against_report(draft, self.report, self.report_sha256)
        return draft

    def logs(self) -> dict[str, str]:
        """Returns the logs that came along. A report can name only files of its own `logs` folder."""
        paths = {
            path.relative_to(self.folder).as_posix(): path
            for path in self.folder.glob("logs/**/*.log")
            if path.is_file()
        }
        return {name: (read_within(path) or b"").decode("utf-8", "replace") for name, path in paths.items()}


def verified_draft(folder: Path) -> Draft:
    """Returns the draft of a run's folder, a draft folder, or a folder of downloaded assets."""
    if not folder.is_dir():
        raise UsageError(
            f"{folder} is not a folder.", "Name a run's `draft` folder, or the downloaded assets."
        )
    is_run = (folder / "report.json").is_file() and not (folder / MANIFEST).exists()
    return StoredRun.open(folder).draft() if is_run else verification.verify(folder)


def _report_in(folder: Path) -> Path:
    own, real = folder / "report.json", folder.resolve()
    return real.parent / "report.json" if real.name == "draft" and not own.exists() else own
