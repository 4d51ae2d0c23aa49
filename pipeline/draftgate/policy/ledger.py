"""The ledger: requirements, each tied to the checks or test cases that show it."""

from typing import Literal

from msgspec import Struct

from draftgate.errors import UsageError
from draftgate.model import Layer
from draftgate.policy.reading import convert, parse_toml


class Requirement(Struct, frozen=True):
    id: str
    text: str = ""
    layer: Layer = "deterministic"
    status: Literal["pass", "open"] = "pass"
    checks: list[str] = []
    cases: list[str] = []


class _Ledger(Struct, frozen=True):
    requirement: list[Requirement] = []


def parse(data: bytes | None, file: str) -> list[Requirement]:
    if data is None:
        raise UsageError(
            f"The ledger {file} does not exist.", "Commit it, or mend `file` under [tool.draftgate.ledger]."
        )
    return convert(parse_toml(data, file), _Ledger, file, data).requirement
