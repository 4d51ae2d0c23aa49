"""Python bytecode of any version: its strings, set apart from the type and length bytes that touch them.

`marshal` is no help: it reads one version only, and is not safe on damaged input.
"""

import re
from collections.abc import Iterator

from draftgate.scan.blob import Blob
from draftgate.scan.containers.parts import Part

_STRING_HEADER = re.compile(rb"[zZ\xfa\xda]([\x01-\xff])|[aAuts\xe1\xc1\xf5\xf4\xf3](..\x00\x00)", re.DOTALL)
_TYPE_CODES = b"0NFTS.iIfgxylstrR([{cu?<>aA)zZ:"


def parts(blob: Blob) -> Iterator[Part]:
    yield Part("", _strings(blob), "plain", blob.size)
    yield Part("", blob, "rough")


def _strings(blob: Blob) -> Iterator[bytes]:
    for data in blob.chunks():
        found, position = [], 0
        while header := _STRING_HEADER.search(data, position):
            end = header.end() + int.from_bytes(header[1] or header[2], "little")
            is_text = header[2] or data[header.end() : end].isascii()
            if is_text and end < len(data) and data[end] & 0x7F in _TYPE_CODES:
                found.append(data[header.end() : end])
                position = end
            else:
                position = header.start() + 1
        yield b"\n".join([*found, b""])
