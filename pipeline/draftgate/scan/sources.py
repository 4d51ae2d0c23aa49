"""Scans files on disk, and tells each result by its place."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from draftgate.policy.settings import ScanSettings
from draftgate.scan import reader
from draftgate.scan.blob import Blob
from draftgate.scan.detector import Detector, Secret


class Source(NamedTuple):
    where: str
    path: Path
    rename: Callable[[str], str] = str
    """Gives a member's name as `where` shows it."""


class Results(NamedTuple):
    secrets: list[tuple[str, Secret]]
    gaps: list[tuple[str, str]]
    examined: dict[str, int]


def scan_files(sources: Iterable[Source], limits: ScanSettings) -> Results:
    """Each file's name and content. A link's content is its target's name: it is never followed."""
    detector = Detector(guesses=True)
    results = Results([], [], {"files": 0, "members": 0, "bytes": 0})
    for source in sources:
        name = Blob(os.fsencode(source.where))
        results.secrets.extend((source.where, secret._replace(line=0)) for secret in detector.secrets(name))
        try:
            reading, size = _read(source.path, detector, limits)
        except OSError as error:
            results.gaps.append((source.where, f"reading it failed ({error.strerror})"))
            continue
        results.secrets.extend((_place(source, steps), secret) for steps, secret in reading.secrets)
        results.gaps.extend((_place(source, steps), why) for steps, why in reading.gaps)
        for counter, amount in (("files", 1), ("members", reading.members), ("bytes", size)):
            results.examined[counter] += amount
    return results


def _read(path: Path, detector: Detector, limits: ScanSettings) -> tuple[reader.Reading, int]:
    if path.is_symlink():
        return reader.read(Blob(os.fsencode(path.readlink())), detector, limits), 0
    with path.open("rb") as file:
        blob = Blob(file)
        return reader.read(blob, detector, limits), blob.size


def _place(source: Source, steps: reader.Steps) -> str:
    return "!".join([source.where, *map(source.rename, steps[:1]), *steps[1:]])
