"""Lines of styled text on a terminal, and plain lines anywhere else. All is masked, and none is markup."""

import functools
import math
import os
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TextIO

from draftgate import text
from draftgate.scan.redaction import mask_message

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Piece = str | tuple[str, str]
"""Words, or words with their style."""
COLUMNS = 80
STYLES = {
    **dict.fromkeys(("PASS", "VALIDATED", "VALIDATED_WITH_LIMITATIONS"), "green"),
    **dict.fromkeys(("FAIL", "FAILED", "error"), "red"),
    **dict.fromkeys(("BLOCKED", "INCOMPLETE", "gap"), "yellow"),
    "NOT_RUN": "dim",
    "warning": "magenta",
}
_CUT = "..."
_DIFF_STYLES = {"+": "green", "-": "red"}
# A CI runner obeys a line that starts with `::error`, and wrapping may put any word first.
_WORKFLOW_COMMAND = re.compile(r"(?<!\S):(?=:[A-Za-z])")


class StyledLine(NamedTuple):
    pieces: tuple[Piece, ...]
    indent: int

    def styled(self) -> "Text":
        from rich.text import Text

        return Text.assemble(*self.pieces)

    @property
    def plain(self) -> str:
        return "".join(piece if isinstance(piece, str) else piece[0] for piece in self.pieces)

    def rows(self, columns: int) -> int:
        """Returns how many rows it takes on a terminal of that width."""
        if (width := self.indent + _width(self.plain)) <= columns:
            return 1
        if not self.indent:
            return math.ceil(width / columns)
        from rich.console import Console

        return len(self.styled().wrap(Console(), columns - self.indent))

    def cut(self, columns: int) -> "StyledLine":
        """Returns it no wider than that. It is masked already, so no part of a secret is left."""
        if self.indent + _width(self.plain) <= columns:
            return self
        from rich.cells import set_cell_size

        room, pieces = columns - self.indent - len(_CUT), []
        for piece in self.pieces:
            words, style = (piece, "") if isinstance(piece, str) else piece
            words = words.replace("\t", " ")
            if _width(words) > room:
                pieces.append((set_cell_size(words, room) + _CUT, style))
                break
            pieces.append((words, style))
            room -= _width(words)
        return self._replace(pieces=tuple(pieces))


def _width(words: str) -> int:
    if words.isascii():
        return len(words.expandtabs())
    from rich.cells import cell_len

    return cell_len(words.expandtabs())


def line(*pieces: Piece, indent: int = 0) -> StyledLine:
    """Returns a masked line. A terminal wraps only an indented one, so that the others can be pasted."""
    return StyledLine(
        tuple(_inert(piece) if isinstance(piece, str) else (_inert(piece[0]), piece[1]) for piece in pieces),
        indent,
    )


def _inert(words: str) -> str:
    """Returns them masked and harmless. TOML reads the escape too, so an entry can still be pasted."""
    return _WORKFLOW_COMMAND.sub(r"\\u003a", text.printable(mask_message(words)))


def say(*lines: str) -> None:
    """Prints plain lines on standard output."""
    Screen(sys.stdout).show(*(line(text.one_line(words)) for words in lines))


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.is_terminal = stream.isatty()
        # A CI runner may give a terminal too, and then keeps each frame of an animation in its log.
        self.is_watched = self.is_terminal and os.environ.get("CI", "").lower() in ("", "0", "false")

    @functools.cached_property
    def console(self) -> "Console":
        from rich.console import Console

        return Console(file=self._stream, highlight=False)

    @property
    def columns(self) -> int:
        return max(self.console.width, COLUMNS) if self.is_terminal else COLUMNS

    def prompt(self, question: str) -> None:
        self._stream.write(_inert(question))
        self._stream.flush()

    def show(self, *lines: StyledLine) -> None:
        for shown in lines:
            if not self.is_terminal:
                self._stream.write(f"{' ' * shown.indent}{shown.plain}\n")
            elif shown.indent:
                from rich.padding import Padding

                self.console.print(Padding(shown.styled(), (0, 0, 0, shown.indent), expand=False))
            else:
                self.console.print(shown.styled(), soft_wrap=True)
        self._stream.flush()


def shortened(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"and {len(lines) - most:,} more lines"]


def quoted(lines: list[str]) -> Iterator[StyledLine]:
    is_diff = bool(lines) and lines[0].startswith("--- ")
    for row in lines:
        style = _DIFF_STYLES.get(row[:1], "dim") if is_diff else "dim"
        yield line((f"| {text.one_line(row):.300}", style), indent=4)
