"""Reading a hand-written file into typed records, with messages that say where and what."""

import collections
import contextlib
import functools
import itertools
import json
import math
import operator
import re
import tomllib
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from draftgate import text
from draftgate.errors import TooLarge, UsageError, suggest
from draftgate.policy import parsing

Record = TypeVar("Record", bound=msgspec.Struct)
Place = tuple[str | int, ...]
"""Keys and positions in lists, from the top of a document."""

MAX_FILE_BYTES = 4 << 20
MAX_VALUE_CHARACTERS = 1 << 16
_STRING = r'"(?:\\.|[^"\\])*"'
_JSON_TOKEN = re.compile(rf"({_STRING})(\s*:)?|[{{}}]")
_TOML_TOKEN = re.compile(
    rf"""(?s)"{{3}}(?:\\.|[^\\])*?"{{3,5}}|'{{3}}.*?'{{3,5}}|{_STRING}|'[^']*'|#[^\n]*|[][{{}}=\n]"""
)


class Mistake(UsageError):
    """A fault at one place in a document. Raise it inside `locating`, which adds the file and the line."""

    def __init__(self, place: Place, message: str, remedy: str) -> None:
        super().__init__(message, remedy)
        self.place = place


@contextlib.contextmanager
def locating(file: str, data: bytes, table: Place = ()) -> Iterator[None]:
    """Turns a Mistake into an error with its line. `data` is valid TOML, and places start at `table`."""
    try:
        yield
    except Mistake as mistake:
        line = _line(data, (*table, *mistake.place))
        raise UsageError(f"{file}, line {line}: {mistake.message}", mistake.remedy) from None


def parse_toml(data: bytes, file: str) -> dict[str, Any]:
    content = decoded(data, file)
    try:
        return parsing.from_toml(content)
    except ValueError as error:
        raise _not_valid(file, "TOML", content, error) from error


def parse_json(data: bytes, file: str) -> Any:
    content = decoded(data, file)
    try:
        document = parsing.from_json(content)
        _check_keys_are_unique(content)
    except ValueError as error:
        raise _not_valid(file, "JSON", content, error) from error
    return document


def decoded(data: bytes, file: str, most_bytes: int = MAX_FILE_BYTES) -> str:
    if len(data) > most_bytes:
        raise TooLarge(file, most_bytes)
    content = text.decode(data)
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise UsageError(
            f"{file}, line {line}: it has NUL bytes, as when PowerShell's `>>` adds UTF-16 to a UTF-8 file.",
            "Write that part again, and save the whole file as UTF-8.",
        )
    return content


def _not_valid(file: str, language: str, content: str, error: ValueError) -> UsageError:
    """Returns the error for a broken file. It names what a paste left behind, which may be invisible."""
    cause, remedy = str(error), "Mend it there."
    cause = cause.replace("at end of document", f"at the end, on line {content.rstrip().count(chr(10)) + 1}")
    if place := re.search(r"line (\d+),? column (\d+)", cause):
        lines, column = content.split("\n"), int(place[2])
        line = lines[min(int(place[1]), len(lines)) - 1]
        if line.startswith("```"):
            remedy = "Remove the code fence."
        elif not (character := line[column - 1 : column]).isascii():
            remedy = (
                f"Replace the character U+{ord(character):04X} there with a plain space, quote or letter."
            )
        elif "\\" in line[max(column - 3, 0) : column]:
            remedy = "Write `/` in a path, or double each backslash."
    return UsageError(f"{file} is not valid {language}: {cause}.", remedy)


def _check_keys_are_unique(content: str) -> None:
    objects: list[set[str]] = []
    for token in _JSON_TOKEN.finditer(content):
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            objects.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in objects[-1]:
                raise json.JSONDecodeError(f"an object has the key `{key}` twice", content, token.start())
            objects[-1].add(key)


def convert(table: Any, record: type[Record]) -> Record:
    """Returns the table as a record of this type. Raises Mistake if it does not fit."""
    converted: Record = _typed(_checked(table, msgspec.inspect.type_info(record), ()), record, ())
    return converted


def _checked(value: Any, expected: msgspec.inspect.Type, place: Place) -> Any:
    """Refuses unknown keys and choices, naming the nearest valid one. A choice may be in any letter case."""
    if isinstance(expected, msgspec.inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in expected.fields}
        for key in (key for key in value if key not in fields):
            raise Mistake((*place, key), f"unknown key `{_name((*place, key))}`.", suggest(key, fields))
        # Each table by itself, because msgspec's message would not say which lane it is.
        checked = {key: _checked(item, fields[key], (*place, key)) for key, item in value.items()}
        return _typed(checked, expected.cls, place)
    if isinstance(expected, msgspec.inspect.ListType) and isinstance(value, list):
        return [_checked(item, expected.item_type, (*place, number)) for number, item in enumerate(value)]
    if isinstance(expected, msgspec.inspect.DictType) and isinstance(value, dict):
        return {key: _checked(item, expected.value_type, (*place, key)) for key, item in value.items()}
    if isinstance(expected, msgspec.inspect.UnionType):
        lists = [option for option in expected.types if isinstance(option, msgspec.inspect.ListType)]
        options = lists if lists and isinstance(value, list) else expected.types
        return functools.reduce(lambda so_far, option: _checked(so_far, option, place), options, value)
    if isinstance(expected, msgspec.inspect.LiteralType):
        if (choice := str(value).strip().lower()) not in expected.values:
            raise Mistake(
                place, f"`{_name(place)}` cannot be `{value}`.", suggest(choice, map(str, expected.values))
            )
        return choice
    if isinstance(value, str) and ("\0" in value or len(value) > MAX_VALUE_CHARACTERS):
        why = "a NUL character" if "\0" in value else f"more than {MAX_VALUE_CHARACTERS:,} characters"
        raise Mistake(place, f"`{_name(place)}` has {why}.", "Mend it there.")
    if isinstance(value, float) and not math.isfinite(value):
        raise Mistake(place, f"`{_name(place)}` cannot be `{value}`.", "Write a number.")
    return value


def _typed(value: Any, record: type[Any], place: Place) -> Any:
    try:
        return msgspec.convert(value, record)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        place += tuple(key or int(number) for key, number in re.findall(r"\.(\w+)|\[(\d+)\]", path))
        problem = problem.replace("Object missing required field", "it needs the key")
        problem = problem.replace("`object`", "a table").replace("RFC3339 encoded ", "")
        raise Mistake(
            place,
            f"{f'`{_name(place)}`: ' if place else ''}{problem[0].lower()}{problem[1:]}.",
            "Mend it there. Text and versions go in quotes, and numbers do not. Write dates as 2027-03-31.",
        ) from error


def _name(place: Place) -> str:
    return "".join(f".{key}" if isinstance(key, str) else f" (entry {key + 1})" for key in place).lstrip(".")


def _line(data: bytes, place: Place) -> int:
    """Returns the line of the statement that says most about `place`, since tomllib keeps no lines."""

    def nearness(statement: tuple[Place, int]) -> int:
        return sum(itertools.takewhile(bool, map(operator.eq, statement[0], place)))

    return max(_statements(text.decode(data)), key=nearness, default=((), 1))[1]


def _statements(content: str) -> Iterator[tuple[Place, int]]:
    """Yields the place and the first line of each header and assignment of a valid TOML document."""
    table: Place = ()
    entries: collections.Counter[Place] = collections.Counter()
    start, line, depth, equals = 0, 1, 0, 0
    for token in _TOML_TOKEN.finditer(f"{content}\n"):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "=" and not equals:
            equals = token.start()
        elif token[0] == "\n" and not depth:
            statement = content[start : token.end()]
            if equals:
                yield (*table, *_keys(f"{content[start:equals]}= 0")), line
            elif statement.lstrip().startswith("["):
                table = _keys(statement)
                if statement.lstrip().startswith("[["):
                    entries[table] += 1
                    table = (*table, entries[table] - 1)
                yield table, line
            start, line, equals = token.end(), line + statement.count("\n"), 0


def _keys(statement: str) -> Place:
    keys, below = [], tomllib.loads(statement)
    while isinstance(below, dict) and below:
        [(key, below)] = below.items()
        keys.append(key)
    return tuple(keys)
