"""Telling a value that could be a secret from a placeholder."""

import itertools
import re

_TAIL = 24
# Long enough not to turn up by chance in a random token.
_PLACEHOLDER_WORDS = re.compile(
    r"example|placeholder|redacted|changeme|x{8}|X{8}|your[-_]?(?:api|token|key|secret|access|bot|app)",
    re.IGNORECASE,
)
_STAND_IN_WORDS = re.compile(
    r"pass(?:word|wd)?\b|password|secret|token|dummy|fake|sample|test|your|foo|xxx|\.\.\.|\*\*", re.IGNORECASE
)
_CODE = re.compile(r"[{}<>()\[\]\s\\|`]|^[$%@#~/.]|%\w*[sd]$|://|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$")
_WORDS = re.compile(r"[a-z\d]+(?:[-_/:.][a-z\d]+)+|[A-Z\d]+(?:_[A-Z\d]+)+")


def is_placeholder(token: str) -> bool:
    """True for a token's shape filled with a word, one character or the alphabet."""
    tail = token[-_TAIL:].lower()
    surprises = sum(not 0 <= ord(after) - ord(before) <= 1 for before, after in itertools.pairwise(tail))
    return surprises < 0.35 * len(tail) or len(set(tail)) <= 4 or bool(_PLACEHOLDER_WORDS.search(token))


def could_be_password(value: str) -> bool:
    """False for code, templates, plain words and what calls itself a sample."""
    if len(value) < 8 or not value.isascii() or _CODE.search(value) or is_placeholder(value):
        return False
    if looks_random(value):
        return True
    has_letter, has_other = re.search("[A-Za-z]", value), re.search(r"[\d!#$%&*+?@^]", value)
    return (
        bool(has_letter and has_other) and not _STAND_IN_WORDS.search(value) and not _WORDS.fullmatch(value)
    )


def looks_random(value: str) -> bool:
    """True for what a generator made: long, and changing between kinds of character as words do not."""
    if len(value) < 16 or is_placeholder(value):
        return False
    runs = re.findall(r"[A-Z][a-z]+|[A-Z]+|[a-z]+|\d+", value)
    in_words = sum(len(run) for run in runs if len(run) >= 4 and run.isalpha() and _is_pronounceable(run))
    return len(runs) >= len(value) / 5 and in_words < 0.45 * len(value)


def _is_pronounceable(letters: str) -> bool:
    lowered = letters.lower()
    return bool(re.search("[aeiouy]", lowered)) and not re.search("[^aeiouy]{4}|[jqxz][^aeiouy]", lowered)
