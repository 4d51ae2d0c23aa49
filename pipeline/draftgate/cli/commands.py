"""What each command does with its arguments. Each imports only what it needs."""

import argparse
import io
import shlex
import sys

from draftgate import text
from draftgate.errors import UsageError
from draftgate.gate.request import Request
from draftgate.gate.session import Finished
from draftgate.report import terminal
from draftgate.report.progress import Progress, transfer
from draftgate.report.screen import Screen, line
from draftgate.scan.redaction import Redactor
from draftgate.tools import git

# A second run needs a folder of its own, and a draft needs every check.
_NOT_REPEATED = ("--out", "--only")


def run(arguments: argparse.Namespace, options: list[str], launcher: str) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if arguments.command == "download-advisories":
        return _download(arguments)
    progress = Progress(Screen(sys.stderr))
    with git.inherited_variables_hidden():
        finished = _COMMANDS[arguments.command](arguments, progress)
    if arguments.json:
        sys.stdout.flush()
        sys.stdout.buffer.write(finished.stored_report)
        sys.stdout.flush()
    screen = Screen(sys.stderr if arguments.json else sys.stdout)
    screen.show(*terminal.summary(finished.report, finished.folder.path, again=_again(launcher, options)))
    return finished.exit_code


def _again(launcher: str, options: list[str]) -> str:
    kept = [
        word
        for before, word in zip(["", *options], options, strict=False)
        if before not in _NOT_REPEATED and word.partition("=")[0] not in _NOT_REPEATED
    ]
    # An address may hold a password.
    return Redactor()(f"{launcher} {shlex.join(kept)}") if kept else launcher.removesuffix(" --")


def _check(arguments: argparse.Namespace, progress: Progress) -> Finished:
    from draftgate.gate import check

    request = Request(
        arguments.project,
        arguments.ref,
        arguments.policy,
        arguments.out,
        arguments.advisories,
        arguments.tag,
        tuple(arguments.waive),
        tuple(name.strip() for names in arguments.only for name in names.split(",")),
    )
    return check.run(request, progress)


def _scan(arguments: argparse.Namespace, progress: Progress) -> Finished:
    from draftgate.gate import scan

    request = Request(arguments.project, arguments.ref, arguments.policy, arguments.out)
    return (
        scan.of_paths(request, arguments.paths, progress)
        if arguments.paths
        else scan.of_commit(request, progress)
    )


def _audit(arguments: argparse.Namespace, progress: Progress) -> Finished:
    from draftgate.gate import audit

    if arguments.last_release and arguments.ref != "HEAD":
        raise UsageError("--last-release and --ref each name a commit.", "Give one or the other.")
    ref = audit.last_release(arguments.project) if arguments.last_release else arguments.ref
    request = Request(arguments.project, ref, arguments.policy, arguments.out, arguments.advisories)
    if arguments.lock:
        return audit.of_lock(request, arguments.lock, arguments.since, progress)
    return audit.of_commit(request, arguments.since, progress)


def _download(arguments: argparse.Namespace) -> int:
    from draftgate.advisories import download

    with transfer(Screen(sys.stderr), f"{arguments.ecosystem} advisories") as progress:
        path, total = download.download(
            arguments.url or download.DEFAULT_ADDRESS, arguments.ecosystem, arguments.folder, progress
        )
    use = shlex.quote(str(arguments.folder))
    Screen(sys.stdout).show(
        line(text.one_line(f"{text.count(total, 'record')} are in {path}. Use them with: --advisories {use}"))
    )
    return 0


_COMMANDS = {"audit": _audit, "check": _check, "scan": _scan}
