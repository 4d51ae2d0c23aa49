"""Settings that have the right types may still make no sense."""

import os
import re
from typing import Any

from msgspec.structs import replace

from draftgate.codes import ALL_RULES, OWN_NAME, rule_of, spelt
from draftgate.errors import UsageError, suggest
from draftgate.policy.reading import convert
from draftgate.policy.settings import Command, LaneSettings, Settings, is_path, words

SOUNDS_SECRET = re.compile("TOKEN|SECRET|PASS|PW|KEY|CREDENTIAL|AUTH", re.IGNORECASE)
EMBEDDED_PASSWORD = re.compile(
    r"(?:://[^/\s:@]*:(?=[^/\s@]+@)|\b(?:password|pwd|token)=)([^\s@;&]+)", re.IGNORECASE
)
_NAMES_A_CREDENTIAL = re.compile(
    r"(?:^|_)(?:TOKEN|SECRET|PASS(?:WORD|WD)?|(?:API|ACCESS|PRIVATE)?_?KEY|CREDENTIALS?)$|_SECRET_",
    re.IGNORECASE,
)


def load_settings(table: Any, file: str, written: bytes | None = None) -> Settings:
    settings = convert(table, Settings, file, written)
    settings = replace(
        settings, levels={spelt(code): level.lower() for code, level in settings.levels.items()}
    )
    lanes, upgrade = list(settings.lanes.values()), settings.upgrade
    commands = [
        *settings.prepare,
        *settings.commands,
        settings.tests.command,
        *(lane.command for lane in lanes),
    ]
    commands += settings.docs.build if settings.docs else []
    commands += (
        [upgrade.create, upgrade.check, None if isinstance(upgrade.rollback, bool) else upgrade.rollback]
        if upgrade
        else []
    )
    for command in (command for command in commands if command is not None):
        _check_command(command, file)
    for listed in (settings.tools, settings.tests.dependencies, *(lane.dependencies for lane in lanes)):
        for requirement in listed or ():
            _check_requirement(requirement, file)
    for name, lane in settings.lanes.items():
        _check_lane(name, lane, file)
    _check_own_checks(settings.checks, file)
    _check_paths(settings, file)
    if settings.tests.isolated:
        _check_no_credentials("tests", settings.tests.env, file)
    for name in (*settings.env, *settings.tests.env, *(name for lane in lanes for name in lane.env)):
        if "=" in name:
            raise UsageError(
                f"{file}: `env` holds names of variables, but `{name.partition('=')[0]}=...` has a value.",
                "List the name alone, and set the variable where you run draftgate.",
            )
    for code, level in settings.levels.items():
        if rule_of(code) is None:
            raise UsageError(
                f"{file}: `levels` names the unknown finding code `{code}`.",
                suggest(code, ALL_RULES, "Use a code as the report prints it."),
            )
        if level != "error":
            raise UsageError(
                f"{file}: `levels` can only raise `{code}` to `error`, not set it to `{level}`.",
                "To accept a finding, add a [[finding]] entry with a reason to release/exceptions.toml.",
            )
    return settings


def _check_lane(name: str, lane: LaneSettings, file: str) -> None:
    if not OWN_NAME.fullmatch(name):
        raise UsageError(f"{file}: `{name}` cannot name a lane.", "Use letters, digits, `-` and `_`.")
    if lane.layer == "manual":
        if not lane.steps or lane.command is not None or lane.safety:
            raise UsageError(
                f"{file}: the manual lane `{name}` needs `steps`, and can have no `command` and no `safety`.",
                'Write `steps = [{ action = "...", expect = "..." }]`.',
            )
    elif lane.command is None or lane.steps:
        raise UsageError(
            f"{file}: the lane `{name}` needs a `command`, and can have no `steps`.",
            'Give it one, or set `layer = "manual"`.',
        )
    if lane.layer == "deterministic":
        _check_no_credentials(f"the lane `{name}`", lane.env, file)


def _check_no_credentials(owner: str, names: list[str], file: str) -> None:
    for name in (
        name
        for name in names
        if _NAMES_A_CREDENTIAL.search(name) or EMBEDDED_PASSWORD.search(os.environ.get(name, ""))
    ):
        raise UsageError(
            f"{file}: {owner} is deterministic, so it gets no credential such as {name}.",
            "Move what needs it to a live lane.",
        )


def _check_own_checks(references: list[str], file: str) -> None:
    functions = [reference.rpartition(":")[2] for reference in references]
    for reference, function in zip(references, functions, strict=True):
        if (
            not reference.endswith(f".py:{function}")
            or not OWN_NAME.fullmatch(function)
            or functions.count(function) > 1
        ):
            raise UsageError(
                f"{file}: `{reference}` does not name one check.",
                "Write `FILE.py:FUNCTION`, with another function's name for each.",
            )


def _check_paths(settings: Settings, file: str) -> None:
    paths = [
        settings.tests.junit,
        *(lane.junit for lane in settings.lanes.values()),
        *(each.rpartition(":")[0] for each in settings.checks),
    ]
    paths += [
        settings.docs.html if settings.docs else None,
        settings.fixtures.manifest if settings.fixtures else None,
        settings.ledger.file if settings.ledger else None,
    ]
    for path in filter(None, paths):
        if re.match(r"[/\\]|[A-Za-z]:", path) or ".." in re.split(r"[/\\]", path):
            raise UsageError(
                f"{file}: `{path}` is outside the project.", "Name a path from the project's folder."
            )
    try:
        re.compile(settings.ledger.pattern if settings.ledger else "")
    except re.error as error:
        raise UsageError(
            f"{file}: `ledger.pattern` is no regular expression: {error}.", "Mend it there."
        ) from error


def _check_command(command: Command, file: str) -> None:
    try:
        split = words(command)
    except ValueError as error:
        raise UsageError(
            f"{file}: the command `{command}` cannot be split: {error}.",
            "Close the quotes, or write the command as a list of arguments.",
        ) from error
    if not split or not split[0]:
        raise UsageError(f"{file}: a command is empty.", "Remove it, or name a program.")


def _check_requirement(requirement: str, file: str) -> None:
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        if not is_path(requirement):
            Requirement(requirement)
    except InvalidRequirement as error:
        raise UsageError(
            f"{file}: `{requirement}` is not a requirement.",
            "Write a name with an optional version (`pytest>=8`), a folder (`./plugin`) or `-r FILE`.",
        ) from error
