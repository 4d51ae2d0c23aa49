"""Containers, known by their content and never by their name."""

import re
from collections.abc import Callable, Iterator

from draftgate.scan.blob import Blob
from draftgate.scan.containers import compressed, office, tar, zip
from draftgate.scan.containers.parts import Part, Unreadable

HEAD_BYTES = 2048

Opener = Callable[[Blob], Iterator[Part]]

_CANNOT_OPEN = {
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "RAR": rb"Rar!\x1a\x07",
    "LZ4": rb"\x04\x22\x4d\x18",
    "PDF": rb"%PDF-\d",
}


def _refuse(name: str) -> Opener:
    def refuse(_: Blob) -> Iterator[Part]:
        raise Unreadable(f"it is in the {name} format, which draftgate cannot open")

    return refuse


_SIGNATURES: list[tuple[bytes, Opener]] = [
    (rb"PK\x03\x04", zip.parts),
    (rb"\x1f\x8b\x08", compressed.gzip_parts),
    (rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", compressed.bzip2_parts),
    (rb"\xfd7zXZ\x00", compressed.xz_parts),
    *((signature, _refuse(name)) for name, signature in _CANNOT_OPEN.items()),
]
_SIGNATURE = re.compile(b"|".join(b"(%s)" % signature for signature, _ in _SIGNATURES), re.DOTALL)


def opener_for(blob: Blob) -> Opener | None:
    head = blob.read(0, HEAD_BYTES)
    if tar.is_tar(head):
        return tar.parts
    if known := _SIGNATURE.match(head):
        return _SIGNATURES[(known.lastindex or 1) - 1][1]
    if office.is_office_xml(head):
        return office.parts
    return zip.parts if zip.ends_as_zip(blob) else None
