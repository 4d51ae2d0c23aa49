"""Zip and its family. `zipfile` reads the directory; members are expanded here, within bounds."""

import bz2
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator

from draftgate.scan.blob import Blob
from draftgate.scan.containers.compressed import Decompressor, Inflater, expand
from draftgate.scan.containers.parts import Part, Unreadable, uncovered, unreadable

MAX_DIRECTORY_BYTES = 24 << 20
_MEMBER, _END = b"PK\x03\x04", b"PK\x05\x06"
_MEMBER_HEADER_BYTES, _END_BYTES = 30, 22
_MAX_COMMENT_BYTES = 0xFFFF
_ENCRYPTED = 0x41


def ends_as_zip(blob: Blob) -> bool:
    """True for a zip behind other bytes, such as a launcher script."""
    tail = blob.read(max(blob.size - _END_BYTES - _MAX_COMMENT_BYTES, 0))
    at = tail.rfind(_END)
    return at >= 0 and at + _END_BYTES + int.from_bytes(tail[at + 20 : at + 22], "little") == len(tail)


def parts(blob: Blob) -> Iterator[Part]:
    try:
        with zipfile.ZipFile(blob.open()) as archive:
            members, directory = archive.infolist(), archive.start_dir
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, struct.error) as error:
        raise Unreadable("it is a zip file whose directory is missing or damaged") from error

    covered = [(directory, blob.size)]
    headers = [blob.read(directory)]
    for member in members:
        header = blob.read(member.header_offset, _MEMBER_HEADER_BYTES) if member.header_offset >= 0 else b""
        if len(header) < _MEMBER_HEADER_BYTES or not header.startswith(_MEMBER):
            yield unreadable(member.filename, "its header is damaged")
            continue
        name_and_extra = sum(struct.unpack_from("<HH", header, 26))
        start = member.header_offset + _MEMBER_HEADER_BYTES + name_and_extra
        headers.append(blob.read(start - name_and_extra, name_and_extra))
        covered.append((member.header_offset, start + member.compress_size))
        yield _member(member, blob.slice(start, member.compress_size))
    yield Part("", Blob(b"\n".join(headers)), plain=True)
    for rest in uncovered(blob, covered):
        yield Part("", rest)


def _member(member: zipfile.ZipInfo, data: Blob) -> Part:
    name = member.filename or "(no name)"
    if member.flag_bits & _ENCRYPTED:
        return unreadable(name, "it is encrypted")
    if data.size < member.compress_size:
        return unreadable(name, "it is cut short")
    if member.compress_type == zipfile.ZIP_STORED or not data.size:
        return Part(name, data)
    return Part(name, _expanded(member, data), data.size)


def _expanded(member: zipfile.ZipInfo, data: Blob) -> Iterator[bytes]:
    decompressor: Decompressor
    if member.compress_type == zipfile.ZIP_DEFLATED:
        decompressor = Inflater(-zlib.MAX_WBITS)
    elif member.compress_type == zipfile.ZIP_BZIP2:
        decompressor = bz2.BZ2Decompressor()
    elif member.compress_type == zipfile.ZIP_LZMA:
        # A zip keeps the five property bytes of a .lzma header, but not its size field.
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
        size = b"\xff" * 8 if member.flag_bits & 2 else member.file_size.to_bytes(8, "little")
        decompressor.decompress(data.read(4, 5) + size, 1)
        data = data.slice(9)
    else:
        raise Unreadable(
            f"it is compressed by zip method {member.compress_type}, which draftgate cannot open"
        )
    checksum = 0
    for chunk in expand(data, decompressor):
        checksum = zlib.crc32(chunk, checksum)
        yield chunk
    if checksum != member.CRC:
        raise Unreadable("its content does not match its checksum")
