"""The one door for text: all that the program prints or writes for a reader goes through `mask`."""

import array
import base64
import functools
import itertools
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, TypeVar, cast

import msgspec

from draftgate.scan import prefilter, reader
from draftgate.scan.containers import may_be_one
from draftgate.scan.detector import Detector

MASK = "[redacted]"
_SHORTEST = 4
_FRAGMENT = 12
_SHORTEST_LEARNED_IN_PASSING = 16
# The fast prefilter is slow to compile, and is kept in the cache. A command that says little needs neither.
_CHARACTERS_WORTH_COMPILING = 20_000
_LONG_WORD = re.compile(rf"\S{{{_FRAGMENT},}}")
_LIKE_A_NAME = re.compile(r"[A-Z]?[a-z\W_]+")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,500}@")
# The group takes letters and digits, except those of the markup and escapes that may split a value.
_PIECE = re.compile(r"<[^<>]{1,300}>|&#?\w{1,8};|\\(?:[nrt]|x00|u[0-9a-fA-F]{4})|([A-Za-z0-9]+)")
# Other programs, or we ourselves, compare these fields of our records and of an SBOM.
_EXACT_FIELDS = frozenset(
    {
        *("archive", "artifacts", "assets", "commit", "fingerprint", "id", "log", "policy", "project"),
        *("change", "code", "isolation", "layer", "level", "origin", "severity", "state", "status"),
        *(
            "verdict",
            "sha256",
            "report_sha256",
            "hashes",
            "purl",
            "bom-ref",
            "ref",
            "dependsOn",
            "other_assets",
        ),
    }
)

Span = tuple[int, int]
Value = TypeVar("Value")
Kind = Literal["document", "message", "report"]
"""
document: it is published, so only what the scan would report is masked.
message:  so is whatever looks like a secret, such as any password in an address.
report:   so is a known password that is a plain word. In a message, that would spoil paths and commands.
"""


class _View:
    """A text, and its letters and digits alone, which are the same however a value in it is split."""

    def __init__(self, text: str) -> None:
        self.text = text

    @functools.cached_property
    def joined(self) -> str:
        return "".join(_PIECE.findall(self.text))

    @functools.cached_property
    def _offsets(self) -> Sequence[int]:
        pieces = (range(*piece.span(1)) for piece in _PIECE.finditer(self.text))
        return array.array("L", itertools.chain.from_iterable(pieces))

    def in_pieces(self, joined: str) -> list[Span]:
        """Returns each span of the text whose letters and digits are `joined`."""
        spans = _occurrences(joined, self.joined)
        return [(self._offsets[start], self._offsets[end - 1] + 1) for start, end in spans]


class Redactor:
    """Masks the values that it was told of, and whatever the scan finds in a text. Threads may share it.

    Any twelve characters of a value are masked too: test runners print a long one with its middle left
    out, and a key with other line breaks.
    """

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self._whole: set[str] = set()
        # A report says most things several times, and each is read once.
        self._quiet: set[str] = set()
        self._fragments: set[str] = set()
        self._joined_by_start: dict[str, set[str]] = {}
        self._lock = threading.RLock()
        self._characters_seen = 0
        self._detectors: dict[bool, Detector] = {}
        self.learn(values)

    def learn(self, values: Iterable[str]) -> None:
        """Masks these values from now on, wherever they stand."""
        with self._lock:
            for value in set(values) - self._values:
                if _SHORTEST <= len(value) <= reader.LONGEST_LEARNED:
                    self._learn(value)

    def _learn(self, value: str) -> None:
        self._values.add(value)
        fragments = _fragments(value)
        telling = {fragment for fragment in fragments if not _LIKE_A_NAME.fullmatch(fragment)}
        self._fragments |= telling
        if len(value) < 200:
            # After a user's name, as in basic authentication, it may start at any of three places.
            for shifted in (value.encode("utf-8", "replace")[skip:] for skip in range(3)):
                self._fragments |= _fragments(base64.b64encode(shifted).decode())
        if telling != fragments or len(value) < _FRAGMENT or " " in value:
            self._whole.add(value)
        if telling and len(joined := _View(value).joined) >= _FRAGMENT:
            self._joined_by_start.setdefault(joined[:_FRAGMENT], set()).add(joined)

    def learn_from(self, text: str) -> set[str]:
        """Scans `text`, learns its longer secrets, and returns each secret as it is written there."""
        data = text.encode("ascii", "replace")
        with self._lock:
            written = reader.written_secrets(data, self._detector_for(data))
            self.learn(value for value in written if len(value) >= _SHORTEST_LEARNED_IN_PASSING)
        return written

    def __call__(self, text: str, kind: Kind = "report") -> str:
        """Returns `text` with a mask in the place of each secret."""
        if len(text) < _SHORTEST:
            return text
        view = _View(text)
        with self._lock:
            spans = [*self._found(view, kind), *self._known(view, kind)]
        if kind != "document":
            spans += [(found.end(1), found.end() - 1) for found in _URL_PASSWORD.finditer(text)]
        pieces: list[str] = []
        position = 0
        for start, end in sorted(spans):
            if start > position or not pieces:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _detector_for(self, data: bytes) -> Detector:
        self._characters_seen += len(data)
        is_fast = self._characters_seen > _CHARACTERS_WORTH_COMPILING
        if is_fast not in self._detectors:
            make = prefilter.FastestPrefilter if is_fast else prefilter.StandardPrefilter
            self._detectors[is_fast] = Detector(guesses=True, make_prefilter=make)
        return self._detectors[is_fast]

    def _found(self, view: _View, kind: Kind) -> Iterator[Span]:
        if view.text in self._quiet:
            return
        # One byte for each character, so that offsets hold.
        data = view.text.encode("ascii", "replace")
        detector = self._detector_for(data)
        if detector.is_quiet(data) and not may_be_one(data):
            self._quiet.add(view.text)
            return
        written, plain = self.learn_from(view.text), set()
        for _, match in detector.matches(data):
            plain.add(value := data[match.start : match.end].decode())
            if kind != "document" or value in written:
                yield match.start, match.end
        for value in written - plain:
            spans = [*_occurrences(value, view.text)] or view.in_pieces(_View(value).joined)
            # If it cannot be told where a secret stands, none of the text is safe.
            yield from spans or [(0, len(data))]

    def _known(self, view: _View, kind: Kind) -> Iterator[Span]:
        text = view.text
        for value in (value for value in self._whole if value in text):
            if kind == "report" or (len(value) >= 8 and not _LIKE_A_NAME.fullmatch(value)):
                yield from _verbatim(value, text)
        for word in _LONG_WORD.finditer(text) if self._fragments else ():
            for start in range(word.start(), word.end() - _FRAGMENT + 1):
                if text[start : start + _FRAGMENT] in self._fragments:
                    yield start, start + _FRAGMENT
        joined = view.joined if self._joined_by_start else ""
        starts = (joined[start : start + _FRAGMENT] for start in range(len(joined) - _FRAGMENT + 1))
        for beginning in self._joined_by_start.keys() & starts:
            for value in self._joined_by_start[beginning]:
                yield from view.in_pieces(value)


# There is one for the process, so that no code can write with a redactor that knows too little.
mask = Redactor()


def mask_message(text: str) -> str:
    return mask(text, "message")


def mask_document(text: str) -> str:
    return mask(text, "document")


def masked(record: Value, clean: Callable[[str], str]) -> Value:
    """Returns a copy of a record or of JSON data, with `clean` applied to all but its exact fields."""

    def fields(values: dict[str, Any]) -> dict[str, Any]:
        return {name: masked(value, clean) for name, value in values.items() if name not in _EXACT_FIELDS}

    copy: Any = record
    if isinstance(record, msgspec.Struct):
        copy = msgspec.structs.replace(record, **fields(msgspec.structs.asdict(record)))
    elif isinstance(record, dict):
        copy = record | fields(record)
    elif isinstance(record, list | tuple):
        copy = type(record)(masked(item, clean) for item in record)
    elif isinstance(record, str):
        copy = clean(record)
    return cast(Value, copy)


def _verbatim(value: str, text: str) -> Iterator[Span]:
    # A short password may be a part of other words.
    if len(value) < 8:
        return (found.span() for found in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", text))
    return _occurrences(value, text)


def _occurrences(value: str, text: str) -> Iterator[Span]:
    end = 0
    while value and (start := text.find(value, end)) >= 0:
        end = start + len(value)
        yield start, end


def _fragments(value: str) -> set[str]:
    return {
        word[start : start + _FRAGMENT]
        for word in value.split()
        for start in range(len(word) - _FRAGMENT + 1)
    }
