"""Private keys. A header alone is no key: the body must be there, and it is what is fingerprinted."""

import base64
import binascii
import re
from collections.abc import Iterator

from draftgate.scan.rules.rule import Match, Rule

MAX_KEY_CHARACTERS = 24_000
_MIN_KEY_BYTES = 32

_HEADER = re.compile(r"BEGIN (?:[A-Z0-9]{2,10} ){0,2}PRIVATE KEY(?: BLOCK)? ?-{4,5}")
_FOOTER = re.compile(r"-{4,5} ?END (?:[A-Z0-9]{2,10} ){0,2}PRIVATE KEY")
_PUTTY = re.compile(r"Private-Lines: \d{1,3}([\s\\A-Za-z0-9+/=]{40,8000}?)Private-MAC")
_LINE_BREAK = re.compile(r"(?:\\{1,4}[rn]|[\r\n]|&#(?:1[03]|x[aAdD]);|<br ?/?>)+")
_ARMOUR_FIELD = re.compile(r"(?:Proc-Type|DEK-Info|Version|Comment|Charset|Subject|Hash): ")
# What source code puts around each line: quotes, prefixes, commas, joins and comment marks.
_LINE_DRESSING = re.compile(
    r"""^[\s#*>+.]*(?://\s)?[bur]{0,2}["'`]|^\s*(?:[#*>]|//\s)|["'`][\s,+.;\\)]*$|\\$"""
)


def _pem(text: str) -> Iterator[Match]:
    headers = list(_HEADER.finditer(text))
    for header, following in zip(headers, [*headers[1:], None], strict=False):
        limit = min(header.end() + MAX_KEY_CHARACTERS, following.start() if following else len(text))
        footer = _FOOTER.search(text, header.end(), limit)
        if footer and (key := _decode(text[header.end() : footer.start()])):
            yield Match(header.end(), footer.start(), True, key)


def _putty(text: str) -> Iterator[Match]:
    for found in _PUTTY.finditer(text):
        if key := _decode(found[1]):
            yield Match(*found.span(1), True, key)


def _decode(body: str) -> bytes | None:
    lines = [line for line in _LINE_BREAK.split(body.replace("\\/", "/")) if not _ARMOUR_FIELD.search(line)]
    bare = [
        "".join(_LINE_DRESSING.sub("", line[:9000]).replace("\\t", "").split()).strip("\"'`")
        for line in lines
    ]
    # OpenPGP ends with a checksum line that is no part of the key.
    encoded = "".join(line for line in bare if not (len(line) == 5 and line[0] == "="))
    try:
        key = base64.b64decode(encoded, validate=True)
    except (binascii.Error, ValueError):
        return None
    return key if len(key) >= _MIN_KEY_BYTES and _is_key_material(key) else None


def _is_key_material(key: bytes) -> bool:
    """Not text, and not one byte repeated, as in a sample."""
    return not key.isascii() and len(set(key)) >= min(len(key) // 2, 64)


_REVOKE = "Replace the key, and withdraw its public half wherever it is trusted"
RULES = [
    Rule("private key", "PRIVATE KEY(?: BLOCK)? ?----", _pem, MAX_KEY_CHARACTERS + 100, revoke=_REVOKE),
    Rule("PuTTY private key", "Private-Lines: ", _putty, 8100, revoke=_REVOKE),
]
