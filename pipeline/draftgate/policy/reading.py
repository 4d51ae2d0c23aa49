"""Reading a hand-written file into typed records, with messages that say where and what."""

import collections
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
    except (tomllib.TOMLDecodeError, RecursionError) as error:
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


def convert(table: Any, record: type[Record], file: str) -> Record:
    _check_names(table, msgspec.inspect.type_info(record), file, "")
    try:
        return msgspec.convert(table, record)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        place = re.sub(r"\[(\d+)\]", lambda index: f" (entry {int(index[1]) + 1})", place.strip("`."))
        problem = problem.replace("Object missing required field", "it needs the key").replace(
            "`object`", "a table"
        )
        raise UsageError(
            f"{file}: {f'`{place}`: ' if place else ''}{problem[0].lower()}{problem[1:]}.",
            "Mend it there, and commit it. Text and versions go in quotes; dates are written 2027-03-31.",
        ) from error


def _check_names(value: Any, expected: msgspec.inspect.Type, file: str, place: str) -> None:
    """Refuse unknown keys and choices, naming the nearest valid one."""
    if isinstance(expected, msgspec.inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in expected.fields}
        for key, item in value.items():
            name = f"{place}.{key}".lstrip(".")
            if key not in fields:
                raise UsageError(f"{file}: unknown key `{name}`.", suggest(key, fields))
            _check_names(item, fields[key], file, name)
    elif isinstance(expected, msgspec.inspect.ListType) and isinstance(value, list):
        for item in value:
            _check_names(item, expected.item_type, file, place)
    elif isinstance(expected, msgspec.inspect.DictType) and isinstance(value, dict):
        for key, item in value.items():
            _check_names(item, expected.value_type, file, f"{place}.{key}")
    elif isinstance(expected, msgspec.inspect.UnionType):
        for option in expected.types:
            _check_names(value, option, file, place)
    elif isinstance(expected, msgspec.inspect.LiteralType) and value not in expected.values:
        raise UsageError(
            f"{file}: `{place}` cannot be `{value}`.", suggest(str(value), map(str, expected.values))
        )
