"""Settings that have the right types may still make no sense."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from draftgate.codes import ALL_RULES, OWN_NAME, rule_of
from draftgate.errors import suggest
from draftgate.policy.reading import Mistake, Place, convert
from draftgate.policy.settings import Command, LaneSettings, Settings, is_path, words

SOUNDS_SECRET = re.compile("TOKEN|SECRET|PASS|PW|KEY|CREDENTIAL|AUTH", re.IGNORECASE)
EMBEDDED_PASSWORD = re.compile(
    r"(?:://[^/\s:@]*:(?=[^/\s@]+@)|\b(?:password|pwd|token)=)([^\s@;&]+)", re.IGNORECASE
)
_NAMES_A_CREDENTIAL = re.compile(
    r"(?:^|_)(?:TOKEN|SECRET|PASS(?:WORD|WD)?|(?:API|ACCESS|PRIVATE)?_?KEY|CREDENTIALS?)$|_SECRET_",
    re.IGNORECASE,
)


def load_settings(table: Any) -> Settings:
    """Returns the table as settings. Raises Mistake for one that is mistyped or makes no sense."""
    settings = convert(table, Settings)
    for place, command in _commands(settings):
        _check_command(place, command)
    for place, requirement in _items(settings, "tools", "dependencies"):
        _check_requirement(place, requirement)
    for place, name in _items(settings, "env", "env"):
        if "=" in name:
            raise Mistake(
                place,
                f"`env` holds names of variables, but `{name.partition('=')[0]}=...` has a value.",
                "List the name alone, and set the variable where you run draftgate.",
            )
    _check_runtimes(settings.runtimes.versions if isinstance(settings.runtimes.versions, list) else [])
    _check_lanes(settings.lanes)
    _check_own_checks(settings.checks)
    if settings.tests.isolated:
        _check_no_credentials(("tests", "env"), "tests", settings.tests.env)
    for code, level in settings.levels.items():
        check_code(("levels", code), settings.spelt(code))
        if level.strip().lower() != "error":
            raise Mistake(
                ("levels", code),
                f"`levels` can only raise `{code}` to `error`, not set it to `{level}`.",
                "To accept a finding, add a [[finding]] entry with a reason to release/exceptions.toml.",
            )
    try:
        re.compile(settings.ledger.pattern if settings.ledger else "")
    except (re.error, OverflowError, RecursionError) as error:
        raise Mistake(
            ("ledger", "pattern"), f"`ledger.pattern` is no regular expression: {error}.", "Mend it there."
        ) from error
    return replace(
        _with_plain_paths(settings), levels=dict.fromkeys(map(settings.spelt, settings.levels), "error")
    )


def check_code(place: Place, code: str) -> None:
    if rule_of(code) is None:
        raise Mistake(
            place,
            f"unknown finding code `{code}`.",
            suggest(code, ALL_RULES, "Use a code as the report prints it."),
        )


def _commands(settings: Settings) -> Iterator[tuple[Place, Command]]:
    given: dict[Place, list[Command | bool | None]] = {
        ("prepare",): [*settings.prepare],
        ("commands",): [*settings.commands],
        ("tests", "setup"): [*settings.tests.setup],
        ("tests", "command"): [settings.tests.command],
        **{("lanes", name, "command"): [lane.command] for name, lane in settings.lanes.items()},
        ("docs", "build"): [*settings.docs.build] if settings.docs else [],
        **{
            ("upgrade", key): [getattr(settings.upgrade, key, None)]
            for key in ("create", "check", "rollback")
        },
    }
    return (
        (place, command) for place in given for command in given[place] if isinstance(command, str | list)
    )


def _items(settings: Settings, at_the_top: str, in_a_lane: str) -> Iterator[tuple[Place, str]]:
    """Yields each item, with its place, of a list that the settings, the tests and each lane have."""
    given: dict[Place, list[str] | None] = {
        (at_the_top,): getattr(settings, at_the_top),
        ("tests", in_a_lane): getattr(settings.tests, in_a_lane),
        **{("lanes", name, in_a_lane): getattr(lane, in_a_lane) for name, lane in settings.lanes.items()},
    }
    return ((place, item) for place, listed in given.items() for item in listed or ())


def _check_runtimes(versions: list[str | int | float]) -> None:
    for version in versions:
        if isinstance(version, float):
            message = f"`runtimes.versions` has {version} as a number, and TOML reads 3.10 as 3.1."
            raise Mistake(("runtimes", "versions"), message, 'Put each version in quotes: ["3.9", "3.10"].')
        if not re.fullmatch(r"[0-9]{1,4}(?:\.[0-9]{1,4}){0,2}", str(version)):
            message = f"`{version}` in `runtimes.versions` is no version."
            raise Mistake(("runtimes", "versions"), message, 'Write numbers alone, as in "3.9" or "18".')


def _check_lanes(lanes: dict[str, LaneSettings]) -> None:
    by_lowercase: dict[str, str] = {}
    for name, lane in lanes.items():
        place = ("lanes", name)
        if not OWN_NAME.fullmatch(name):
            raise Mistake(place, f"`{name}` cannot name a lane.", "Use letters, digits, `-` and `_`.")
        # Their logs would be one file on macOS and Windows.
        if (other := by_lowercase.setdefault(name.lower(), name)) != name:
            raise Mistake(place, f"the lanes `{other}` and `{name}` differ only in case.", "Rename one.")
        if lane.layer == "manual":
            if not lane.steps or lane.command is not None or lane.safety:
                raise Mistake(
                    place,
                    f"the manual lane `{name}` needs `steps`, and can have no `command` and no `safety`.",
                    'Write `steps = [{ action = "...", expect = "..." }]`.',
                )
        elif lane.command is None or lane.steps:
            raise Mistake(
                place,
                f"the lane `{name}` needs a `command`, and can have no `steps`.",
                'Give it one, or set `layer = "manual"`.',
            )
        if lane.layer == "deterministic":
            _check_no_credentials((*place, "env"), f"the lane `{name}`", lane.env)


def _check_no_credentials(place: Place, owner: str, names: list[str]) -> None:
    for name in names:
        if _NAMES_A_CREDENTIAL.search(name) or EMBEDDED_PASSWORD.search(os.environ.get(name, "")):
            raise Mistake(
                place,
                f"{owner} is deterministic, so it gets no credential such as {name}.",
                "Move what needs it to a live lane.",
            )


def _check_own_checks(references: list[str]) -> None:
    seen = set()
    for reference in references:
        file, _, function = reference.rpartition(":")
        if not file.endswith(".py") or not OWN_NAME.fullmatch(function) or function.lower() in seen:
            raise Mistake(
                ("checks",),
                f"`{reference}` does not name one check.",
                "Write `FILE.py:FUNCTION`, with another function's name for each.",
            )
        seen.add(function.lower())


def _with_plain_paths(settings: Settings) -> Settings:
    """Returns the settings with their paths as git spells them, whichever system they were written on."""
    lanes = {name: _with_plain_path(lane, "lanes", name, "junit") for name, lane in settings.lanes.items()}
    docs = _with_plain_path(settings.docs, "docs", "html")
    return replace(
        settings,
        checks=[_plain_path(("checks",), reference) for reference in settings.checks],
        packages=[*map(_package_pattern, settings.packages)],
        assets=list(dict.fromkeys(map(_asset_pattern, settings.assets))),
        tests=_with_plain_path(settings.tests, "tests", "junit"),
        lanes=lanes,
        docs=docs
        and replace(docs, required=[_plain_path(("docs", "required"), path) for path in docs.required]),
        fixtures=_with_plain_path(settings.fixtures, "fixtures", "manifest"),
        ledger=_with_plain_path(settings.ledger, "ledger", "file"),
    )


def _package_pattern(pattern: str) -> str:
    plain = _plain_path(("packages",), pattern.strip().removeprefix("!"))
    if not plain:
        raise Mistake(
            ("packages",), "`packages` has an empty pattern.", 'Write a folder, or "." for the root.'
        )
    return "!" * pattern.strip().startswith("!") + plain


def _asset_pattern(pattern: str) -> str:
    if (plain := _plain_path(("assets",), pattern.strip())) in ("", "."):
        raise Mistake(
            ("assets",), f"`{pattern}` in `assets` names no file.", 'Write a pattern, such as "out/*.zip".'
        )
    return plain


def _with_plain_path(table: Any, *place: str) -> Any:
    path = getattr(table, place[-1], None)
    return table if path is None else replace(table, **{place[-1]: _plain_path(place, path)})


def _plain_path(place: Place, path: str) -> str:
    plain = path.replace("\\", "/")
    if re.match(r"/|[A-Za-z]:", plain) or ".." in plain.split("/"):
        raise Mistake(place, f"`{path}` is outside the project.", "Name a path from the project's folder.")
    return plain and posixpath.normpath(plain)


def _check_command(place: Place, command: Command) -> None:
    try:
        split = words(command)
    except ValueError as error:
        raise Mistake(
            place,
            f"the command `{command}` cannot be split: {error}.",
            "Close the quotes, or write the command as a list of arguments.",
        ) from error
    if not split or not split[0]:
        raise Mistake(place, "a command is empty.", "Remove it, or name a program.")


def _check_requirement(place: Place, requirement: str) -> None:
    from packaging.requirements import Requirement

    try:
        if not is_path(requirement):
            Requirement(requirement)
    except (ValueError, RecursionError) as error:
        raise Mistake(
            place,
            f"`{requirement}` is not a requirement.",
            "Write a name with an optional version (`pytest>=8`), a folder (`./plugin`) or `-r FILE`.",
        ) from error
