"""The faults that a project's workflows have, and that `init` would no longer write."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from draftgate import text
from draftgate.adoption import needs, workflows
from draftgate.adoption.pin import GatePin
from draftgate.checks.workflows.reading import document
from draftgate.errors import GateError
from draftgate.forges import FORGES
from draftgate.products.subject import Subject

# A workflow is known by its command, since it may have been renamed, or joined with one of the user's.
_KINDS = {
    "publish": "draftgate download ",
    "release": "draftgate draft ",
    "checks": "draftgate scan",
    "audit": "draftgate audit",
}
# What a fresh workflow has, and the fault of one that lacks it.
_MENDS = {
    "--dist-tags": "It overrides npm's own choice of tag, so a backport becomes `latest`.",
    "edited": "It does not start when a draft is published, which this forge counts as an edit.",
    "RELEASE_TOKEN": "In a private repository it cannot read the release's assets.",
    "draftgate pending": "It cannot be run again after an upload that stopped halfway.",
    "draftgate confirm": "It does not check that the index serves the drafted bytes.",
    "DRAFTGATE_SIGNERS": "It cannot demand a signed approval.",
    "--require-approval": "It does not demand the approval that the settings ask for.",
    "requirements/upload.txt": "The job that uploads installs all of the gate's packages.",
    "requirements/draft.txt": "The job that may write installs all of the gate's packages.",
    "apparmor_restrict": "It does not let the gate make its network namespace.",
    "--summary": "A failed run has no summary, and points to logs that are gone.",
    "--only files": "It does not check the list of published files.",
    "draftgate supported": "It audits no line of `audit.supported`, and does not ask the forge for releases.",
    "|| previous=": "A failure to list the earlier runs skips the audit.",
    "gh workflow enable": "It gives no warning before the forge turns it off.",
    "CREDENTIAL": "It cannot fetch a private copy of draftgate.",
}
_SECRET = re.compile(r"(?m)^ *SECRET_(\w+):")
_RUNTIME = re.compile(r"""(python|node)-version: *(?:\|((?:\n +\w[\w.]*$)+)|["']?([\w.]+))""", re.MULTILINE)


def notes(subject: Subject, pinned: GatePin, files: Mapping[Path, str]) -> Iterator[str]:
    """`files` has the text of each file that pins draftgate."""
    root, has_faults = subject.repository.git.folder, False
    for forge in FORGES.values():
        own = {path: one for path, one in files.items() if path.parent == root / forge.workflow_folder}
        try:
            setup = needs.setup(subject, pinned, forge.name, publish=True) if own else None
        except GateError as error:
            yield f"The workflows were not compared with fresh ones. {error.message} {error.remedy}"
            return
        fresh = workflows.render(setup) if setup else {}
        for path, content in own.items():
            kind = next((kind for kind, command in _KINDS.items() if command in content), "")
            model = next((one for name, one in fresh.items() if name.endswith(f"-{kind}.yml")), "")
            if _folder(content) == subject.repository.folder and (faults := [*_faults(content, model)]):
                has_faults = True
                yield f"{path.relative_to(root).as_posix()} has faults that a fresh one lacks:"
                yield from (f"  {fault}" for fault in faults)
    if has_faults:
        yield (
            "To get a fresh one, move the file away and run `draftgate init`, with --publish for the upload. "
            "Then bring your own changes over, and the old name if an index knows the workflow by it."
        )


def _folder(content: str) -> str:
    workflow = document.parse(content)
    tables = (part["env"] for part in (workflow, *workflow["jobs"].entries.values()))
    return next(filter(None, (table["PROJECT"].text for table in tables)), ".")


def _faults(content: str, fresh: str) -> Iterator[str]:
    yield from (fault for mend, fault in _MENDS.items() if mend in fresh and mend not in content)
    if lacking := [name for name in _runtimes(fresh) if name not in _runtimes(content)]:
        yield f"It does not set up {text.some(lacking)}."
    names = dict.fromkeys(_SECRET.findall(fresh))
    if unset := [name for name in names if not re.search(rf"\b{name}\b", content)]:
        yield f"It does not pass on {text.some(unset)}."
    theirs, ours = (document.parse(one)["on"]["push"]["tags"].names for one in (content, fresh))
    if ours and theirs and all(pattern.startswith(("-", ".")) for pattern in theirs):
        yield f"It waits for tags such as `{theirs[0]}`, which git refuses to make."


def _runtimes(content: str) -> list[str]:
    found = _RUNTIME.findall(content)
    named = (f"{kind.capitalize()} {one}" for kind, block, plain in found for one in (block or plain).split())
    return list(dict.fromkeys(named))
