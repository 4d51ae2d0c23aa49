"""The commands that ask what has been published."""

import argparse
import sys

from draftgate.forges.connecting import connect
from draftgate.gate.stored import verified_draft
from draftgate.report.screen import Screen, line, say


def confirm(arguments: argparse.Namespace) -> int:
    from draftgate.gate import confirm

    confirm.confirm(verified_draft(arguments.folder), arguments.wait, say)
    return 0


def supported(arguments: argparse.Namespace) -> int:
    """Prints each ref with the name of its line, for a script to read. All else goes to standard error."""
    from draftgate.gate.releases import Releases

    store = arguments.forge and connect(
        arguments.forge, arguments.repo, arguments.url, allow_http=arguments.allow_http, on_wait=aside
    )
    for release in Releases(arguments.project, None, store, aside).supported():
        sys.stdout.buffer.write(f"{release.ref} {release.line}\n".encode())
    return 0


def aside(words: str) -> None:
    Screen(sys.stderr).show(line(words))
