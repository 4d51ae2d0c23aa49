"""What one check works with: its own folder, and a way to run programs that keeps a log."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

from draftgate.filesystem import cache, disk
from draftgate.model import CommandRecord
from draftgate.programs import process
from draftgate.programs.siblings import Sibling
from draftgate.programs.workspace import RunWorkspace, inherited

TOOL_TIMEOUT_SECONDS = 900


class Job:
    def __init__(self, name: str, workspace: RunWorkspace) -> None:
        self.name = name.replace(":", "-")
        self.log_name = f"logs/{self.name.replace('/', '-')}.log"
        self.workspace = workspace
        self.commands: list[CommandRecord] = []
        self.log: list[str] = []
        """Not yet redacted: only the run folder writes it."""
        self.find_siblings: Callable[[], Sequence[Sibling]] | None = None
        """It is set where a release has several packages."""

    def attempt(self, number: int, of: int) -> "Job":
        if of == 1:
            return self
        self.note(f"Attempt {number} of {of}")
        return self.part(str(number))

    def part(self, name: str) -> "Job":
        """Returns a job with a folder and a home of its own, and with this one's log."""
        part = Job(f"{self.name}/{name}", self.workspace)
        part.commands, part.log, part.log_name = self.commands, self.log, self.log_name
        part.find_siblings = self.find_siblings
        return part

    def siblings(self) -> Sequence[Sibling]:
        """Waits for the other packages of the release, whose archives this job's installs must take."""
        return self.find_siblings() if self.find_siblings else ()

    def for_an_earlier_release(self) -> "Job":
        """Returns a job whose installs take the siblings from the index, as that release's users did."""
        part = self.part("earlier")
        part.find_siblings = None
        return part

    def folder(self, *parts: str) -> Path:
        return self.workspace.folder(self.name, *parts)

    def environment(self, *, programs: Path | None = None, passed: Iterable[str] = ()) -> dict[str, str]:
        return self.workspace.environment(self.name, programs=programs, passed=passed)

    def note(self, line: str) -> None:
        self.log.append(line)

    def run(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str],
        timeout: float = TOOL_TIMEOUT_SECONDS,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
        may_detach: bool = True,
        through: Sequence[str] = (),
        yields: bool = False,
    ) -> process.Completed:
        words = [str(word) for word in argv]
        self.note(f"$ {_shown(words)}")
        done = process.run(
            words,
            cwd=cwd or self.folder(),
            env=env,
            timeout=timeout,
            stdin=stdin,
            stdout=stdout,
            may_detach=may_detach,
            through=through,
            yields=yields,
        )
        self._ended(words, done, env)
        return done

    def record(self, words: Sequence[str], done: process.Completed, env: Mapping[str, str]) -> None:
        """Logs a program that another one ran for this job."""
        self.note(f"$ {_shown(words)}")
        self._ended(words, done, env)

    def _ended(self, words: Sequence[str], done: process.Completed, env: Mapping[str, str]) -> None:
        self.note(f"{done.output}[{done.describe()} after {done.seconds:.1f} s]\n")
        self.commands.append(CommandRecord(_shown(words), done.exit_code, round(done.seconds, 2)))
        # Whatever the program made of it, its result says nothing about the project.
        written = [Path(env[name]) for name in env if name == "TMPDIR" or "CACHE" in name.upper()]
        folders = filter(Path.is_absolute, (self.workspace.root, *written))
        if full := disk.full(folders, "" if done.ok else done.output):
            raise full

    def run_module(
        self,
        module: str,
        *arguments: str | Path,
        timeout: float = TOOL_TIMEOUT_SECONDS,
        stdin: IO[bytes] | None = None,
        may_detach: bool = False,
        yields: bool = False,
    ) -> process.Completed:
        """Run a module of draftgate or of its dependencies, untouched by the user's settings for it."""
        env = self.environment() | inherited("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
        # With another HOME, Python would lose packages that were installed for the user.
        env["PYTHONPATH"] = os.pathsep.join(libraries())
        # The scan expands large files there, and the disk that the user chose is the one with room.
        env["TMPDIR"] = str(self.folder("expanded"))
        env[cache.VARIABLE] = str(cache.folder())
        # On macOS and Windows, Python would otherwise reach our own relay through the system's proxy.
        env["NO_PROXY"] = "127.0.0.1"
        return self.run(
            [sys.executable, "-P", "-m", module, *arguments],
            env=env,
            timeout=timeout,
            stdin=stdin,
            may_detach=may_detach,
            yields=yields,
        )


def _shown(words: Sequence[str]) -> str:
    return shlex.join([Path(words[0]).name if Path(words[0]).is_absolute() else words[0], *words[1:]])


def libraries() -> list[str]:
    """Returns the folders that hold draftgate and its dependencies."""
    installed = (entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages"))
    return list(dict.fromkeys([*installed, str(Path(__file__).parents[2])]))
