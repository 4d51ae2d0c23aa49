"""Bytes of an archive that belong to none of its members."""

import gzip
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from draftgate.archives.archive import HEAD_BYTES, Archive
from draftgate.codes import finding
from draftgate.model import Finding

_LOCAL_HEADER = struct.Struct("<26xHH")
END_RECORD = b"PK\x05\x06"
END_RECORD_BYTES = 22
_HAS_DESCRIPTOR = 0x08
_DESCRIPTOR_BYTES = (12, 16, 20, 24)


def faults(archive: Archive) -> Iterator[Finding]:
    if place := (_in_zip if archive.is_zip else _in_tar)(archive.path):
        message = f"{archive.path.name} has data that belongs to no member, {place}."
        remedy = "Build the archive again from the commit, and find what changed it afterwards."
        yield finding("files.hidden-data", archive.role, message, remedy)


def _in_zip(path: Path) -> str | None:
    with zipfile.ZipFile(path) as zipped, path.open("rb") as file:
        if zipped.comment or any(entry.comment for entry in zipped.infolist()):
            return "in a comment"
        position = 0
        allowed: tuple[int, ...] = (0,)
        for entry in sorted(zipped.infolist(), key=lambda entry: entry.header_offset):
            if entry.header_offset - position not in allowed:
                return f"before {entry.filename}"
            file.seek(entry.header_offset)
            lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
            position = file.tell() + sum(lengths) + entry.compress_size
            allowed = _DESCRIPTOR_BYTES if entry.flag_bits & _HAS_DESCRIPTOR else (0,)
        if zipped.start_dir - position not in allowed:
            return "after the last one"
        file.seek(-END_RECORD_BYTES, 2)
        return None if file.read(len(END_RECORD)) == END_RECORD else "at its end"


def _in_tar(path: Path) -> str | None:
    try:
        with gzip.open(path) as plain, tarfile.open(fileobj=plain, mode="r:") as tar:
            tar.getmembers()
            plain.seek(tar.offset)
            while piece := plain.read(HEAD_BYTES):
                if piece.strip(b"\0"):
                    return "after the last one"
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return "or its compression is damaged"
    return None
