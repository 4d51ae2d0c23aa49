"""What the gate and the stand-ins share: a folder, through which requests pass as files.

Files cross a network namespace, and work on every system.
"""

import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

POLL_SECONDS = 0.02
CONTEXT = "context.json"


class Context(NamedTuple):
    folder: str
    project: str
    venv: str
    python: str
    version: list[int]
    archives: list[str]
    is_chosen: bool
    """Whether draftgate chose the session, and not the settings."""

    @property
    def stand_ins(self) -> Path:
        return Path(self.folder, "stand-ins")

    @property
    def requests(self) -> Path:
        return Path(self.folder, "requests")

    @property
    def series(self) -> str:
        return f"{self.version[0]}.{self.version[1]}"

    def request(self, verb: str, *arguments: str) -> str:
        """Waits until the gate has done it, and returns why it could not, or an empty string."""
        asked = self.requests / f"{time.time_ns()}-{os.getpid()}.request"
        deliver(asked, {"verb": verb, "arguments": arguments, "cwd": str(Path.cwd())})
        while not (answer := asked.with_suffix(".answer")).exists():
            time.sleep(POLL_SECONDS)
        return str(json.loads(answer.read_bytes()))


def deliver(path: Path, content: Any) -> None:
    """Writes a file that is never seen in part."""
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(content), encoding="ascii")
    partial.replace(path)
