"""Text that people and other programs wrote: reading it as they saved it, and showing it safely."""

import codecs
import json
import re
from collections.abc import Iterable

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Not an underscore inside a word: it means nothing there, and a backslash would hide a token from the scan.
_MARKDOWN_SPECIAL = re.compile(r"([\\`*\[\]<>&@!|~]|(?<![\w.-])_)")
_ANSI_STYLE = re.compile(r"\x1b\[[0-9;]*m")


def decode(data: bytes) -> str:
    """Decode a hand-written file whatever editor saved it. Line ends become `\\n`."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)
    if encoding is None and data[:2].count(0) == 1:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_styles(text: str) -> str:
    return _ANSI_STYLE.sub("", text)


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def markdown(text: str) -> str:
    """One line that Markdown shows as it is."""
    return _MARKDOWN_SPECIAL.sub(r"\\\1", one_line(text))


def toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def size(number: float) -> str:
    for unit in ("B", "kB", "MB"):
        if number < 999.5:
            return f"{number:.3g} {unit}"
        number /= 1000
    return f"{number:.3g} GB"


def some(items: Iterable[str], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    listed = list(items)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def matches(pattern: str, text: str) -> bool:
    """Match a pattern in which `*` is any run of characters, and all else is literal."""
    first, *rest = pattern.split("*")
    if not rest:
        return pattern == text
    *middle, last = rest
    position, end = len(first), len(text) - len(last)
    if position > end or not (text.startswith(first) and text.endswith(last)):
        return False
    for part in middle:
        position = text.find(part, position, end)
        if position < 0:
            return False
        position += len(part)
    return True


def matches_path(pattern: str, path: str) -> bool:
    """As `matches`, for a file or any folder above it. `**/` may stand for no folder at all."""
    plain = pattern.replace("\\", "/").removeprefix("./").strip("/")
    spellings = {plain, plain.replace("**/", "")}
    return plain == "." or any(matches(each, path) or matches(f"{each}/*", path) for each in spellings)


def article(noun: str) -> str:
    """The noun with its indefinite article, to open a sentence."""
    return f"{'An' if noun.startswith((*'AEIOaeio', 'npm', 'xAI')) else 'A'} {noun}"
