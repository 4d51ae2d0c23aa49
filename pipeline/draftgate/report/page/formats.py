"""Values as the page shows them. All markup that is made outside the templates is made here."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from markupsafe import Markup, escape

from draftgate import text

MOST_QUOTED_CHARACTERS = 40_000
_ROOM_FOR_NOTE = 200
_CODE_SPAN = re.compile(r"`([^`]+)`")
_DIFF = re.compile(r"^(--- .*\n\+\+\+ |@@ .*@@)", re.MULTILINE)
_DIFF_TAGS = {"+": "ins", "-": "del", "@": "span"}


def name(words: str) -> str:
    return text.one_line(words).replace("\t", "\\t")


def harmless(value: object) -> object:
    """Returns the value without control characters. All that a template prints passes through here."""
    return text.printable(value) if type(value) is str else value


def prose(words: str) -> Markup:
    """Returns a sentence of the gate's, with what it quotes in backticks set as code."""
    return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(text.printable(words)))))


def clipped(words: str) -> str:
    """Returns both ends of a long text: the start says what ran, and the end how it went."""
    if len(words) <= MOST_QUOTED_CHARACTERS:
        return words
    half = (MOST_QUOTED_CHARACTERS - _ROOM_FOR_NOTE) // 2
    left_out = len(words) - 2 * half
    note = f"[… {text.count(left_out, 'character')} left out here. The run folder has the whole text. …]"
    return f"{words[:half]}\n\n{note}\n\n{words[-half:]}"


def is_diff(words: str) -> bool:
    return _DIFF.search(words) is not None


def quoted(words: str) -> Markup:
    """Returns the content of a `pre`, in which the lines of a unified diff are marked."""
    escaped = str(escape(text.printable(clipped(words).replace("\r\n", "\n").rstrip("\n"))))
    if not is_diff(words):
        return Markup(escaped)
    lines = []
    in_hunk = False
    for line in escaped.split("\n"):
        in_hunk = in_hunk or line.startswith("@@")
        is_header = not in_hunk and line.startswith(("--- ", "+++ "))
        tag = "span" if is_header else _DIFF_TAGS.get(line[:1])
        lines.append(f"<{tag}>{line}\n</{tag}>" if tag else f"{line}\n")
    return Markup("".join(lines))


def script_data(value: object) -> Markup:
    """Returns JSON for a `script` element. It has no `<`, which could end the element or open a comment."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


def moment(stamp: str) -> str:
    return stamp.replace("T", " ", 1).replace("+00:00", " UTC")


def label(constant: str) -> str:
    return constant.replace("_", " ").capitalize()


FILTERS: dict[str, Callable[..., Any]] = {
    "counted": text.count,
    "number": "{:,}".format,
    **{show.__name__: show for show in (name, prose, quoted, script_data, duration, moment, label)},
    "size": text.size,
}
