"""The `draftgate` command. The one place where errors become messages and exit codes."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from draftgate.cli.arguments import parse
from draftgate.cli.commands import COMMANDS
from draftgate.errors import GateError, Refused, UsageError
from draftgate.filesystem import disk
from draftgate.programs import interrupts

REFUSED, BAD_USAGE, UNFINISHED, INTERRUPTED = 1, 2, 3, 130


def main(argv: Sequence[str] | None = None, *, launcher: str | None = None) -> int:
    """Runs a command, and returns its exit code. `launcher` is how it was started, if not as `draftgate`."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        arguments = parse(words)
        if arguments is None:
            return 0
        arguments.options, arguments.launcher = words[1:], launcher or f"draftgate {arguments.command}"
        return _run(arguments)
    except Refused as error:
        return _fail(error, REFUSED)
    except UsageError as error:
        return _fail(error, BAD_USAGE)
    except GateError as error:
        return _fail(error, UNFINISHED)
    except BrokenPipeError:
        return UNFINISHED
    except OSError as error:
        return _fail(disk.refusal(error), UNFINISHED)
    except KeyboardInterrupt:
        return INTERRUPTED


def console_script() -> int:
    """Runs `main` in a process of its own, where collecting garbage at the start and the end is time lost."""
    if sys.getfilesystemencoding() == "ascii":
        # No file name with an accent could be opened.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(50_000)
    # Here too, so that a late signal cannot change how the process ends.
    with interrupts.handled():
        exit_code = main()
        gc.freeze()
        if exit_code == INTERRUPTED:
            # Python would wait for a thread whose server has stalled.
            for stream in (sys.stdout, sys.stderr):
                stream.flush()
            os._exit(exit_code)
    return exit_code


def _run(arguments: argparse.Namespace) -> int:
    from draftgate.programs import git

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to a pipe in a code page that no CI log is read in.
            is_code_page = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if is_code_page else None, errors="backslashreplace")
    module = importlib.import_module(f"draftgate.cli.{COMMANDS[arguments.command].module}")
    try:
        with interrupts.handled(), git.inherited_variables_hidden():
            exit_code: int = getattr(module, arguments.command.replace("-", "_"))(arguments)
    except GateError as error:
        if summary := getattr(arguments, "summary", None):
            from draftgate.report import job_summary

            job_summary.append(summary, job_summary.of_error(arguments.command, error))
        raise
    return exit_code


def _fail(error: GateError, exit_code: int) -> int:
    from draftgate.report.screen import Screen, line

    Screen(sys.stderr).show(line(("error: ", "bold red"), error.message), line(error.remedy))
    return exit_code
