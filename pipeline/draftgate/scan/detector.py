"""Applies the rules to bytes."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from draftgate.scan import prefilter
from draftgate.scan.blob import CHUNK_BYTES, Blob
from draftgate.scan.rules import RULES
from draftgate.scan.rules.rule import Match, Rule

_OVERLAP = 2 * max(rule.reach for rule in RULES)


class Secret(NamedTuple):
    kind: str
    revoke: str
    fingerprint: str | None
    """None for a guess, because a weak password's hash gives it away."""
    line: int
    value: str
    """For the redactor alone."""


class Detector:
    def __init__(
        self,
        *,
        guesses: bool,
        make_prefilter: Callable[[Sequence[str]], prefilter.Prefilter] = prefilter.fastest,
    ) -> None:
        self._guesses = guesses
        self._prefilter = make_prefilter([rule.trigger for rule in RULES])

    def secrets(self, blob: Blob) -> Iterator[Secret]:
        """Chunks overlap, and a match belongs to the chunk in which it starts."""
        line = 1
        for offset in range(0, blob.size, CHUNK_BYTES):
            lead = min(offset, _OVERLAP)
            data = blob.read(offset - lead, lead + CHUNK_BYTES + _OVERLAP)
            counted = lead
            for rule, match in self.matches(data):
                if lead <= match.start < lead + CHUNK_BYTES:
                    line += data.count(b"\n", counted, match.start)
                    counted = match.start
                    value = data[match.start : match.end]
                    digest = hashlib.sha256(match.identity or value).hexdigest()
                    fingerprint = f"sha256:{digest}" if match.certain else None
                    yield Secret(rule.kind, rule.revoke, fingerprint, line, value.decode("utf-8", "replace"))
            if offset + CHUNK_BYTES < blob.size:
                line += data.count(b"\n", counted, lead + CHUNK_BYTES)

    def matches(self, data: bytes) -> list[tuple[Rule, Match]]:
        """In order of position. Of matches that overlap, a certain one wins, then the earlier rule."""
        found = []
        for index, ends in self._prefilter.places(data).items():
            rule = RULES[index]
            if rule.guess and not self._guesses:
                continue
            for start, end in _windows(ends, rule.reach):
                for match in rule.find(data[start:end].decode("latin-1")):
                    if match.certain or self._guesses:
                        found.append(
                            (index, match._replace(start=start + match.start, end=start + match.end))
                        )
        found.sort(key=lambda item: item[1].start)
        kept: list[tuple[int, Match]] = []
        for index, match in found:
            if not kept or match.start >= kept[-1][1].end:
                kept.append((index, match))
            elif (not match.certain, index) < (not kept[-1][1].certain, kept[-1][0]):
                kept[-1] = (index, match)
        return [(RULES[index], match) for index, match in kept]


def _windows(ends: list[int], reach: int) -> Iterator[tuple[int, int]]:
    """Windows that touch are joined, so no byte is searched twice by one rule."""
    start, end = max(ends[0] - reach, 0), ends[0] + reach
    for position in ends:
        if position - reach > end:
            yield start, end
            start = position - reach
        end = position + reach
    yield start, end
