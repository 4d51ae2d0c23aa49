"""The options of a run, as its report keeps them. Anyone may come to read that report."""

import argparse
import os
import re
from pathlib import Path

from draftgate.cli.commands import COMMANDS
from draftgate.model import Invocation

# A second run needs a folder of its own, and a draft needs every check. The others only shape the output.
_NOT_REPEATED = ("--out", "--only", "--json", "--verbose", "--public-log", "--summary")


def of(arguments: argparse.Namespace) -> Invocation:
    options: dict[str, list[str]] = {}
    paths: dict[str, list[str]] = {}
    withheld = []
    for name, values in _given(arguments).items():
        if any(_is_path(name, value) for value in values):
            # The shell leaves the tilde of `--advisories=~/osv` alone.
            paths[name] = [str(Path(os.path.expanduser(str(value))).resolve()) for value in values]  # noqa: PTH111
            withheld.append(name)
        elif name == "--advisories" and _may_hold_a_password(str(values[0])):
            withheld.append(name)
        else:
            options[name] = [str(value) for value in values]
    if getattr(arguments, "public_log", False):
        return Invocation(options, withheld=withheld)
    if session := re.fullmatch(r"nox -s (.+) --", arguments.launcher):
        return Invocation(options, paths, withheld, session[1], str(Path.cwd()))
    return Invocation(options, paths, withheld)


def _given(arguments: argparse.Namespace) -> dict[str, list[object]]:
    """Returns the values of the project's folder, and of each option that was typed. A flag has none."""
    typed = {word.partition("=")[0] for word in arguments.options} | {"--project"}
    given = {}
    for name, keywords in COMMANDS[arguments.command].options:
        value = getattr(arguments, keywords.get("dest", name.lstrip("-").replace("-", "_")))
        if value and name not in _NOT_REPEATED and (name in typed or not name.startswith("-")):
            given[name] = [] if value is True else value if isinstance(value, list) else [value]
    return given


def _is_path(name: str, value: object) -> bool:
    if name == "--advisories":
        return not str(value).lower().startswith(("http://", "https://"))
    return value != "none" if name == "--previous" else isinstance(value, Path)


def _may_hold_a_password(address: str) -> bool:
    return any(sign in address for sign in "@?#")
