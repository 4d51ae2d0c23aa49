"""What may lie in the midst of other bytes: encoded text, or a whole container."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from draftgate.scan.blob import Blob
from draftgate.scan.containers import FORMATS, Format, encodings
from draftgate.scan.containers.encodings import Stretch


class Encoding(NamedTuple):
    trigger: str
    name: str
    stretch: Callable[[Blob, int, int], Stretch]
    """From the end of the trigger's match, and the earliest offset that is not yet decoded."""
    needs_a_zero_byte: bool = False


class Packed(NamedTuple):
    trigger: str
    format: Format
    needs_a_zero_byte: bool = False


def _base64(length: int, *, from_the_start: bool) -> Callable[[Blob, int, int], Stretch]:
    return lambda blob, end, earliest: encodings.base64_text(
        blob, end - length, earliest, from_the_start=from_the_start
    )


KINDS: list[Encoding | Packed] = [
    *(
        Encoding(signature, "base64", _base64(len(signature), from_the_start=True))
        for signature in encodings.ENCODED_SIGNATURES.split()
    ),
    *(
        Encoding(signature, "base64", _base64(length, from_the_start=False))
        for signature, length in encodings.ENCODED_SHIFTED_ZIP.items()
    ),
    Encoding(encodings.ENCODED_ZLIB, "base64", _base64(encodings.ENCODED_ZLIB_LENGTH, from_the_start=True)),
    Encoding(
        encodings.ENCODED_ASCII, "base64", _base64(encodings.ENCODED_ASCII_LENGTH, from_the_start=False)
    ),
    Encoding(encodings.wide_trigger(2), "UTF-16", functools.partial(encodings.wide_text, width=2), True),
    Encoding(encodings.wide_trigger(4), "UTF-32", functools.partial(encodings.wide_text, width=4), True),
    *(Packed(f"(?s){each.signature}", each) for each in FORMATS if each.length),
]
