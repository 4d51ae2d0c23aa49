"""Marks the places of a version in a file, and leaves every other byte as it is."""

import itertools
import re
from collections.abc import Callable, Iterable
from typing import Any

from draftgate import text
from draftgate.policy import parsing
from draftgate.source import tags

MARK = b"8070605040302010807"
"""It stands for the version. It has only digits, so a file that holds it can still be parsed."""
_NUMBERED = re.compile(r"907(\d{9})709")


def is_placeholder(version: str) -> bool:
    """Returns whether no release could have this version: it is all zeros, or no version at all."""
    parsed = tags.version_of(version.partition("+")[0])
    return parsed is None or not any(parsed.release)


def at(content: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
    for start, end in sorted(set(spans), reverse=True):
        content = content[:start] + MARK + content[end:]
    return content


def in_document(
    content: bytes, version: str, parse: Callable[[str], Any], select: Callable[[Any], Iterable[object]]
) -> bytes:
    """Marks the version in the values that `select` takes from the parsed file.

    Parsers give no positions. So each occurrence gets a number, and the parser shows which went where.
    """
    spelt = re.compile(rb"(?<![\w.])%s(?![\w.+-])" % re.escape(version.encode("utf-8", "replace")))
    spans, numbers = [found.span() for found in spelt.finditer(content)], itertools.count()
    numbered = spelt.sub(lambda _: b"907%09d709" % next(numbers), content)
    try:
        values = " ".join(map(str, select(parse(text.decode(numbered))))) if version else ""
        return at(content, (spans[int(number)] for number in _NUMBERED.findall(values)))
    except parsing.MALFORMED:
        return content
