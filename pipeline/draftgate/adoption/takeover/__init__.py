"""The change that hands the uploads of the project's own workflows over to the gate."""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate.adoption import pin, workflows
from draftgate.adoption.takeover.editing import NotEditable
from draftgate.adoption.takeover.plan import Plan, upload_workflow
from draftgate.checks.workflows import bypass
from draftgate.checks.workflows.reading.jobs import WORKFLOW
from draftgate.checks.workflows.reading.tree import Tree
from draftgate.products.subject import Subject
from draftgate.source.repository import Repository


class Change(NamedTuple):
    name: str
    """The path from the repository's top."""
    path: Path
    before: bytes | None
    after: bytes | None


class Handover(NamedTuple):
    found: Sequence[str] = ()
    """A sentence for each job that uploads without the gate."""
    changes: Sequence[Change] = ()
    notes: Sequence[str] = ()
    has_an_upload_job: bool = False
    """Whether a workflow has ours, or will have it, so that `init` must write no second one."""


def working_tree(repository: Repository) -> Tree:
    listed = repository.git.records("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    root = repository.git.folder
    return Tree(root, (path for path in listed if (root / path).is_file()))


def propose(subject: Subject, setup: workflows.Setup, pinned: pin.GatePin, *, is_asked_for: bool) -> Handover:
    tree, ours = working_tree(subject.repository), bypass.released(subject)
    every, exists = bypass.find(tree, ours), bool(upload_workflow(tree, setup.folder))
    found = [
        f"{one.job.path}:{one.acts[0].line}: {one.message}"
        + (f" {one.obstacle} {bypass.BY_HAND}" if one.obstacle else "")
        for one in every
    ]
    told, notes = Handover(found, has_an_upload_job=exists), []
    if not (bypasses := [one for one in every if not one.obstacle]):
        return told
    if pinned.is_local:
        in_use = pin.written_in(*map(tree.text, filter(WORKFLOW.fullmatch, tree.paths)))
        if len(in_use) != 1:
            return told._replace(notes=["To hand that over, give --source the git address of draftgate."])
        setup = setup._replace(pin=in_use.pop())
        notes.append(
            "The upload job gets the pin that the other workflows have. If that draftgate is older than this "
            "one, run `draftgate init --update --source URL`."
        )
    rendered = workflows.render(setup._replace(publish=True))
    usual = next(name for name in rendered if name.endswith("-publish.yml"))
    # The change is for the files as `init --publish` is about to leave them.
    if setup.publish and not (exists or is_asked_for or pinned.is_local):
        tree = Tree(tree.root, tree.paths, {usual: rendered[usual]})
    try:
        plan = Plan(tree, setup, usual, rendered[usual])
        notes[:0] = dict.fromkeys(plan.hand_over(bypasses))
        if not all(one.obstacle for one in bypass.find(Tree(tree.root, tree.paths, plan.texts), ours)):
            raise NotEditable
    except NotEditable:
        why = "draftgate cannot write the change, because YAML anchors, braces or outputs are in the way."
        return told._replace(notes=[f"{why} {bypass.BY_HAND}"])
    changes = [_change(tree, *pair) for pair in sorted(plan.texts.items())]
    return Handover(found, changes, notes, exists or is_asked_for)


def _change(tree: Tree, name: str, content: str) -> Change:
    """Keeps the file's line ends and its mark."""
    path = tree.root / name
    before = path.read_bytes() if path.is_file() else tree.text(name).encode()
    mark = codecs.BOM_UTF8 * before.startswith(codecs.BOM_UTF8)
    after = mark + (content.replace("\n", "\r\n") if b"\r\n" in before else content).encode()
    return Change(name, path, before or None, after if content else None)
