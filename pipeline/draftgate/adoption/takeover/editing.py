"""Changes single entries of a workflow, and leaves every other line as the user wrote it."""

import math
import re
import textwrap
from typing import Any

import yaml

from draftgate.checks.workflows.reading import document
from draftgate.checks.workflows.reading.document import Value

Place = tuple[str | int, ...]


class NotEditable(Exception):
    """The entry shares its lines with others, or stands for one that is written elsewhere."""


class Editor:
    def __init__(self, content: str) -> None:
        self._rows = content.removesuffix("\n").split("\n")
        self.root = document.parse(content)

    @property
    def text(self) -> str:
        return "\n".join(self._rows) + "\n"

    def at(self, *place: str | int) -> Value:
        value = self.root
        for part in place:
            value = value.items[part] if isinstance(part, int) else value[part]
        return value

    def written(self, *place: str | int) -> str:
        """Returns an entry's own lines, with the comments above it."""
        start, end, _ = self._span(place, with_comments=True)
        return textwrap.dedent("\n".join(self._rows[start:end]))

    def put(self, place: Place, value: Any) -> None:
        """Sets a mapping's entry or a list's item. A new entry comes first, or after `name`."""
        *parent, key = place
        written = dumped([value] if isinstance(key, int) else {key: value})
        if self.at(*place):
            self.replace(place, written)
            return
        keys = list(self.at(*parent).entries)
        start, end, column = self._span((*parent, keys[0]), with_comments=True)
        row = end if keys[0] == "name" else start
        self.replace_rows(row, row, written, column)

    def replace(self, place: Place, written: str = "") -> None:
        start, end, column = self._span(place, with_comments=not written or written.startswith("#"))
        # One empty line is enough where an entry was.
        is_between_gaps = not written and self._rows[start - 1 : start] == self._rows[end : end + 1] == [""]
        self.replace_rows(start, end + is_between_gaps, written, column)

    def append(self, place: Place, written: str) -> None:
        """Adds entries to the end of a mapping."""
        _, end, column = self._span((*place, list(self.at(*place).entries)[-1]))
        self.replace_rows(end, end, written, column)

    def rows(self, start: int, end: int) -> str:
        return "\n".join(self._rows[start:end])

    def replace_rows(self, start: int, end: int, written: str, column: int) -> None:
        self._rows[start:end] = textwrap.indent(written, " " * column).split("\n") if written else []
        self.root = document.parse(self.text)
        if not self.root:
            raise NotEditable

    def _span(self, place: Place, *, with_comments: bool = False) -> tuple[int, int, int]:
        """Returns the first row, the row after the last, and the column."""
        (start, column), rows = self.at(*place).start, self._rows
        is_an_item = isinstance(place[-1], int)
        if is_an_item:
            start -= not rows[start].lstrip().startswith("-")
            column = _depth(rows[start])
            if not rows[start].lstrip().startswith("-") or start < self.at(*place[:-1]).start[0]:
                raise NotEditable
        elif rows[start][:column].strip() or (place[1:] and start < self.at(*place[:-1]).start[0]):
            raise NotEditable
        end = start + 1
        for number, row in enumerate(rows[end:], end):
            # A list may stand in the column of its key, and so may the end of one in brackets.
            is_its_own = _depth(row) == column and not is_an_item and re.match(r" *(?:- |-$|[\]}])", row)
            if row.strip() and (_depth(row) > column or is_its_own):
                end = number + 1
            elif row.strip() and not row.lstrip().startswith("#"):
                break
        while with_comments and start and rows[start - 1].startswith(" " * column + "#"):
            start -= 1
        return start, end, column


def _depth(row: str) -> int:
    return len(row) - len(row.lstrip())


def dumped(value: Any) -> str:
    return str(yaml.safe_dump(value, sort_keys=False, width=math.inf, allow_unicode=True)).rstrip("\n")
