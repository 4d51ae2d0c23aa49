"""Keeps secrets' values out of everything that a run writes or prints."""

import base64
import re
import threading
from collections.abc import Iterable, Iterator

from draftgate.scan.detector import Detector

MASK = "[redacted]"
_SHORTEST = 4
_FRAGMENT = 12
_LONG_WORD = re.compile(rf"\S{{{_FRAGMENT},}}")
_LIKE_A_NAME = re.compile(r"[A-Z]?[a-z\W_]+")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,500}@")

Span = tuple[int, int]


class Redactor:
    """Masks the values that it was told of, and whatever else the rules find. Threads may share it.

    Any twelve characters of a value are masked too: test runners print a long one with its middle left
    out, and a key with other line breaks.
    """

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._whole: set[str] = set()
        self._fragments: set[str] = set()
        self._lock = threading.Lock()
        self._detector: Detector | None = None
        self.learn(values)

    def learn(self, values: Iterable[str]) -> None:
        with self._lock:
            for value in (value for value in set(values) if len(value) >= _SHORTEST):
                fragments = _fragments(value)
                telling = {fragment for fragment in fragments if not _LIKE_A_NAME.fullmatch(fragment)}
                self._fragments |= telling
                if len(value) < 200:
                    # After a user's name, as in basic authentication, it may start at any of three places.
                    for shifted in (value.encode("utf-8", "replace")[skip:] for skip in range(3)):
                        self._fragments |= _fragments(base64.b64encode(shifted).decode())
                if telling != fragments or len(value) < _FRAGMENT or " " in value:
                    self._whole.add(value)

    def __call__(self, text: str) -> str:
        if len(text) < _SHORTEST:
            return text
        with self._lock:
            spans = [*self._found(text), *self._known(text)]
        spans += [(found.end(1), found.end() - 1) for found in _URL_PASSWORD.finditer(text)]
        pieces: list[str] = []
        position = 0
        for start, end in sorted(spans):
            if start > position or not pieces:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _found(self, text: str) -> Iterator[Span]:
        self._detector = self._detector or Detector(guesses=True)
        # One byte for each character, so that offsets hold.
        return (
            (match.start, match.end) for _, match in self._detector.matches(text.encode("ascii", "replace"))
        )

    def _known(self, text: str) -> Iterator[Span]:
        for value in (value for value in self._whole if value in text):
            # A short password may be a part of other words.
            pattern = re.escape(value) if len(value) >= 8 else rf"(?<!\w){re.escape(value)}(?!\w)"
            yield from (found.span() for found in re.finditer(pattern, text))
        for word in _LONG_WORD.finditer(text) if self._fragments else ():
            for start in range(word.start(), word.end() - _FRAGMENT + 1):
                if text[start : start + _FRAGMENT] in self._fragments:
                    yield start, start + _FRAGMENT


def _fragments(value: str) -> set[str]:
    return {
        word[start : start + _FRAGMENT]
        for word in value.split()
        for start in range(len(word) - _FRAGMENT + 1)
    }
