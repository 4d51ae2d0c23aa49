"""Progress: a live table on a terminal, and elsewhere a plain line for each check, if that is asked for."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from draftgate.model import CheckResult
from draftgate.report.check_table import ID_WIDTH, check_line
from draftgate.report.screen import Screen, StyledLine, line

_SECONDS_BETWEEN_LINES = 5.0
_SPINNER = "-\\|/"


class Progress:
    def __init__(self, screen: Screen, *, verbose: bool = False) -> None:
        self._screen = screen
        self._verbose = verbose
        self._lock = threading.Lock()
        self._running: dict[str, float] = {}
        self._finished: dict[str, CheckResult] = {}

    @contextlib.contextmanager
    def showing(self, checks: Sequence[str]) -> Iterator[None]:
        if not self._screen.is_terminal:
            yield
            return
        from rich.console import Group
        from rich.live import Live

        def table() -> Group:
            return Group(*(self._row(check).styled() for check in checks))

        with Live(console=self._screen.console, get_renderable=table, transient=True, refresh_per_second=8):
            yield

    def start(self, check: str) -> None:
        self._running[check] = time.monotonic()

    def finish(self, result: CheckResult) -> None:
        self._finished[result.id] = result
        # A failure is told at once, since whoever reads a log need not wait for the rest.
        if not self._screen.is_terminal and (self._verbose or result.status == "FAIL"):
            # No reason here: it could quote a secret that the scan has yet to find.
            with self._lock:
                self._screen.show(line(f"{result.id}: {result.status} after {result.seconds:.1f} s"))

    def _row(self, check: str) -> StyledLine:
        if check in self._finished:
            return check_line(self._finished[check], with_reason=False)
        if check not in self._running:
            return line((f"{'':<11}{check}", "dim"))
        seconds = time.monotonic() - self._running[check]
        return line(
            (f"  {_SPINNER[int(seconds * 8) % len(_SPINNER)]:<9}{check:<{ID_WIDTH}}{seconds:6.1f} s", "cyan")
        )


@contextlib.contextmanager
def transfer(screen: Screen, title: str) -> Iterator[Callable[[int, int | None], None]]:
    """Shows a download, and yields a function that takes the bytes so far and their total, if known."""
    if screen.is_terminal:
        from rich.progress import BarColumn, DownloadColumn, TimeRemainingColumn
        from rich.progress import Progress as Bar

        with Bar(title, BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=screen.console) as bar:
            task = bar.add_task(title, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    shown = -_SECONDS_BETWEEN_LINES

    def show(done: int, total: int | None) -> None:
        nonlocal shown
        if time.monotonic() - shown >= _SECONDS_BETWEEN_LINES or done == total:
            shown = time.monotonic()
            screen.show(line(f"{title}: {done / 1e6:.1f}{f' of {total / 1e6:.1f}' if total else ''} MB"))

    yield show
