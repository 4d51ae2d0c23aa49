"""Compressed streams, expanded a bounded piece at a time."""

import bz2
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from typing import Protocol

from draftgate.scan.blob import CHUNK_BYTES, Blob
from draftgate.scan.containers.parts import Part, Unreadable

_FEED_BYTES = 1 << 16
_LZMA_MEMORY_BYTES = 160 << 20
_GZIP_EXTRA, _GZIP_NAME, _GZIP_COMMENT = 4, 8, 16


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class Inflater:
    """zlib, behind the interface that the other decompressors share."""

    def __init__(self, window_bits: int) -> None:
        self._zlib = zlib.decompressobj(window_bits)
        self.eof = False
        self.needs_input = True
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        output = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = not self._zlib.unconsumed_tail and len(output) < max_length
        return output


def expand(blob: Blob, decompressor: Decompressor) -> Generator[bytes, None, int]:
    """Yields one stream's content, and returns how many bytes of `blob` it took."""
    position = 0
    while not decompressor.eof:
        feed = blob.read(position, _FEED_BYTES) if decompressor.needs_input else b""
        if decompressor.needs_input and not feed:
            raise Unreadable("it is cut short")
        position += len(feed)
        try:
            yield decompressor.decompress(feed, CHUNK_BYTES)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise Unreadable(f"its compressed data is damaged ({error})") from error
    return position - len(decompressor.unused_data)


def _streams(
    blob: Blob, new: Callable[[], Decompressor], header_of: Callable[[Blob], bytes] | None = None
) -> Iterator[Part]:
    """Streams that follow one another are one content. Whatever follows them is read on its own."""
    signature = blob.read(0, 3)
    headers = []
    end: int | None = None

    def content() -> Iterator[bytes]:
        nonlocal end
        position = 0
        while blob.read(position, 3) == signature:
            if header_of and (header := header_of(blob.slice(position))):
                headers.append(header)
            position += yield from expand(blob.slice(position), new())
        end = position

    yield Part("", content(), blob.size)
    if headers:
        yield Part("", Blob(b"\n".join(headers)), plain=True)
    if end is not None and end < blob.size:
        yield Part("", blob.slice(end))


def _gzip_header(stream: Blob) -> bytes:
    """The extra field, the name and the comment."""
    flags, end = int.from_bytes(stream.read(3, 1)), 10
    if flags & _GZIP_EXTRA:
        end += 2 + int.from_bytes(stream.read(end, 2), "little")
    for flag in (_GZIP_NAME, _GZIP_COMMENT):
        while flags & flag and (piece := stream.read(end, 256)):
            end += piece.find(0) + 1 or len(piece)
            if 0 in piece:
                break
    return stream.read(10, end - 10)


def gzip_parts(blob: Blob) -> Iterator[Part]:
    return _streams(blob, lambda: Inflater(16 + zlib.MAX_WBITS), _gzip_header)


def bzip2_parts(blob: Blob) -> Iterator[Part]:
    return _streams(blob, bz2.BZ2Decompressor)


def xz_parts(blob: Blob) -> Iterator[Part]:
    return _streams(blob, lambda: lzma.LZMADecompressor(memlimit=_LZMA_MEMORY_BYTES))
