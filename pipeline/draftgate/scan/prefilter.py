"""Finds, in one pass, the few places where a rule could match."""

import contextlib
import hashlib
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from draftgate.tools import cache

Places = dict[int, list[int]]
"""For each trigger that matched, by its index: where its matches end, in order."""


class Prefilter(Protocol):
    def places(self, data: bytes) -> Places: ...


class StandardPrefilter:
    def __init__(self, triggers: Sequence[str]) -> None:
        self._patterns = [re.compile(trigger.encode()) for trigger in triggers]

    def places(self, data: bytes) -> Places:
        found = ([match.end() for match in pattern.finditer(data)] for pattern in self._patterns)
        return {index: ends for index, ends in enumerate(found) if ends}


class HyperscanPrefilter:
    """Not for two threads at once."""

    def __init__(self, triggers: Sequence[str]) -> None:
        import hyperscan

        key = hashlib.sha256(repr((triggers, getattr(hyperscan, "__version__", ""))).encode())
        cached = cache.folder() / f"prefilter-{key.hexdigest()[:32]}"
        with contextlib.suppress(OSError, hyperscan.error):
            stored = cached.read_bytes()
            if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                self._database = hyperscan.loadb(stored[32:], hyperscan.HS_MODE_BLOCK)
                self._database.scratch = hyperscan.Scratch(self._database)
                return
        self._database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
        self._database.compile([trigger.encode() for trigger in triggers], ids=list(range(len(triggers))))
        compiled = hyperscan.dumpb(self._database)
        _store(cached, hashlib.sha256(compiled).digest() + compiled)

    def places(self, data: bytes) -> Places:
        found: Places = {}

        def note(index: int, _start: int, end: int, _flags: int, _context: object) -> None:
            found.setdefault(index, []).append(end)

        self._database.scan(data, note)
        return found


def _store(path: Path, content: bytes) -> None:
    # A cache that cannot be written only costs time.
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(content)
        os.replace(partial.name, path)  # noqa: PTH105


def fastest(triggers: Sequence[str]) -> Prefilter:
    try:
        return HyperscanPrefilter(triggers)
    except ImportError:
        return StandardPrefilter(triggers)
