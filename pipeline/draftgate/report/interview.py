"""The review on a terminal: one item at a time, and no answer that was not typed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from draftgate import text
from draftgate.report import terminal
from draftgate.report.agenda import Entry, Item
from draftgate.report.screen import Line, Screen, line

MOST_ENTRIES = 15
MOST_QUOTED_LINES = 25


class Answer(NamedTuple):
    id: str
    passed: bool
    reason: str


class Interview:
    def __init__(self, screen: Screen, keyboard: TextIO) -> None:
        self._screen = screen
        self._keyboard = keyboard

    def reviewer(self) -> str:
        """Raises EOFError if the input ends, as every question does."""
        name = ""
        while not any(each.isalnum() for each in name):
            name = self._ask("Your name, for the public approval: ")
        return name

    def answers(self, items: Sequence[Item]) -> Iterator[Answer]:
        """Ends early after a rejection, or when the reviewer quits."""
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
            yield Answer(item.id, choice == "y", "" if choice == "y" else self._ask("Why not? "))
            if choice == "n":
                return

    def _choose(self, question: str, rest: list[Line]) -> str:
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


def _lines(entries: Sequence[Entry], most_quoted: int | None) -> Iterator[Line]:
    for entry in entries:
        yield line(text.one_line(entry.title), indent=2)
        quoted = entry.quoted.split("\n") if entry.quoted else []
        yield from terminal.quoted(terminal.shortened(quoted, most_quoted or len(quoted)))
