"""Keeps secrets' values out of everything that a run writes or prints."""

import re
import threading
from collections.abc import Iterable

from draftgate.scan.detector import Detector

MASK = "[redacted]"
_SHORTEST = 4
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,500}@")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{20,}")


class Redactor:
    """Masks the values that it was told of, and whatever else the rules find. Threads may share it."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self._lock = threading.Lock()
        self._detector: Detector | None = None
        self.learn(values)

    def learn(self, values: Iterable[str]) -> None:
        with self._lock:
            for value in values:
                # A key is printed with other line ends and indents, so each of its lines is masked.
                pieces = _KEY_LINE.findall(value) if len(value.split()) > 1 or "\\n" in value else []
                self._values.update(piece for piece in (value, *pieces) if len(piece) >= _SHORTEST)

    def __call__(self, text: str) -> str:
        if len(text) < _SHORTEST:
            return text
        data = text.encode("utf-8", "backslashreplace")
        with self._lock:
            self._detector = self._detector or Detector(guesses=True)
            matches = self._detector.matches(data)
            known = sorted((value for value in self._values if value in text), key=len, reverse=True)
        pieces, position = [], 0
        for _, match in matches:
            pieces += [data[position : match.start], MASK.encode()]
            position = match.end
        text = b"".join([*pieces, data[position:]]).decode("utf-8", "replace")
        for value in known:
            text = text.replace(value, MASK)
        return _URL_PASSWORD.sub(rf"\1{MASK}@", text)
