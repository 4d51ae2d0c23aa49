"""The XML inside Office and OpenDocument files, where formatting splits a word into runs."""

import re
from collections.abc import Iterator

from draftgate.scan.blob import CHUNK_BYTES, Blob
from draftgate.scan.containers.parts import Part

_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,99}<")
_NAMESPACE = re.compile(
    rb"schemas\.openxmlformats\.org/|purl\.oclc\.org/ooxml/|urn:oasis:names:tc:opendocument:"
)
_NAMESPACE_REACH = 2048
_BREAK = re.compile(rb"</(?:\w{1,20}:)?(?:p|h|si|c|tc|comment)>|<(?:\w{1,20}:)?(?:br|cr|line-break)\b[^<>]*>")
_SPACE = re.compile(rb"<(?:\w{1,20}:)?(?:tab|s)\b[^<>]*/>")
_TAG = re.compile(rb"<[^<>]*>")


def is_office_xml(head: bytes) -> bool:
    return bool(_MARKUP.match(head) and _NAMESPACE.search(head, 0, _NAMESPACE_REACH))


def parts(blob: Blob) -> Iterator[Part]:
    yield Part("", blob, "rough")
    yield Part("", _joined_text(blob), "plain", blob.size)


def _joined_text(blob: Blob) -> Iterator[bytes]:
    import html

    held = b""
    for chunk in blob.chunks():
        markup = held + chunk
        cut = markup.rfind(b">", -CHUNK_BYTES) + 1 or len(markup)
        markup, held = markup[:cut], markup[cut:]
        joined = _TAG.sub(b"", _SPACE.sub(b" ", _BREAK.sub(b"\n", markup)))
        yield html.unescape(joined.decode("utf-8", "replace")).encode()
