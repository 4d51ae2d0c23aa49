"""The checks, and the finding codes that codes.toml lists."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from draftgate.model import Finding, Level

REQUIRED_CHECKS = (
    "checkout",
    "build",
    "version",
    "metadata",
    "commands",
    "install",
    "tests",
    "audit",
    "secrets",
    "history",
    "files",
    "sbom",
)
CHECKS = (*REQUIRED_CHECKS, "changes", "reproducible", "workflows")
NEVER_WAIVED = ("checkout", "build")


class Rule(NamedTuple):
    level: Level
    exceptable: bool
    """Whether a `[[finding]]` entry may cover it."""
    meaning: str
    remedy: str
    """In general. A finding has a more exact one."""


_LEVELS: dict[str, tuple[Level, bool]] = {
    "fatal": ("error", False),
    "error": ("error", True),
    "lasting-gap": ("gap", False),
    "gap": ("gap", True),
    "warning": ("warning", True),
}
_BY_CHECK = {
    check: {
        name: Rule(*_LEVELS[rule["level"]], rule["meaning"], rule["remedy"]) for name, rule in rules.items()
    }
    for check, rules in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
GENERAL_RULES = _BY_CHECK.pop("general")
RULES = {f"{check}.{name}": rule for check, rules in _BY_CHECK.items() for name, rule in rules.items()}
ALL_RULES = RULES | {f"{check}.{name}": rule for check in CHECKS for name, rule in GENERAL_RULES.items()}


def finding(
    code: str, where: str, message: str, remedy: str, *, level: Level | None = None, **extra: Any
) -> Finding:
    """A finding at its code's usual level, unless `level` says otherwise."""
    return Finding(code, level or ALL_RULES[code].level, False, where, message, remedy, **extra)
