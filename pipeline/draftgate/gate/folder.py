"""The run folder: private, and never overwritten."""

import datetime
import os
import re
from collections.abc import Iterable
from pathlib import Path

from draftgate.errors import UsageError
from draftgate.filesystem.files import write_whole
from draftgate.model import Report, encode
from draftgate.report import markdown, page, remedies, sarif
from draftgate.report.next_steps import RunState


def runs_folder() -> Path:
    import platformdirs

    return platformdirs.user_state_path("draftgate") / "runs"


class RunFolder:
    def __init__(self, chosen: Path | None, label: str) -> None:
        stamp = datetime.datetime.now().strftime("%Y%m%d-%H%M%S")
        name = re.sub(r"[^A-Za-z0-9._]+", "-", label).strip("-.")[:40] or "project"
        self.path = (chosen or runs_folder() / f"{name}-{stamp}-{os.urandom(2).hex()}").absolute()
        self.artifacts = self.path / "artifacts"
        self._logs: dict[str, str] = {}

    def create(self) -> None:
        if os.path.lexists(self.path):
            raise UsageError(
                f"{self.path} exists, and a run is never overwritten.", "Give --out a new folder."
            )
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.mkdir(mode=0o700)
        except OSError as error:
            raise UsageError(
                f"The run folder {self.path} cannot be made: {error.strerror}.",
                "Give --out a new folder where you may write.",
            ) from error
        self.artifacts.mkdir()
        (self.path / "logs").mkdir()

    def write_log(self, name: str, lines: Iterable[str]) -> None:
        self._logs[name] = "".join(f"{line}\n" for line in lines)
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_bytes(self._logs[name].encode())

    def write_report(self, report: Report) -> bytes:
        """Writes the report in each of its forms, and returns report.json's bytes."""
        stored = encode(report)
        # The draft is written after the report, whose digest it holds.
        shown = page.render(report, self._logs, RunState(self.path, has_draft=report.validated))
        files = {"report.json": stored, "report.html": shown.encode()}
        if report.command == "audit":
            files["summary.md"] = markdown.render(report).encode()
            files["report.sarif"] = sarif.render(report).encode()
        for name, content in files.items():
            write_whole(self.path / name, content)
        if entries := remedies.entries(report.findings):
            write_whole(self.path / remedies.PROPOSALS, "".join(f"{entry}\n\n" for entry in entries).encode())
        return stored
