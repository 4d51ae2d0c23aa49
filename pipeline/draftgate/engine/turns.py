"""Lets only so many tasks work at once, since twenty packages would start hundreds of programs."""

import contextlib
import heapq
import itertools
import threading
from collections.abc import Iterator


class Turns:
    """A semaphore that serves the lowest rank first, so that one package ends before the next begins."""

    def __init__(self, most: int) -> None:
        self._free = most
        self._lock = threading.Lock()
        self._waiting: list[tuple[int, int, threading.Event]] = []
        self._arrivals = itertools.count()

    @contextlib.contextmanager
    def taken(self, rank: int) -> Iterator[None]:
        self._take(rank)
        try:
            yield
        finally:
            self._give_back()

    @contextlib.contextmanager
    def lent(self, rank: int) -> Iterator[None]:
        """Gives a taken turn away for the block, in which its task only waits for another."""
        self._give_back()
        try:
            yield
        finally:
            self._take(rank)

    def _take(self, rank: int) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            heapq.heappush(self._waiting, (rank, next(self._arrivals), granted := threading.Event()))
        granted.wait()

    def _give_back(self) -> None:
        with self._lock:
            if self._waiting:
                heapq.heappop(self._waiting)[-1].set()
            else:
                self._free += 1
