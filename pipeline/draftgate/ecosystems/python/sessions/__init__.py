"""A project's own test sessions, run unchanged in the one environment that has the wheel and the guard.

The programs that would make another environment, or install into it, are replaced by stand-ins (`inside`).
These run with the tests' variables and behind their boundary, and ask the gate for each install.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from draftgate.policy.settings import Command, words

_FURNISH_THEMSELVES = ("nox", "tox", "hatch", "uv", "uvx")
_EXPECT_A_DEVELOPER = ("make", "gmake", "just", "task", "invoke", "inv", "poe", "poetry", "pdm", "pipenv")


def program_of(command: Sequence[str]) -> tuple[str, list[str]]:
    """Returns the name of what a command starts, also through `python -m`, and its arguments."""
    name, arguments = PurePath(command[0]).name.removesuffix(".exe"), list(command[1:])
    if not re.fullmatch(r"python[\d.]*", name):
        return name, arguments
    while arguments and arguments[0].startswith("-") and arguments[0] != "-c":
        arguments = arguments[2:] if arguments[0] in ("-W", "-X") else arguments[1:]
    return (PurePath(arguments[0]).name, arguments[1:]) if arguments else (name, [])


def is_session(command: Sequence[str]) -> bool:
    return program_of(command)[0] in (*_FURNISH_THEMSELVES, *_EXPECT_A_DEVELOPER)


def needs_stand_ins(command: Sequence[str], setup: Iterable[Command]) -> bool:
    """Returns whether the tests or their setup would otherwise make, or install into, another environment."""
    before = [words(step) for step in setup]
    installs = any(re.fullmatch(r"pip[\d.]*", program_of(step)[0]) for step in before)
    return installs or any(map(is_session, (command, *before)))


def furnishes_itself(command: Sequence[str]) -> bool:
    """Returns whether the command says for itself which packages its tests need."""
    return program_of(command)[0] in _FURNISH_THEMSELVES
