"""The commands that speak to a forge."""

import argparse
import os
import tempfile
from pathlib import Path

from draftgate import text
from draftgate.drafts import downloading, public, remote
from draftgate.drafts.body import Body
from draftgate.drafts.comparison import Permissions
from draftgate.drafts.manifest import NOT_FOR_INDEX, WITHDRAWN
from draftgate.drafts.verification import Draft
from draftgate.errors import Refused, UsageError
from draftgate.forges.connecting import connect
from draftgate.forges.protocol import DraftStore
from draftgate.gate.stored import StoredRun
from draftgate.report import next_steps
from draftgate.report.screen import say


def draft(arguments: argparse.Namespace) -> int:
    store, run = _connect(arguments.to, arguments), StoredRun.open(arguments.run)
    local = _fit_to_upload(run)
    if not store.client.has_token:
        variable = store.client.token_variable
        if not arguments.dry_run:
            raise UsageError(f"{variable} is not set.", "Set it to a token that may write releases.")
        say(f"{variable} is not set, so the forge was not asked. A new draft would get:")
        body = Body.of(local.manifest, local.notes).render()
        say(*(f"  {name}" for name in local.files), "", *body.split("\n"))
        return 0
    is_withdrawn = local.approval is None and (run.folder / WITHDRAWN).exists()
    # A runner's disk is gone after the job, and with it the copy of what was removed.
    keeps_copies = os.environ.get("GITHUB_ACTIONS") != "true"
    may = Permissions(arguments.replace_assets, arguments.replace_notes, is_withdrawn, keeps_copies)
    with tempfile.TemporaryDirectory(prefix="draftgate-") as scratch:
        uploader = remote.Uploader(store, local, may, Path(scratch), run.folder / "removed", say)
        if arguments.dry_run:
            changes = [f"  {change.description}" for change in uploader.needed_changes()]
            say(f"Nothing was changed. {'A real run would:' if changes else 'The draft is whole.'}", *changes)
            return 0
        release = uploader.upload()
    say(
        *(f"Note: {found.message}" for found in run.report.findings if found.code == "changes.published"),
        f"The draft of {release.tag} is whole. Nothing was published.",
    )
    if uploader.unread:
        say(
            f"The forge does not let this token read the assets back, so {len(uploader.unread)} of them were "
            "checked only by their size. This command with a personal token compares their bytes, and so "
            "does `verify` after a download."
        )
    if store.publishes_on_push:
        say(f"{public.BY_A_PUSH}, so delete this draft before you move or delete {release.tag}.")
    if is_withdrawn:
        say("A review has rejected this run, so do not publish it.")
    else:
        say(*next_steps.lines(next_steps.after_upload(release.page_address)))
    return 0


def download(arguments: argparse.Namespace) -> int:
    store = _connect(arguments.forge, arguments)
    names = downloading.download(store, arguments.tag, arguments.folder, published=arguments.published)
    say(f"{text.count(len(names), 'asset')} are in {arguments.folder}, not yet verified.")
    # Every workflow that `init` writes sets this, and the earlier ones choose what to upload by its ending.
    if "DRAFTGATE_PIN" in os.environ:
        for name in downloading.rename_lookalikes(arguments.folder):
            say(f"{name} is not for the index, so it is saved as {name}{NOT_FOR_INDEX}.")
    say(*next_steps.lines(next_steps.after_download(arguments.folder, arguments.tag)))
    return 0


def _connect(kind: str, arguments: argparse.Namespace) -> DraftStore:
    return connect(kind, arguments.repo, arguments.url, allow_http=arguments.allow_http, on_wait=say)


def _fit_to_upload(run: StoredRun) -> Draft:
    local = run.draft()
    if run.report.command == "snapshot":
        raise Refused(
            "A snapshot alone is no validated release.", 'Set `kind = "source"`, and run `draftgate check`.'
        )
    if run.report.source.tag is None:
        raise Refused(
            "This run is a rehearsal: its commit has no version tag.", "Run the gate again with --tag."
        )
    if missing := run.report.missing_platforms:
        raise Refused(
            f"The `platforms` setting asks for a run on {text.some(missing)} too.",
            "Run the gate there, join the runs with `draftgate merge`, and upload that.",
        )
    return local
