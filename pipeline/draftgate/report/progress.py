"""Progress: a live table on a terminal, and one plain line for each check elsewhere."""

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from draftgate.model import CheckResult
from draftgate.report.terminal import check_line

_SPINNER = "-\\|/"


class Progress:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._lock = threading.Lock()
        self._checks: Sequence[str] = ()
        self._running: dict[str, float] = {}
        self._finished: dict[str, CheckResult] = {}

    @contextlib.contextmanager
    def showing(self, checks: Sequence[str]) -> Iterator[None]:
        self._checks = checks
        live = Live(console=self._console, get_renderable=self._table, transient=True, refresh_per_second=8)
        with live if self._console.is_interactive else contextlib.nullcontext():
            yield

    def start(self, check: str) -> None:
        with self._lock:
            self._running[check] = time.monotonic()

    def finish(self, result: CheckResult) -> None:
        with self._lock:
            self._finished[result.id] = result
        # No reason here: it could quote a secret that the scan has yet to find.
        if not self._console.is_interactive:
            self._console.print(
                Text(f"{result.id}: {result.status} after {result.seconds:.1f} s"), soft_wrap=True
            )

    def _table(self) -> Table:
        table = Table.grid()
        with self._lock:
            for check in self._checks:
                if check in self._finished:
                    table.add_row(check_line(self._finished[check], with_reason=False))
                elif check in self._running:
                    seconds = time.monotonic() - self._running[check]
                    frame = _SPINNER[int(seconds * 8) % len(_SPINNER)]
                    table.add_row(Text(f"  {frame:<9}{check:<9}{seconds:6.1f} s", "cyan"))
                else:
                    table.add_row(Text(f"           {check}", "dim"))
        return table
