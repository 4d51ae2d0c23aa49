"""Child processes. Each has a deadline, and everything that it started ends with it."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import psutil

from draftgate.errors import Blocked, Interrupted

KEPT_OUTPUT_BYTES = 2 << 20
MAX_OUTPUT_BYTES = 1 << 30
_POLL_SECONDS = 0.25
_DYING_SECONDS = 2
_WINDOWS_PROGRAMS = (".com", ".exe", ".bat", ".cmd")
_MARKER = "DRAFTGATE_PROCESS_TREE"

if sys.platform == "win32":
    # Without this, Ctrl-C would reach the child too, and an interrupted test run would count as failed.
    _START_OPTIONS: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    _LOW_PRIORITY = subprocess.BELOW_NORMAL_PRIORITY_CLASS
else:
    _START_OPTIONS: dict[str, Any] = {"umask": 0o022}
    _LOW_PRIORITY = os.nice(0) + 10

_stopping = threading.Event()


class Completed(NamedTuple):
    exit_code: int | None
    """None if the process was ended, for the reason in `ended_because`."""
    output: str
    seconds: float
    ended_because: str = ""
    left_behind: tuple[str, ...] = ()
    """The names of the processes that outlived it."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def tail(self, lines: int = 12) -> str:
        return "\n".join([line for line in self.output.splitlines() if line.strip()][-lines:])

    def describe(self) -> str:
        if self.exit_code is None:
            return f"was ended because {self.ended_because}"
        if self.exit_code < 0:
            return f"was killed by signal {-self.exit_code}"
        return f"exited with status {self.exit_code}"


@contextlib.contextmanager
def stopping() -> Iterator[None]:
    """Ends every child that runs during the block, and makes its caller raise `Interrupted`."""
    _stopping.set()
    try:
        yield
    finally:
        _stopping.clear()


def is_stopping() -> bool:
    return _stopping.is_set()


def raise_if_stopping() -> None:
    if is_stopping():
        raise Interrupted


class Watch:
    """Supervises a started process. On exit, the process and its descendants are gone."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        timeout: float,
        *,
        marker: str | None = None,
        older: Collection[int] = (),
        output: IO[bytes] | None = None,
    ) -> None:
        self.ended_because = ""
        self.left_behind: list[str] = []
        self._process = process
        self._timeout = timeout
        self._marker = marker
        self._older = older
        self._output = output
        self._descendants: set[psutil.Process] = set()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)

    def __enter__(self) -> "Watch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        self._end_tree()
        self._process.wait()
        raise_if_stopping()

    def _supervise(self) -> None:
        deadline = time.monotonic() + self._timeout
        while not self._done.wait(_POLL_SECONDS):
            self._remember_descendants()
            if _stopping.is_set():
                self.ended_because = "the run was interrupted"
            elif time.monotonic() > deadline:
                self.ended_because = f"it passed its deadline of {self._timeout:g} seconds"
            elif self._output and os.fstat(self._output.fileno()).st_size > MAX_OUTPUT_BYTES:
                self.ended_because = f"it printed more than {MAX_OUTPUT_BYTES >> 20} MiB"
            if self.ended_because:
                self._end_tree()
                return

    def _remember_descendants(self) -> None:
        # Once a parent exits, its children can no longer be found through it.
        if self._process.returncode is None:
            with contextlib.suppress(psutil.Error):
                self._descendants.update(psutil.Process(self._process.pid).children(recursive=True))

    def _end_tree(self) -> None:
        self._remember_descendants()
        descendants = self._descendants | self._marked()
        for descendant in descendants:
            with contextlib.suppress(psutil.Error):
                if descendant.pid != self._process.pid and descendant.status() != psutil.STATUS_ZOMBIE:
                    self.left_behind.append(descendant.name())
                descendant.kill()
        if sys.platform == "win32":
            # They end a moment later, and until then their files cannot be removed.
            with contextlib.suppress(psutil.Error):
                psutil.wait_procs(descendants, _DYING_SECONDS)
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()

    def _marked(self) -> set[psutil.Process]:
        """Descendants that left the process group: they still carry the inherited marker."""
        found = set()
        for pid in set(psutil.pids()).difference(self._older) if self._marker else ():
            # On macOS, `environ` raises SystemError for some processes that it may not read.
            with contextlib.suppress(psutil.Error, OSError, SystemError):
                candidate = psutil.Process(pid)
                if candidate.environ().get(_MARKER) == self._marker:
                    found.add(candidate)
        return found


def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: IO[bytes] | None = None,
    stdout: IO[bytes] | None = None,
    may_detach: bool = True,
    through: Sequence[str] = (),
    yields: bool = False,
) -> Completed:
    """Runs a program without a shell. Its two output streams come back as one, but for `stdout`.

    Without `may_detach` it is trusted to keep its children in its process group, which saves a search.
    One that `yields` leaves the processor to the others. It must never prompt, since it keeps the terminal.
    """
    raise_if_stopping()
    marker = os.urandom(16).hex() if may_detach else None
    # These cannot carry the marker, and reading every process's variables is slow.
    older = psutil.pids() if marker else []
    started = time.monotonic()
    # A file, not a pipe: a child that outlives its parent cannot keep us waiting for the end.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                [*through, locate(argv[0], cwd, env), *argv[1:]],
                cwd=cwd,
                env={**env, _MARKER: marker} if marker else env,
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout or output,
                stderr=output,
                # It gets its own process group, and no terminal to prompt on. Windows ignores this.
                start_new_session=not yields,
                # Linux shares the processor out among sessions, and heeds a priority only within one.
                process_group=0 if yields and sys.platform != "win32" else None,
                **_START_OPTIONS,
            )
        except OSError as error:
            raise not_started(argv[0], str(error.strerror)) from error
        if yields:
            with contextlib.suppress(psutil.Error):
                psutil.Process(process.pid).nice(_LOW_PRIORITY)
        with Watch(process, timeout, marker=marker, older=older, output=output) as watch:
            process.wait()
        exit_code = None if watch.ended_because else process.returncode
        left = () if watch.ended_because else tuple(watch.left_behind)
        return Completed(exit_code, read_ends(output), time.monotonic() - started, watch.ended_because, left)


def run_attended(argv: Sequence[str], stdin: bytes) -> bytes | None:
    """Runs a program that may have to ask the user, and returns its output, or None if it failed.

    It keeps the terminal, the standard error and all variables, and has no deadline.
    """
    program = locate(argv[0], Path(), os.environ)
    done = subprocess.run([program, *argv[1:]], input=stdin, stdout=subprocess.PIPE, check=False)
    return None if done.returncode else done.stdout


def not_started(program: str, why: str) -> Blocked:
    return Blocked(
        f"`{program}` could not be started: {why}.",
        "Make it executable and commit that, or name its interpreter in the command.",
    )


def find(program: str, cwd: Path, env: Mapping[str, str]) -> Path | None:
    """Returns a program's path. On Windows, `shutil.which` would look in the user's working tree first."""
    names = file_names(program, sys.platform)
    if Path(program).name != program:
        return next((cwd / name for name in names if (cwd / name).is_file()), None)
    paths = (cwd / folder / name for folder in os.get_exec_path(env) for name in names)
    return next((path for path in filter(os.path.isfile, paths) if os.access(path, os.X_OK)), None)


class ProgramMissing(Blocked):
    """The caller may know a setting that would supply it."""


def locate(program: str, cwd: Path, env: Mapping[str, str]) -> str:
    if (found := find(program, cwd, env)) is None:
        raise ProgramMissing(
            f"The program `{program}` was not found.",
            "A program that no package gives must be installed on this machine. Commands run without a "
            "shell, in a clone that has only committed files.",
        )
    return str(found)


def file_names(program: str, platform: str) -> list[str]:
    """Returns what a program's file may be called. On Windows, npm's `tsc` beside `tsc.cmd` cannot run."""
    if platform != "win32" or program.lower().endswith(_WINDOWS_PROGRAMS):
        return [program]
    return [program + suffix for suffix in _WINDOWS_PROGRAMS]


def read_ends(output: IO[bytes]) -> str:
    size = output.seek(0, os.SEEK_END)
    output.seek(0)
    if size <= KEPT_OUTPUT_BYTES:
        data = output.read()
    else:
        # Whole lines only: half a secret would get past the redactor.
        half = KEPT_OUTPUT_BYTES // 2
        head = output.read(half).rpartition(b"\n")[0]
        output.seek(size - half)
        tail = output.read(half).partition(b"\n")[2]
        data = b"%s\n[%d bytes left out]\n%s" % (head, size - len(head) - len(tail), tail)
    return data.decode("utf-8", "replace").replace("\r\n", "\n")
