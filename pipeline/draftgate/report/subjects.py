"""What a review's question is about, as digests by which a later review knows it again."""

import collections
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence

from draftgate.model import Finding, Report

Fact = frozenset[str]
"""One thing that a reviewer sees: its digest as it stands, and with the release's own versions taken out."""

# A line of a traceback, an object's address and a duration differ from run to run.
_OF_ONE_RUN = re.compile(r"\bline \d+|\b0x[0-9a-f]{6,}|\b\d+(?:\.\d+)? ?m?s\b")


class Facts:
    def __init__(self, report: Report) -> None:
        previous = report.comparison.previous if report.comparison else None
        own = {report.project.version, previous, *(package.version for package in report.packages)}
        longest_first = sorted(filter(None, own), key=len, reverse=True)
        spelt = "|".join(map(re.escape, longest_first)) or "(?!)"
        self._own_version = re.compile(rf"(?<![\d.])(?:{spelt})(?!\.?\d)")

    def of(self, words: Iterable[str], exactly: Sequence[object] = ()) -> Fact:
        """Returns the fact. A version of the release may differ in `words`, and nothing in `exactly`."""
        plain = list(words)
        versionless = [self._own_version.sub("\0", word) for word in plain]
        return frozenset(_digest([each, exactly]) for each in (plain, versionless))

    def of_findings(self, findings: Iterable[Finding]) -> Iterator[Fact]:
        """Yields a fact for each. One that has only moved within its file stays the same."""
        seen: collections.Counter[object] = collections.Counter()
        for found in findings:
            words = (found.where, found.message, _OF_ONE_RUN.sub("", found.detail))
            about = (found.code, found.unit, found.exception, found.fingerprint)
            advisory = (found.package, found.version, found.ids, found.severity, found.fixed_in)
            seen[words, about, advisory] += 1
            yield self.of(words, [about, advisory, seen[words, about, advisory]])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]
