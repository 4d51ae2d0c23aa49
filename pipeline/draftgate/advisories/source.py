"""What every source of advisories answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from draftgate.advisories.matching import Registry
from draftgate.advisories.records import Record
from draftgate.model import Release


class Answer(NamedTuple):
    affecting: dict[Release, list[Record]]
    """Never a withdrawn record."""
    related: dict[str, list[Record]]
    """By package: its records for any version, where the source has them at hand."""
    unreadable: list[tuple[str, str]]
    """Records that may concern these packages, each with why it cannot be read."""
    description: str
    records: int
    limitations: list[str]


class Source(Protocol):
    def look_up(self, registry: Registry, releases: Sequence[Release]) -> Answer:
        """Raises Blocked rather than answer for less than all of `releases`."""
