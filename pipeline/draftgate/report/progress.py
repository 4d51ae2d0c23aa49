"""Progress: a live table on a terminal, and elsewhere a plain line for each check, if that is asked for."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from draftgate import places, text
from draftgate.model import CheckResult
from draftgate.report.check_table import ID_WIDTH, check_line
from draftgate.report.grouping import grouped
from draftgate.report.screen import STYLES, Screen, StyledLine, line

_SECONDS_BETWEEN_LINES = 5.0
_SPINNER = "-\\|/"
# Their messages quote names and fields, and never a program's output, which could hold an unknown secret.
_TOLD_AT_ONCE = ("metadata", "files")
_MOST_AT_ONCE = 3


class Progress:
    def __init__(self, screen: Screen, *, verbose: bool = False) -> None:
        self._screen = screen
        self._verbose = verbose
        self._lock = threading.Lock()
        self._running: dict[str, float] = {}
        self._finished: dict[str, CheckResult] = {}

    @contextlib.contextmanager
    def showing(self, checks: Sequence[str]) -> Iterator[None]:
        if not self._screen.is_watched:
            yield
            return
        from rich.console import Group
        from rich.live import Live

        by_unit = grouped(checks, places.unit_of)
        whole = by_unit.pop("", [])

        def table() -> Group:
            rows = [*map(self._row, whole), *(self._package_row(*pair) for pair in by_unit.items())]
            return Group(*(row.styled() for row in rows))

        with Live(console=self._screen.console, get_renderable=table, transient=True, refresh_per_second=8):
            yield

    def start(self, check: str) -> None:
        self._running[check] = time.monotonic()

    def finish(self, result: CheckResult) -> None:
        self._finished[result.id] = result
        # A failure is told at once, since whoever reads a log need not wait for the rest.
        if not self._screen.is_watched and (self._verbose or result.status == "FAIL"):
            # No reason here: it could quote a secret that the scan has yet to find.
            with self._lock:
                self._screen.show(
                    line(f"{text.one_line(result.id)}: {result.status} after {result.seconds:.1f} s")
                )
        if result.status == "FAIL" and result.kind in _TOLD_AT_ONCE:
            with self._lock:
                self._screen.show(*_first_errors(result))

    def _package_row(self, unit: str, checks: Sequence[str]) -> StyledLine:
        ended = [self._finished[check].status for check in checks if check in self._finished]
        busy = (
            places.kind_of(check)
            for check in checks
            if check in self._running and check not in self._finished
        )
        state = "FAIL" if "FAIL" in ended else f"{len(ended)}/{len(checks)}"
        row = line(
            (f"  {state:<9}", STYLES.get(state, "cyan")), text.one_line(unit), (f"  {', '.join(busy)}", "dim")
        )
        return row.cut(self._screen.columns)

    def _row(self, check: str) -> StyledLine:
        if check in self._finished:
            return check_line(self._finished[check], with_reason=False)
        if check not in self._running:
            return line((f"{'':<11}{check}", "dim"))
        seconds = time.monotonic() - self._running[check]
        return line(
            (f"  {_SPINNER[int(seconds * 8) % len(_SPINNER)]:<9}{check:<{ID_WIDTH}}{seconds:6.1f} s", "cyan")
        )


def _first_errors(result: CheckResult) -> Iterator[StyledLine]:
    errors = [found for found in result.findings if found.level == "error" and not found.excepted]
    for found in errors[:_MOST_AT_ONCE]:
        yield line((f"Found {found.code}", "red"), text.one_line(f" at {found.place}: {found.message}"))
    if errors[_MOST_AT_ONCE:]:
        yield line(
            text.one_line(f"{result.id} has {len(errors) - _MOST_AT_ONCE:,} more. All follow at the end.")
        )


@contextlib.contextmanager
def transfer(screen: Screen, title: str) -> Iterator[Callable[[int, int | None], None]]:
    """Shows a download, and yields a function that takes the bytes so far and their total, if known."""
    if screen.is_watched:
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
