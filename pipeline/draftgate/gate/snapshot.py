"""`draftgate snapshot`: one commit's chosen files, scanned and listed, with no history."""

import json
import os
from pathlib import Path

from draftgate.drafts import local
from draftgate.drafts.manifest import LISTING
from draftgate.errors import UsageError
from draftgate.filesystem.files import staged
from draftgate.gate import check
from draftgate.gate.session import Finished
from draftgate.products import BUILD
from draftgate.products.subject import Request
from draftgate.report.progress import Progress
from draftgate.source import snapshot


def run(request: Request, repository: Path | None, progress: Progress) -> Finished:
    """Drafts the snapshot. With `repository`, that folder becomes a repository with it as its one commit."""
    if repository and os.path.lexists(repository):
        raise UsageError(f"{repository} exists, and is never overwritten.", "Give --repository a new folder.")
    finished, session, _, _ = check.run_plan("snapshot", request, progress)
    built = session.product(BUILD)
    if not finished.report.validated or built is None:
        # Even a copy that is kept only for looking into might be taken for the snapshot.
        for path in (finished.folder / "artifacts").iterdir():
            path.unlink()
        return finished
    archive, draft = built.archives[0], finished.folder / "draft"
    files = [
        {"path": member.name, "sha256": member.sha256, "size": member.size} for member in archive.members
    ]
    listing = json.dumps({"format": 1, "files": files}, indent=2) + "\n"
    local.write(draft, finished.report, finished.report_sha256, [archive.path], {LISTING: listing})
    if repository:
        author = session.policy.settings.snapshot.author
        with staged(repository.absolute()) as partial:
            snapshot.unpack(draft / archive.path.name, partial, built.source.commit_time, author)
    return finished
