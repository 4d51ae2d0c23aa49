"""The command line."""

import argparse
import os
from pathlib import Path
from typing import NoReturn

from draftgate import __version__
from draftgate.errors import UsageError, suggest


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def parse(words: list[str]) -> argparse.Namespace | None:
    """None if the words only asked for help or the version, which has then been printed."""
    parser = _Parser(
        prog="draftgate",
        description="Checks one commit, and ends in a draft. It never publishes.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"draftgate {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (summary, add_options) in _COMMANDS.items():
        add_options(
            commands.add_parser(
                name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
            )
        )

    if words and not words[0].startswith("-") and words[0] not in _COMMANDS:
        raise UsageError(f"There is no command `{words[0]}`.", suggest(words[0], _COMMANDS))
    try:
        arguments, unknown = parser.parse_known_args(words)
    except SystemExit:
        return None
    if unknown:
        options = commands.choices[arguments.command]._option_string_actions
        remedy = suggest(
            unknown[0].partition("=")[0], options, f"See `draftgate {arguments.command} --help`."
        )
        raise UsageError(f"`{arguments.command}` does not take `{unknown[0]}`.", remedy)
    return arguments


def _run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--project", type=Path, default=Path(), metavar="DIR", help="the project's folder (default: this one)"
    )
    add("--ref", default="HEAD", help="the commit to check (default: HEAD)")
    add(
        "--policy",
        type=Path,
        metavar="DIR",
        help="read settings and exceptions from this folder, not the commit",
    )
    add("--out", type=Path, metavar="DIR", help="the run folder, which must not exist (default: a new one)")
    add("--json", action="store_true", help="print report.json, and nothing else, on standard output")


def _advisories_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--advisories",
        default=os.environ.get("DRAFTGATE_ADVISORIES"),
        metavar="PATH|URL",
        help="OSV records, or an OSV API (default: DRAFTGATE_ADVISORIES, else osv.dev)",
    )


def _check_options(parser: argparse.ArgumentParser) -> None:
    _run_options(parser)
    _advisories_option(parser)
    add = parser.add_argument
    add("--tag", help="the release's tag; a new one is made in the fresh clone only")
    add("--previous", choices=["none"], help="`none`: make no comparison with an earlier release")
    add("--waive", action="append", default=[], metavar="CHECK=REASON", help="accept that a check cannot run")
    add(
        "--only",
        action="append",
        default=[],
        metavar="CHECK",
        help="run this check and what it needs; no draft",
    )


def _scan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="default: the commit and its history"
    )
    _run_options(parser)


def _audit_options(parser: argparse.ArgumentParser) -> None:
    _run_options(parser)
    _advisories_option(parser)
    add = parser.add_argument
    add("--lock", type=Path, metavar="FILE", help="audit this lock or requirements file, not a commit")
    add("--last-release", action="store_true", help="audit the project's highest version tag")
    add("--since", type=Path, metavar="RUN", help="say what has changed since this run, or its report.json")


def _download_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="where the data goes; give it to --advisories afterwards")
    add("--ecosystem", choices=["PyPI", "npm"], default="PyPI", help="default: PyPI")
    add("--url", metavar="BASE", help="a mirror of OSV's bulk data")


_COMMANDS = {
    "check": ("run the whole gate on one commit, and end in a local draft", _check_options),
    "audit": ("audit the production dependencies, and do nothing else", _audit_options),
    "download-advisories": ("download all of OSV's records, for use offline", _download_options),
    "scan": ("scan for secrets, and do nothing else", _scan_options),
}
