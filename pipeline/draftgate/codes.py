"""The checks, and their finding codes, as each check's codes.toml lists them."""

import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from draftgate.model import Finding, Level

_NAMED = ("lane", "custom")
OWN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}")
NEVER_WAIVED = ("checkout", "build", "packages")


class Rule(NamedTuple):
    level: Level
    exceptable: bool
    """Whether a `[[finding]]` entry may cover it."""
    meaning: str
    remedy: str
    """In general. A finding has a more exact one."""
    touches_the_lock: bool
    """Whether the remedy changes requirements, after which a lock is out of date."""


_LEVELS: dict[str, tuple[Level, bool]] = {
    "fatal": ("error", False),
    "error": ("error", True),
    "lasting-gap": ("gap", False),
    "gap": ("gap", True),
    "warning": ("warning", True),
}
_PACKAGE = Path(__file__).parent
_TABLES = {
    path.parent.name: tomllib.loads(path.read_text("utf-8"))
    for path in sorted(_PACKAGE.glob("checks/*/codes.toml"))
}
CHECKS = tuple(check for check in _TABLES if check not in _NAMED)
_BY_CHECK = {
    check: {
        name: Rule(
            *_LEVELS[rule["level"]], rule["meaning"], rule["remedy"], rule.get("touches_the_lock", False)
        )
        for name, rule in rules.items()
    }
    for check, rules in (_TABLES | tomllib.loads((_PACKAGE / "codes.toml").read_text("utf-8"))).items()
}
GENERAL_RULES = _BY_CHECK.pop("general")
RULES = {f"{check}.{name}": rule for check, rules in _BY_CHECK.items() for name, rule in rules.items()}
ALL_RULES = RULES | {f"{check}.{name}": rule for check in _TABLES for name, rule in GENERAL_RULES.items()}


def spelt(name: str) -> str:
    """A check's id or a code as reports have it. Only the name of a lane or a custom check has capitals."""
    family, colon, rest = name.strip().partition(":")
    own_name, dot, rule = rest.partition(".")
    return f"{family.lower()}{colon}{own_name}{dot}{rule.lower()}"


def is_check(name: str) -> bool:
    family, _, own_name = name.partition(":")
    return bool(OWN_NAME.fullmatch(own_name)) if family in _NAMED else name in CHECKS


def rule_of(code: str) -> Rule | None:
    """The codes of `lane:smoke` are listed under `lane`. A project's own check may have any."""
    check, _, name = code.rpartition(".")
    family = check.partition(":")[0]
    if check != family and not is_check(check):
        return None
    return ALL_RULES.get(f"{family}.{name}") or (
        ALL_RULES["custom.RULE"] if check.startswith("custom:") else None
    )


def finding(
    code: str, where: str, message: str, remedy: str, *, level: Level | None = None, **extra: Any
) -> Finding:
    """A finding at its code's usual level, unless `level` says otherwise."""
    rule = rule_of(code)
    assert rule is not None, code
    return Finding(code, level or rule.level, False, where, message, remedy, **extra)


def is_exceptable(code: str) -> bool:
    return bool((rule := rule_of(code)) and rule.exceptable)
