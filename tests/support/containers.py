"""Archives and documents, made in memory."""

import contextlib
import importlib.util
import io
import marshal
import sqlite3
import struct
import sys
import tarfile
import warnings
import zipfile
import zlib


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def _pairs(members):
    return members.items() if isinstance(members, dict) else members


def zipped(members, *, comment=b"", method=zipfile.ZIP_DEFLATED):
    """`members` may be a list of pairs, to repeat a name."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        archive.comment = as_bytes(comment)
        for name, content in _pairs(members):
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def tarred(members, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in _pairs(members):
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


def encrypted_zip():
    data = bytearray(zipped({"locked.txt": "nothing to see here"}))
    data[6] |= 1
    data[data.rindex(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def docx(*runs):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = "".join(f"<w:r><w:rPr><w:b/></w:rPr><w:t>{run}</w:t></w:r>" for run in runs)
    document = f'<?xml version="1.0"?><w:document xmlns:w="{namespace}"><w:p>{body}</w:p></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


def office(member, namespace, body):
    return zipped(
        {"mimetype": "office", member: f'<?xml version="1.0"?><root xmlns="{namespace}">{body}</root>'}
    )


def seven_zipped(members, **options):
    import py7zr

    buffer = io.BytesIO()
    filters = None if options else [{"id": py7zr.FILTER_LZMA2, "preset": 0}]
    with py7zr.SevenZipFile(buffer, "w", filters=filters, **options) as archive:
        for name, content in _pairs(members):
            archive.writestr(as_bytes(content), name)
    return buffer.getvalue()


def zstandard(content):
    return importlib.import_module(
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    ).compress(as_bytes(content))


def png(*chunks):
    header = (b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    every = [header, *chunks, (b"IDAT", zlib.compress(b"\0\0")), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4) for kind, data in every
    )


def pdf(operators, *more_objects, trailer=""):
    """One page, whose content is compressed."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 900 200]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        pdf_stream(zlib.compress(f"BT /F 9 Tf 9 99 Td {operators} ET".encode())),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
        *more_objects,
    ]
    document, table = b"%PDF-1.7\n", ""
    for number, content in enumerate(objects, 1):
        table += f"{len(document):010} 00000 n \n"
        document += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    size = len(objects) + 1
    ending = f"xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\n"
    return document + f"{ending}startxref\n{len(document)}\n%%EOF\n".encode()


def pdf_stream(data, keys="/Filter/FlateDecode"):
    return b"<</Length %d%s>>\nstream\n%s\nendstream" % (len(data), keys.encode(), data)


def database(*values, then=""):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(
            "PRAGMA page_size = 512; PRAGMA secure_delete = 0; CREATE TABLE logins (a, b, c)"
        )
        connection.executemany(
            "INSERT INTO logins VALUES ('before', ?, 'after')", [(value,) for value in values]
        )
        connection.executescript(then)
        return connection.serialize()


def bytecode(source):
    return importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(compile(source, "module.py", "exec"))
