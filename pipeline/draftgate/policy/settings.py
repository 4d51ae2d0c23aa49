"""A project's settings: `[tool.draftgate]` in pyproject.toml, or release/policy.toml."""

import shlex
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from draftgate.codes import ALL_RULES
from draftgate.errors import UsageError, suggest
from draftgate.policy.reading import convert

Command = str | list[str]
Seconds = Annotated[float, Meta(gt=0)]
Positive = Annotated[int, Meta(gt=0)]


class TestSettings(Struct, frozen=True):
    command: Command | None = None
    dependencies: list[str] | None = None
    env: list[str] = []
    junit: str | None = None
    timeout: Seconds = 900


class AuditSettings(Struct, frozen=True):
    fail_on: Literal["low", "moderate", "high", "critical"] = "high"
    source: str | None = None
    extras: list[str] | None = None
    private: list[str] = []
    timeout: Seconds = 300


class ScanSettings(Struct, frozen=True):
    max_depth: Positive = 12
    max_expanded_mb: Positive = 4096
    max_ratio: Positive = 500
    max_members: Positive = 250_000


class FileSettings(Struct, frozen=True):
    generated: list[str] = []
    allowed_dependencies: list[str] | None = None
    max_mb: Annotated[float, Meta(gt=0)] = 100


class Settings(Struct, frozen=True):
    kind: Literal["package"] = "package"
    python: str | None = None
    prepare: list[Command] = []
    commands: list[Command] = []
    tools: list[str] | None = None
    env: list[str] = []
    timeout: Seconds = 900
    platforms: list[Literal["linux", "macos", "windows"]] = []
    require_approval: bool = False
    levels: dict[str, str] = {}
    tests: TestSettings = TestSettings()
    audit: AuditSettings = AuditSettings()
    scan: ScanSettings = ScanSettings()
    files: FileSettings = FileSettings()


def words(command: Command) -> list[str]:
    """A command's arguments. A string is split as a POSIX shell would, on every system."""
    return shlex.split(command) if isinstance(command, str) else command


def is_path(requirement: str) -> bool:
    """In a list of dependencies: a folder of the repository, or `-r FILE`, rather than a package's name."""
    return requirement.startswith((".", "-r ", "-e "))


def load_settings(table: Any, file: str) -> Settings:
    settings = convert(table, Settings, file)
    test_command = [] if settings.tests.command is None else [settings.tests.command]
    for command in (*settings.prepare, *settings.commands, *test_command):
        _check_command(command, file)
    for requirement in (*(settings.tools or ()), *(settings.tests.dependencies or ())):
        _check_requirement(requirement, file)
    for name in (*settings.env, *settings.tests.env):
        if "=" in name:
            raise UsageError(
                f"{file}: `env` holds names of variables, but `{name.partition('=')[0]}=...` has a value.",
                "List the name alone, and set the variable where you run draftgate.",
            )
    for code, level in settings.levels.items():
        if code not in ALL_RULES:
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
