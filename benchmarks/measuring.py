"""Times whole processes in turns, on the same cores, and watches their memory."""

import contextlib
import os
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

# Findings are results, not failures: 1 and 3 are draftgate's codes for them, and 200 is kingfisher's.
FINISHED = (0, 1, 3, 200)

Command = Callable[[], Sequence[str | Path]]
"""Called before each run, so that it can name a new output folder."""


def run(command: Command, cwd: Path, watch: Callable[[int], None] | None = None) -> float:
    arguments = command()
    started = time.perf_counter()
    with subprocess.Popen(arguments, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        if watch:
            threading.Thread(target=watch, args=(process.pid,), daemon=True).start()
        errors = process.communicate()[1]
    if process.returncode not in FINISHED or b"Traceback" in errors:
        raise SystemExit(
            f"{arguments[0]} exited with status {process.returncode}:\n{errors.decode()[-2000:]}"
        )
    return time.perf_counter() - started


def processor_time(command: Command, cwd: Path) -> float:
    """Runs the command, and returns the processor time of it and its children."""
    before = spent_by_children()
    run(command, cwd)
    return spent_by_children() - before


def spent_by_children() -> float:
    """The processor time of children that have ended. Unlike the clock, it leaves waits out."""
    return os.times().children_user + os.times().children_system


def in_turns(
    commands: Mapping[str, Command],
    cwd: Path,
    rounds: int,
    *,
    warm_up: bool = True,
    measure: Callable[[Command, Path], float] = run,
) -> dict[str, float]:
    """Each command's median time, by the clock unless `measure` says otherwise. One round fills caches."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + warm_up):
        for name, command in commands.items():
            times[name].append(measure(command, cwd))
    return {name: statistics.median(measured[warm_up:]) for name, measured in times.items()}


def sample(command: Command, cwd: Path, note: Callable[[list[psutil.Process]], None], pause: float) -> None:
    """Runs the command, and gives `note` its processes after each pause. The command's own comes first."""

    def watch(pid: int) -> None:
        while psutil.pid_exists(pid):
            with contextlib.suppress(psutil.Error):
                root = psutil.Process(pid)
                note([root, *root.children(recursive=True)])
            time.sleep(pause)

    run(command, cwd, watch)


def time_by_process(command: Command, cwd: Path, kind_of: Callable[[list[str]], str]) -> Counter[str]:
    """The processor time of each kind of process. It is sampled, so a process's last moment is left out."""
    last: dict[int, tuple[str, float]] = {}

    def note(tree: list[psutil.Process]) -> None:
        for each in tree:
            # One that has ended has no words.
            if words := each.cmdline():
                last[each.pid] = kind_of(words), sum(each.cpu_times()[:2])

    sample(command, cwd, note, 0.02)
    spent: Counter[str] = Counter()
    for kind, seconds in [*last.values()]:
        spent[kind] += seconds
    return spent


def peak_megabytes(command: Command, cwd: Path, *, own_only: bool = False) -> float:
    """The most resident memory of its processes together. In a run of its own, as watching costs time.

    `own_only` leaves out the project's back end and tests, and the other tools that any gate would start.
    """

    def counts(process: psutil.Process, root: psutil.Process) -> bool:
        words = process.cmdline()
        # Until a child has started its program, it shows its parent's words and its parent's memory.
        if process != root and words == root.cmdline():
            return False
        return (
            not own_only
            or process.name() == "git"
            or any(Path(word).name.split(".")[0] == "draftgate" for word in words[:4])
        )

    peak = 0

    def note(tree: list[psutil.Process]) -> None:
        nonlocal peak
        peak = max(peak, sum(each.memory_info().rss for each in tree if counts(each, tree[0])))

    sample(command, cwd, note, 0.05)
    return peak / 1e6
