"""The commands that read a stored run or a draft."""

import argparse
import collections
import os
import re
import sys
from pathlib import Path

from draftgate import text
from draftgate.drafts import signature, verification
from draftgate.drafts.approval import Approval
from draftgate.drafts.manifest import MANIFEST, SIGNATURE
from draftgate.errors import UsageError
from draftgate.filesystem.files import write_whole
from draftgate.gate.stored import StoredRun, verified_draft
from draftgate.policy.verdict import exit_code
from draftgate.programs import shell
from draftgate.report import terminal
from draftgate.report.next_steps import RunState
from draftgate.report.screen import Screen, line, say


def show(arguments: argparse.Namespace) -> int:
    run = StoredRun.open(arguments.run)
    if html := arguments.html:
        if html.exists() or not html.parent.is_dir() or html.resolve().parent.name == "draft":
            raise UsageError(
                f"--html: {html} cannot be written.",
                "Name a new file in a folder that exists, and outside the draft.",
            )
        write_page(run, html)
    terminal.present(
        run.report,
        run.stored_report,
        run.folder,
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


def pending(arguments: argparse.Namespace) -> int:
    """Prints a path on each line, for a script to read. All else goes to standard error."""
    from draftgate.gate import pending

    # A refusal must come before the first line, or a script would upload a part of the release.
    uploads = list(pending.uploads(verified_draft(arguments.folder), with_channels=arguments.dist_tags))
    aside = Screen(sys.stderr)
    for path, is_done, doubt, _ in uploads:
        if is_done or doubt:
            state = "is on the index already." if is_done else f"may be on the index already. {doubt}"
            aside.show(line(text.one_line(f"{path.name} {state}")))
    rows = (f"{path}\t{tag}" if tag else path for path, is_done, _, tag in uploads if not is_done)
    sys.stdout.buffer.writelines(os.fsencode(row) + b"\n" for row in rows)
    return 0


def verify(arguments: argparse.Namespace) -> int:
    if arguments.commit is not None and not re.fullmatch(r"[0-9a-fA-F]{7,64}", arguments.commit):
        raise UsageError(
            f"--commit: `{arguments.commit}` is no commit id.", "Give at least 7 hexadecimal digits."
        )
    signers = signature.read_signers(arguments.signers) if arguments.signers else None
    draft = verified_draft(arguments.folder)
    verification.against_expectation(
        draft, arguments.tag, arguments.commit, needs_approval=arguments.require_approval
    )
    manifest, signed = draft.manifest, []
    if signers:
        signed = [f"Signed by {signature.signer(draft, signers)}."]
    elif SIGNATURE in draft.files:
        signed = ["The approval has a signature, which was not checked. To check it, add --signers."]
    say(
        f"{manifest.project.name} {manifest.project.version} at {manifest.commit}"
        + (f" ({manifest.tag})" if manifest.tag else ", untagged"),
        f"{text.count(len(manifest.assets), 'asset')} as in {MANIFEST}. The verdict was {manifest.verdict}.",
        *(f"  {message}" for message in manifest.limitations),
        *_approved(draft.approval),
        *signed,
        *by_hand(draft),
    )
    return 0


def _approved(approval: Approval | None) -> list[str]:
    if approval is None:
        return ["There is no approval yet."]
    carried = collections.Counter(one.carried_from for one in approval.decisions if one.carried_from)
    total = len(approval.decisions)
    shares = (
        f"  {number} of its {total} decisions came from {release}." for release, number in carried.items()
    )
    return [f"Approved by {approval.reviewer} at {approval.created}.", *shares]


def by_hand(draft: verification.Draft) -> list[str]:
    if (command := draft.upload_command) is None:
        return []
    ask = shell.join(["draftgate", "pending", draft.folder, "--dist-tags"])
    backport = f"If npm has a higher version already, publish with the --tag that this names: {ask}"
    is_for_npm = any(package.ecosystem == "npm" for package in draft.manifest.for_an_index)
    return [*[backport] * is_for_npm, f"To publish by hand: {command}"]


def write_page(run: StoredRun, path: Path) -> None:
    from draftgate.report import page

    write_whole(path, page.render(run.report, run.logs(), RunState.of(run.folder)).encode())
