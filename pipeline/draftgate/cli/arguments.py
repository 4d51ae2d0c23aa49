"""Reading the command line: bad usage becomes an error with a remedy."""

import argparse
from typing import NoReturn

from draftgate import __version__
from draftgate.cli.commands import COMMANDS
from draftgate.errors import UsageError, suggest


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def parser_of(command: str) -> argparse.ArgumentParser:
    summary = COMMANDS[command].summary
    parser = _Parser(
        prog=f"draftgate {command}", description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
    )
    COMMANDS[command].add_options(parser)
    return parser


def parse(words: list[str]) -> argparse.Namespace | None:
    """None if the words only asked for help or the version, which has then been printed."""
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
    return arguments


def _overview() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="draftgate",
        description="Checks one commit, and ends in a draft. It never publishes.",
        epilog="commands:\n" + "\n".join(f"  {name:<21}{each.summary}" for name, each in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"draftgate {__version__}")
    parser.add_argument("command", metavar="COMMAND", help="one of those below; each has its own --help")
    return parser
