"""Reading a hand-written file into typed records, with messages that say where and what."""

import collections
import functools
import json
import re
import tomllib
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from draftgate import text
from draftgate.errors import UsageError, suggest

Record = TypeVar("Record", bound=msgspec.Struct)

MAX_FILE_BYTES = 4 << 20


def parse_toml(data: bytes, file: str) -> dict[str, Any]:
    try:
        return tomllib.loads(_decoded(data, file))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}.", "Mend it there, and commit it.") from error


def parse_json(data: bytes, file: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if twice := [key for key, times in collections.Counter(key for key, _ in pairs).items() if times > 1]:
            raise ValueError(f"an object has the key `{twice[0]}` twice")
        return dict(pairs)

    try:
        return json.loads(_decoded(data, file), object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON: {error}.", "Mend it there.") from error


def _decoded(data: bytes, file: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(
            f"{file} is larger than {MAX_FILE_BYTES >> 20} MiB.", "Check that it is the right file."
        )
    return text.decode(data)


def convert(table: Any, record: type[Record], file: str, written: bytes | None = None) -> Record:
    """`written` is the file's content, to find the line of a mistake in."""
    try:
        return msgspec.convert(_checked(table, msgspec.inspect.type_info(record), ""), record)
    except _Mistake as mistake:
        raise UsageError(
            f"{file}{_line(written, mistake.place)}: {mistake.message}", mistake.remedy
        ) from None
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        place = re.sub(r"\[(\d+)\]", lambda index: f" (entry {int(index[1]) + 1})", path.strip("`."))
        problem = problem.replace("Object missing required field", "it needs the key").replace(
            "`object`", "a table"
        )
        raise UsageError(
            f"{file}{_line(written, path.strip('`'))}: "
            f"{f'`{place}`: ' if place else ''}{problem[0].lower()}{problem[1:]}.",
            "Mend it there, and commit it. Text and versions go in quotes; dates are written 2027-03-31.",
        ) from error


class _Mistake(UsageError):
    def __init__(self, place: str, message: str, remedy: str) -> None:
        super().__init__(message, remedy)
        self.place = place


def _checked(value: Any, expected: msgspec.inspect.Type, place: str) -> Any:
    """Refuses unknown keys and choices, naming the nearest valid one. A choice may be in any letter case."""
    name = re.sub(r"\[\d+\]", "", place).lstrip(".")
    if isinstance(expected, msgspec.inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in expected.fields}
        for key in (key for key in value if key not in fields):
            raise _Mistake(
                f"{place}.{key}", f"unknown key `{f'{name}.{key}'.lstrip('.')}`.", suggest(key, fields)
            )
        return {key: _checked(item, fields[key], f"{place}.{key}") for key, item in value.items()}
    if isinstance(expected, msgspec.inspect.ListType) and isinstance(value, list):
        return [_checked(item, expected.item_type, f"{place}[{number}]") for number, item in enumerate(value)]
    if isinstance(expected, msgspec.inspect.DictType) and isinstance(value, dict):
        return {key: _checked(item, expected.value_type, f"{place}.{key}") for key, item in value.items()}
    if isinstance(expected, msgspec.inspect.UnionType):
        return functools.reduce(lambda so_far, option: _checked(so_far, option, place), expected.types, value)
    if isinstance(expected, msgspec.inspect.LiteralType):
        if (choice := str(value).strip().lower()) not in expected.values:
            raise _Mistake(
                place, f"`{name}` cannot be `{value}`.", suggest(choice, map(str, expected.values))
            )
        return choice
    return value


def _line(written: bytes | None, place: str) -> str:
    """tomllib keeps no lines, so each key of the path is looked for below the one before it."""
    content = text.decode(written or b"")
    position = max(content.find("[tool.draftgate"), 0)
    start = None
    for key, index in re.findall(r"([^.\[\]]+)(?:\[(\d+)\])?", place):
        found = [
            each.start()
            for each in re.compile(rf"(?m)^[^#\n]*?(?<![\w-]){re.escape(key)}\W?(?= *[=.\]])").finditer(
                content, position
            )
        ]
        is_repeated = index and len(found) > int(index) and content.startswith("[[", found[0])
        start = position = found[int(index) if is_repeated else 0] if found else position
    return f", line {content.count(chr(10), 0, start) + 1}" if content and start is not None else ""
