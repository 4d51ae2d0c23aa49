"""The commands that make a run. Each imports only what it needs."""

import argparse
import sys
from typing import TYPE_CHECKING

from draftgate import text
from draftgate.cli import invocation
from draftgate.errors import UsageError
from draftgate.filesystem.files import write_whole
from draftgate.gate.session import Finished
from draftgate.products.subject import Request
from draftgate.programs import shell
from draftgate.report import job_summary, terminal
from draftgate.report.progress import Progress, transfer
from draftgate.report.public_log import without_secrets
from draftgate.report.screen import Screen, say

if TYPE_CHECKING:
    from draftgate.gate.listing import Update


def check(arguments: argparse.Namespace) -> int:
    from draftgate.gate import check

    return _present(check.run(_request(arguments), _progress(arguments)), arguments)


def build(arguments: argparse.Namespace) -> int:
    from draftgate.gate import check

    return _present(check.run_plan("build", _request(arguments), _progress(arguments))[0], arguments)


def scan(arguments: argparse.Namespace) -> int:
    from draftgate.gate import scan

    if arguments.paths:
        return _present(scan.of_paths(_request(arguments), arguments.paths, _progress(arguments)), arguments)
    return _present(scan.of_commit(_request(arguments), _progress(arguments)), arguments)


def audit(arguments: argparse.Namespace) -> int:
    from draftgate.gate import audit

    request = _request(arguments)
    if arguments.last_release:
        if arguments.ref != "HEAD":
            raise UsageError("--last-release and --ref each name a commit.", "Give one or the other.")
        from draftgate.cli.indexes import aside
        from draftgate.gate.releases import last_release

        request = request._replace(ref=last_release(arguments.project, arguments.policy, aside))
    if arguments.lock:
        return _present(
            audit.of_lock(request, arguments.lock, arguments.since, _progress(arguments)), arguments
        )
    return _present(audit.of_commit(request, arguments.since, _progress(arguments)), arguments)


def snapshot(arguments: argparse.Namespace) -> int:
    from draftgate.gate import snapshot

    return _present(snapshot.run(_request(arguments), arguments.repository, _progress(arguments)), arguments)


def merge(arguments: argparse.Namespace) -> int:
    from draftgate.gate import merge

    return _present(merge.merge(arguments.runs, arguments.out), arguments)


def files(arguments: argparse.Namespace) -> int:
    from draftgate.gate import listing

    updates = listing.propose(_request(arguments), _progress(arguments), {})
    if isinstance(updates, Finished):
        Screen(sys.stdout).show(*terminal.outcome(updates.report, verbose=arguments.verbose))
        return updates.exit_code
    return max([_apply(update, arguments, "each line approves a file") for update in updates])


def fixtures(arguments: argparse.Namespace) -> int:
    from draftgate.gate import fixtures

    may_replace = arguments.replace or not arguments.write
    update = fixtures.propose(arguments.project, arguments.origin, arguments.license, may_replace=may_replace)
    return _apply(update, arguments, "each entry needs its origin and its licence")


def _apply(update: "Update", arguments: argparse.Namespace, why_to_read: str) -> int:
    lines = [*(f"- {line}" for line in update.removed), *(f"+ {line}" for line in update.added)]
    if not lines:
        say(f"{update.path} is up to date.")
    elif arguments.write:
        update.path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(update.path, update.content.encode())
        say(*lines, f"{update.path} is written. Read it, and commit it: {why_to_read}.")
    else:
        say(*lines, f"Nothing was written. Add --write to put this into {update.path}.")
    return int(bool(lines) and not arguments.write)


def download_advisories(arguments: argparse.Namespace) -> int:
    from draftgate.advisories import download

    with transfer(Screen(sys.stderr), f"{arguments.ecosystem} advisories") as progress:
        path, total = download.download(
            arguments.url or download.DEFAULT_ADDRESS, arguments.ecosystem, arguments.folder, progress
        )
    use = shell.quote(arguments.folder)
    say(f"{text.count(total, 'record')} are in {path}. Use them with: --advisories {use}")
    return 0


def _progress(arguments: argparse.Namespace) -> Progress:
    return Progress(Screen(sys.stderr), verbose=arguments.verbose)


def _request(arguments: argparse.Namespace) -> Request:
    given = {name: value for name, value in vars(arguments).items() if name in Request._fields}
    given["only"] = [name.strip() for names in given.get("only", ()) for name in names.split(",")]
    return Request(**given, invocation=invocation.of(arguments))


def _present(finished: Finished, arguments: argparse.Namespace) -> int:
    shown = without_secrets(finished.report) if arguments.public_log else finished.report
    if arguments.summary and finished.exit_code:
        job_summary.append(arguments.summary, job_summary.of_run(shown))
    terminal.present(
        shown,
        finished.stored_report,
        finished.folder,
        as_json=arguments.json,
        verbose=arguments.verbose,
        is_kept=not arguments.summary,
    )
    return finished.exit_code
