"""Reading the command line: bad usage becomes an error with a remedy."""

import argparse
import os
from typing import NoReturn

from draftgate import __version__
from draftgate.cli.commands import COMMANDS
from draftgate.errors import UsageError, suggest


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def parser_of(command: str) -> argparse.ArgumentParser:
    summary = COMMANDS[command].summary
    parser = _ArgumentParser(
        prog=f"draftgate {command}", description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
    )
    # A review either writes its template or reads its decisions.
    either = parser.add_mutually_exclusive_group() if command == "review" else parser
    for name, keywords in COMMANDS[command].options:
        (either if name in ("--template", "--decisions") else parser).add_argument(name, **keywords)
        if name == "--advisories":
            parser.set_defaults(advisories=os.environ.get("DRAFTGATE_ADVISORIES"))
    return parser


def parse(words: list[str]) -> argparse.Namespace | None:
    """Returns the arguments, or None after printing the help or the version that the words asked for."""
    if words and not words[0].startswith("-") and words[0] not in COMMANDS:
        raise UsageError(f"There is no command `{words[0]}`.", suggest(words[0], COMMANDS))
    try:
        if not words or words[0] not in COMMANDS:
            _overview().parse_args(words)
            raise UsageError("The command must come first.", "See `draftgate --help`.")
        parser = parser_of(words[0])
        arguments, unknown = parser.parse_known_args(words[1:], argparse.Namespace(command=words[0]))
    except SystemExit:
        return None
    if unknown:
        remedy = suggest(
            unknown[0].partition("=")[0], parser._option_string_actions, f"See `{parser.prog} --help`."
        )
        raise UsageError(f"`{arguments.command}` does not take `{unknown[0]}`.", remedy)
    if getattr(arguments, "public_log", False) and arguments.json:
        raise UsageError(
            "--json would print the places that --public-log leaves out.", "Give one or the other."
        )
    summary = getattr(arguments, "summary", None)
    if summary and (summary.is_dir() or not summary.parent.is_dir()):
        raise UsageError(f"--summary: {summary} cannot be written.", "Name a file in a folder that exists.")
    return arguments


def _overview() -> argparse.ArgumentParser:
    listed = (f"  {name:<21}{command.summary}" for name, command in COMMANDS.items())
    parser = _ArgumentParser(
        prog="draftgate",
        description="Checks one commit, and ends in a draft. It never publishes.",
        epilog="commands:\n" + "\n".join(listed),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"draftgate {__version__}")
    parser.add_argument("command", metavar="COMMAND", help="one of those below; each has its own --help")
    return parser
