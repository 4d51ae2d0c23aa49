"""The review on a terminal: one item at a time, and no answer that was not typed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from draftgate import text
from draftgate.report.agenda import Exhibit, Item
from draftgate.report.screen import Screen, StyledLine, line, quoted, shortened

MOST_ENTRIES = 15
MOST_QUOTED_LINES = 25


class ReviewAnswer(NamedTuple):
    id: str
    passed: bool
    reason: str


class Interview:
    def __init__(self, screen: Screen, keyboard: TextIO) -> None:
        self._screen = screen
        self._keyboard = keyboard

    def reviewer(self) -> str:
        """Asks for the reviewer's name. Like every question, it raises EOFError if the input ends."""
        name = ""
        while not any(character.isalnum() for character in name):
            name = self._ask("Your name, for the public approval: ")
        return name

    def agrees(self, question: str) -> bool:
        while (typed := self._ask(f"{question} [y]es, [n]o: ").lower()) not in ("y", "yes", "n", "no"):
            pass
        return typed.startswith("y")

    def answers(self, items: Sequence[Item]) -> Iterator[ReviewAnswer]:
        """Yields an answer for each item, until the reviewer rejects one or quits."""
        for number, item in enumerate(items, 1):
            self._screen.show(line(), line((f"[{number}/{len(items)}] {item.id}", "bold cyan")))
            brief = list(_lines(item.entries[:MOST_ENTRIES], MOST_QUOTED_LINES))
            if len(item.entries) > MOST_ENTRIES:
                brief.append(line(f"and {len(item.entries) - MOST_ENTRIES:,} more", indent=2))
            self._screen.show(*brief)
            whole = list(_lines(item.entries, None))
            rest = [*(whole if whole != brief else ()), *_lines(item.more, None)]
            choice = self._choose(item.question, rest)
            if choice == "q":
                return
            yield ReviewAnswer(item.id, choice == "y", "" if choice == "y" else self._ask("Why not? "))
            if choice == "n":
                return

    def _choose(self, question: str, rest: list[StyledLine]) -> str:
        words = ("yes", "no", *(("more",) if rest else ()), "quit")
        offered = ", ".join(f"[{word[0]}]{word[1:]}" for word in words)
        while True:
            typed = self._ask(f"{text.one_line(question)} {offered}: ").lower()
            choice = next((word[0] for word in words if typed in (word, word[0])), None)
            if choice == "m":
                self._screen.show(*rest)
            elif choice:
                return choice

    def _ask(self, prompt: str) -> str:
        self._screen.prompt(prompt)
        if not (typed := self._keyboard.readline()):
            raise EOFError
        return typed.strip()


def _lines(entries: Sequence[Exhibit], most_quoted: int | None) -> Iterator[StyledLine]:
    for entry in entries:
        yield line(text.one_line(entry.title), indent=2)
        rows = entry.quoted.split("\n") if entry.quoted else []
        yield from quoted(shortened(rows, most_quoted or len(rows)))
