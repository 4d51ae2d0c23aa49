"""The commands that read a stored run or a draft."""

import argparse
import os
import re
import sys
from pathlib import Path

from draftgate import text
from draftgate.drafts import verification
from draftgate.drafts.manifest import MANIFEST
from draftgate.errors import UsageError
from draftgate.filesystem.files import write_whole
from draftgate.gate.stored import StoredRun
from draftgate.policy.verdict import exit_code
from draftgate.programs import shell
from draftgate.report import next_steps, terminal
from draftgate.report.screen import Screen, line, say


def show(arguments: argparse.Namespace) -> int:
    run = StoredRun.open(arguments.run)
    if html := arguments.html:
        if html.exists() or not html.parent.is_dir() or html.resolve().parent.name == "draft":
            raise UsageError(
                f"--html: {html} cannot be written.",
                "Name a new file in a folder that exists, and outside the draft.",
            )
        _write_page(run, html)
    again = f"draftgate {run.report.command}"
    terminal.present(
        run.report,
        run.stored_report,
        run.folder,
        again=again,
        as_json=arguments.json,
        verbose=arguments.verbose,
    )
    return exit_code(run.report)


def runs(arguments: argparse.Namespace) -> int:
    from draftgate.filesystem.files import remove_tree
    from draftgate.gate.runs import list_runs

    listed = list_runs()
    if arguments.prune is not None:
        listed = [run for run in listed if run.is_older_than(arguments.prune) and not run.is_approved]
        for run in listed:
            remove_tree(run.path)
    rows = (
        f"{run.started:%Y-%m-%d %H:%M}  "
        f"{run.state + ', approved' * run.is_approved:<43}{text.size(run.size):>8}  {run.path}"
        for run in listed
    )
    total = f"{text.count(len(listed), 'run')}, {text.size(sum(run.size for run in listed))}"
    say(*rows, f"{total}{'' if arguments.prune is None else ', removed'}.")
    return 0


def _verified(folder: Path) -> verification.Draft:
    if not folder.is_dir():
        raise UsageError(
            f"{folder} is not a folder.", "Name a run's `draft` folder, or the downloaded assets."
        )
    is_run = (folder / "report.json").is_file() and not (folder / MANIFEST).exists()
    return StoredRun.open(folder).draft() if is_run else verification.verify(folder)


def pending(arguments: argparse.Namespace) -> int:
    """Prints a path on each line, for a script to read. All else goes to standard error."""
    from draftgate.gate import pending

    # A refusal must come before the first line, or a script would upload a part of the release.
    uploads, aside = list(pending.uploads(_verified(arguments.folder))), Screen(sys.stderr)
    for path, is_done, doubt in uploads:
        if is_done or doubt:
            state = "is on the index already." if is_done else f"may be on the index already. {doubt}"
            aside.show(line(text.one_line(f"{path.name} {state}")))
    sys.stdout.buffer.writelines(os.fsencode(upload.path) + b"\n" for upload in uploads if not upload.is_done)
    return 0


def verify(arguments: argparse.Namespace) -> int:
    if arguments.commit is not None and not re.fullmatch(r"[0-9a-fA-F]{7,64}", arguments.commit):
        raise UsageError(
            f"--commit: `{arguments.commit}` is no commit id.", "Give at least 7 hexadecimal digits."
        )
    draft = _verified(arguments.folder)
    verification.against_expectation(
        draft, arguments.tag, arguments.commit, needs_approval=arguments.require_approval
    )
    manifest, approval = draft.manifest, draft.approval
    say(
        f"{manifest.project.name} {manifest.project.version} at {manifest.commit}"
        + (f" ({manifest.tag})" if manifest.tag else ", untagged"),
        f"{text.count(len(manifest.assets), 'asset')} as in {MANIFEST}. The verdict was {manifest.verdict}.",
        *(f"  {message}" for message in manifest.limitations),
        f"Approved by {approval.reviewer} at {approval.created}."
        if approval
        else "There is no approval yet.",
        *_by_hand(draft),
    )
    return 0


def review(arguments: argparse.Namespace) -> int:
    from draftgate.gate.review import Review, read_decisions
    from draftgate.report.interview import Interview

    run = StoredRun.open(arguments.run)
    under_review, folder = Review(run), shell.quote(run.folder)
    page = run.folder / "report.html"
    # A run from CI comes without its page.
    if not page.exists():
        _write_page(run, page)
    if arguments.template:
        under_review.write_template(arguments.template)
        items = text.count(len(under_review.items), "item")
        say(f"{items} to decide are in {arguments.template}. The report is {page}")
        say(*next_steps.lines(next_steps.after_template(run.folder, arguments.template)))
        return 0
    if arguments.decisions:
        decisions = read_decisions(arguments.decisions)
    elif sys.stdin and sys.stdin.isatty():
        screen = Screen(sys.stdout)
        screen.show(
            terminal.title(run.report), line(text.one_line(f"{run.report.verdict}. The report is {page}"))
        )
        decisions = under_review.ask(Interview(screen, sys.stdin))
    else:
        raise UsageError(
            "There is no terminal to ask on, and a review never approves by itself.",
            f"Run `draftgate review {folder} --template FILE`, fill that in, and give it to --decisions.",
        )
    approval = under_review.conclude(decisions)
    assets = text.count(len(approval.assets), "asset")
    say("", f"Approved by {approval.reviewer}, for {assets}. Nothing was published.")
    if run.report.source.tag and not run.report.missing_platforms:
        say(*next_steps.lines(next_steps.after_approval(run.folder)), *_by_hand(under_review.draft))
    return 0


def _by_hand(draft: verification.Draft) -> list[str]:
    return [f"To publish by hand: {draft.upload_command}"] if draft.upload_command else []


def _write_page(run: StoredRun, path: Path) -> None:
    from draftgate.report import page

    write_whole(path, page.render(run.report, run.logs()).encode())
