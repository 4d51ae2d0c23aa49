"""The run folder: private, and never overwritten."""

import datetime
import os
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from draftgate.errors import UsageError
from draftgate.model import Report
from draftgate.report import markdown, page, sarif, terminal


def runs_folder() -> Path:
    import platformdirs

    return platformdirs.user_state_path("draftgate") / "runs"


def read_report(path: Path) -> Report:
    """From a run folder, or from its report.json."""
    try:
        return msgspec.json.decode(
            (path / "report.json" if path.is_dir() else path).read_bytes(), type=Report
        )
    except (OSError, msgspec.MsgspecError) as error:
        why = getattr(error, "strerror", None) or error
        raise UsageError(
            f"{path} is no draftgate report: {why}.", "Name a run folder, or its report.json."
        ) from error


class RunFolder:
    def __init__(self, chosen: Path | None, label: str) -> None:
        stamp = datetime.datetime.now().strftime("%Y%m%d-%H%M%S")
        name = re.sub(r"[^A-Za-z0-9._]+", "-", label).strip("-.")[:40] or "project"
        self.path = (chosen or runs_folder() / f"{name}-{stamp}-{os.urandom(2).hex()}").absolute()
        self.artifacts = self.path / "artifacts"
        self.draft = self.path / "draft"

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

    def write_lines(self, name: str, lines: Iterable[str]) -> None:
        (self.path / name).write_bytes("".join(f"{line}\n" for line in lines).encode())

    def write_report(self, report: Report) -> bytes:
        """Returns report.json's bytes."""
        stored = msgspec.json.format(msgspec.json.encode(report)) + b"\n"
        files = {"report.json": stored, "report.html": page.render(report).encode()}
        if report.command == "audit":
            files |= {
                "summary.md": markdown.render(report).encode(),
                "report.sarif": sarif.render(report).encode(),
            }
        for name, content in files.items():
            partial = self.path / f".{name}.partial"
            partial.write_bytes(content)
            partial.replace(self.path / name)
        if entries := terminal.proposed_exceptions(report):
            self.write_lines(terminal.PROPOSALS, (f"{entry}\n" for entry in entries))
        return stored
