"""OSV records, as far as an audit reads them."""

from typing import Any

import msgspec
from msgspec import Struct


class Event(Struct, frozen=True, omit_defaults=True):
    introduced: str | None = None
    fixed: str | None = None
    last_affected: str | None = None
    limit: str | None = None


class Range(Struct, frozen=True):
    type: str
    events: list[Event]


class Package(Struct, frozen=True):
    ecosystem: str = ""
    name: str = ""


class Score(Struct, frozen=True):
    type: str = ""
    score: str | float = ""


class Labels(Struct, frozen=True):
    severity: Any = None


class Affected(Struct, frozen=True):
    package: Package | None = None
    ranges: list[Range] | None = None
    versions: list[str] | None = None
    severity: list[Score] | None = None
    database_specific: Labels | None = None
    ecosystem_specific: Labels | None = None


class Record(Struct, frozen=True):
    id: str
    modified: str = ""
    withdrawn: str | None = None
    aliases: list[str] | None = None
    summary: str | None = None
    severity: list[Score] | None = None
    affected: list[Affected] | None = None
    database_specific: Labels | None = None

    @property
    def ids(self) -> list[str]:
        return [self.id, *(self.aliases or ())]


class BadRecord(Exception):
    pass


def parse(data: bytes, *, is_yaml: bool = False) -> list[Record]:
    """A file's records: one, a list, or a query's reply."""
    try:
        document = _load_yaml(data) if is_yaml else msgspec.json.decode(data)
        if isinstance(document, dict):
            document = document.get("vulns", [document])
        return msgspec.convert(document, list[Record])
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise BadRecord(str(error)) from error


def _load_yaml(data: bytes) -> Any:
    import yaml

    try:
        # Every scalar stays text: the version 1.10 is not the number 1.1.
        return _without_nulls(yaml.load(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except yaml.YAMLError as error:
        raise BadRecord(" ".join(str(error).split())) from error


def _without_nulls(document: Any) -> Any:
    if isinstance(document, dict):
        return {
            key: _without_nulls(value) for key, value in document.items() if value not in ("", "null", "~")
        }
    return [*map(_without_nulls, document)] if isinstance(document, list) else document
