"""Archives and documents, made in memory."""

import io
import tarfile
import warnings
import zipfile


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
