"""Reads one file through all of its containers, within the limits."""

from collections.abc import Iterator
from typing import NamedTuple

from draftgate.policy.settings import ScanSettings
from draftgate.scan import containers
from draftgate.scan.blob import Blob, Spool
from draftgate.scan.containers.parts import Part, Unreadable
from draftgate.scan.detector import Detector, Secret
from draftgate.tools import process

ALWAYS_ALLOWED_BYTES = 256 << 20
"""Up to here the ratio does not matter: small fixtures of zeros are common."""

Steps = tuple[str, ...]
"""The names of the members that lead to a place. Empty for the file itself."""


class Reading(NamedTuple):
    secrets: list[tuple[Steps, Secret]]
    gaps: list[tuple[Steps, str]]
    members: int


class _TooManyMembers(Exception):
    pass


class _Budget:
    """How many more bytes one part may expand to, with all that is inside it."""

    def __init__(self, left: int, setting: str, parent: "_Budget | None") -> None:
        self.left = left
        self.setting = setting
        self._parent = parent

    def spend(self, size: int) -> None:
        if size > self.left:
            raise Unreadable(f"it expands past the limit `scan.{self.setting}`")
        self.left -= size
        if self._parent:
            self._parent.spend(size)


def read(blob: Blob, detector: Detector, limits: ScanSettings) -> Reading:
    walk = _Walk(detector, limits)
    whole = _Budget(limits.max_expanded_mb << 20, "max_expanded_mb", None)
    try:
        walk.part((), Part("", blob), 0, whole)
    except _TooManyMembers:
        walk.gaps.append(((), f"it has more than {limits.max_members:,} members (`scan.max_members`)"))
    return Reading(_distinct(walk.secrets), list(dict.fromkeys(walk.gaps)), walk.members)


class _Walk:
    def __init__(self, detector: Detector, limits: ScanSettings) -> None:
        self._detector = detector
        self._limits = limits
        self.secrets: list[tuple[Steps, Secret]] = []
        self.gaps: list[tuple[Steps, str]] = []
        self.members = 0

    def part(self, steps: Steps, part: Part, depth: int, parent: _Budget) -> None:
        process.raise_if_stopping()
        if part.name:
            steps = (*steps, part.name)
            self.members += 1
            if self.members > self._limits.max_members:
                raise _TooManyMembers
        budget = self._budget(part, parent)
        if isinstance(part.content, Blob):
            self._content(steps, part.content, part.plain, depth, budget)
            return
        with Spool() as spool:
            self._expand(steps, part.content, spool, budget)
            # What came before a fault is still read.
            self._content(steps, spool.blob(), part.plain, depth, budget)

    def _budget(self, part: Part, parent: _Budget) -> _Budget:
        packed = part.content.size if isinstance(part.content, Blob) else part.packed
        by_ratio = max(packed * self._limits.max_ratio, ALWAYS_ALLOWED_BYTES)
        # A member gets half of what is left, so that one bomb cannot starve the members after it.
        share = parent.left // 2 if part.name else parent.left
        return _Budget(min(by_ratio, share), "max_ratio" if by_ratio < share else parent.setting, parent)

    def _expand(self, steps: Steps, chunks: Iterator[bytes], spool: Spool, budget: _Budget) -> None:
        try:
            for chunk in chunks:
                process.raise_if_stopping()
                budget.spend(len(chunk))
                spool.write(chunk)
        except Unreadable as why:
            self.gaps.append((steps, str(why)))

    def _content(self, steps: Steps, blob: Blob, plain: bool, depth: int, budget: _Budget) -> None:
        opener = None if plain else containers.opener_for(blob)
        if opener:
            try:
                if depth >= self._limits.max_depth:
                    raise Unreadable(f"it lies more than {depth} containers deep (`scan.max_depth`)")
                for part in opener(blob):
                    self.part(steps, part, depth + 1, budget)
            except Unreadable as why:
                self.gaps.append((steps, str(why)))
            else:
                return
        self.secrets += [(steps, secret) for secret in self._detector.secrets(blob)]


def _distinct(secrets: list[tuple[Steps, Secret]]) -> list[tuple[Steps, Secret]]:
    """Each secret once in each place, where it first stands."""
    first: dict[tuple[Steps, str], tuple[Steps, Secret]] = {}
    for steps, secret in secrets:
        first.setdefault((steps, secret.fingerprint or secret.value), (steps, secret))
    return list(first.values())
