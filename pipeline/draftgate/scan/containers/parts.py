"""What a container hands to the reader."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from draftgate.scan.blob import Blob


class Unreadable(Exception):
    """Says why, in words that can follow "because"."""


class Part(NamedTuple):
    name: str
    """A member's name. Empty for the container's own bytes, and for a lone compressed stream."""
    content: Blob | Iterator[bytes]
    """An iterator is expanded data: it counts against the limits, and may raise Unreadable."""
    packed: int = 0
    """The size that expanded data has in the container."""
    plain: bool = False
    """To be searched as it is, and not opened again."""


def unreadable(name: str, why: str) -> Part:
    def fail() -> Iterator[bytes]:
        raise Unreadable(why)
        yield

    return Part(name, fail())


def uncovered(blob: Blob, covered: Iterable[tuple[int, int]]) -> Iterator[Blob]:
    """The stretches of `blob` outside every `(start, end)`."""
    position = 0
    for start, end in (*sorted(covered), (blob.size, blob.size)):
        if start > position:
            yield blob.slice(position, start - position)
        position = max(position, end)
