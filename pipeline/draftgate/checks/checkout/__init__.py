"""checkout: a fresh clone of the commit, with its tags, history, submodules and LFS content."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from draftgate import text
from draftgate.codes import finding
from draftgate.engine import Check, Node, Scope, Step
from draftgate.filesystem.files import MAX_READ_BYTES
from draftgate.model import Finding, Outcome
from draftgate.products import CHECKOUT
from draftgate.products.subject import Subject
from draftgate.programs.git import Git
from draftgate.source import clone, lfs, submodules
from draftgate.source.checkout import Checkout
from draftgate.source.clone import SUBMODULE_MODE, TreeEntry
from draftgate.source.submodules import Origin


class _Tree(NamedTuple):
    files: list[TreeEntry]
    submodules: list[str]
    lfs_files: list[str]
    gaps: list[Finding]


def declare(subject: Subject) -> Iterator[Node]:
    yield Check(CHECKOUT.id, Scope.COMMIT, run)


def run(step: Step[Subject]) -> Outcome[Checkout]:
    job, repository, commit = step.job, step.subject.repository, step.subject.commit
    tag, additions = step.subject.request.tag, step.subject.request.additions
    # For a scan, a commit that git alone can show in full gets no working tree.
    files_needed = step.subject.command != "scan"
    git = clone.create(job.folder("project"), commit)
    entries = [] if files_needed else clone.tree_entries(repository.git, commit)
    has_files = files_needed or any(_has_content_elsewhere(repository.git, entry) for entry in entries)
    whole_history = clone.copy_history(repository.git, git, commit, borrow=not has_files)
    tree = _Tree([] if has_files else entries, [], [], [])
    if has_files:
        _fill(git, Origin(repository.git, repository.git.config("remote.origin.url")), commit, "", tree)
    if additions:
        entries = [*tree.files, *clone.add_files(git, additions)]
        tree.files[:] = {entry.path: entry for entry in entries}.values()
    if tag and not git.commit_of(f"refs/tags/{tag}"):
        clone.add_tag(git, tag, commit)

    checkout = Checkout(
        git.folder,
        repository.prefix,
        commit,
        int(git("show", "--no-patch", "--format=%ct", commit)),
        tuple(git.lines("tag", "--points-at", commit)),
        tuple(tree.files),
        tuple(tree.submodules),
        whole_history,
        has_files,
    )
    job.note(f"commit {commit}, tagged: {', '.join(checkout.tags) or 'nothing'}")
    examined = {
        "files": len(tree.files),
        "submodules": len(tree.submodules),
        "lfs_files": len(tree.lfs_files),
    }
    summary = f"{text.count(len(tree.files), 'file')} of commit {commit:.12}"
    notices = [*repository.unread, *job.workspace.notices]
    if files_needed and (changed := text.some(repository.uncommitted(), 3)):
        notices.insert(0, f"The working tree has uncommitted changes, which are not in this run: {changed}.")
    return Outcome(tree.gaps, examined, summary, notices=notices, product=checkout)


def _has_content_elsewhere(git: Git, entry: TreeEntry) -> bool:
    is_attributes = entry.path.endswith(".gitattributes")
    return entry.mode == SUBMODULE_MODE or (
        is_attributes
        and (entry.size > MAX_READ_BYTES or b"filter=lfs" in git.raw("cat-file", "blob", entry.object_id))
    )


def _fill(git: Git, origin: Origin, commit: str, prefix: str, tree: _Tree) -> None:
    entries = clone.check_out(git, commit)
    files = [entry for entry in entries if entry.mode != SUBMODULE_MODE]
    tree.files.extend(entry._replace(path=prefix + entry.path) for entry in files)
    tree.gaps.extend(_merged_names(git.folder, files, prefix))
    filled, missing = lfs.fill(git, origin, files)
    tree.lfs_files.extend(filled)
    message = "This file's LFS content is not in your repository, and could not be downloaded."
    if missing:
        remedy = _lfs_remedy(origin, commit, prefix)
        tree.gaps.extend(finding("checkout.lfs", prefix + path, message, remedy) for path in missing)
    for entry in (entry for entry in entries if entry.mode == SUBMODULE_MODE):
        path = prefix + entry.path
        try:
            child, child_origin = submodules.fill(git, origin, entry)
        except submodules.Unavailable as why:
            message = f"This submodule's commit {entry.object_id:.12} cannot be had: {why}"
            remedy = (
                "With this commit checked out, run `git submodule update --init --recursive --checkout`. If "
                "that fails too, push the submodule's commit, or mend its address in .gitmodules."
            )
            tree.gaps.append(finding("checkout.submodule", path, message, remedy))
        else:
            tree.submodules.append(path)
            _fill(child, child_origin, entry.object_id, f"{path}/", tree)


def _lfs_remedy(origin: Origin, commit: str, prefix: str) -> str:
    """A bare fetch is for HEAD, passes over submodules, and heeds the user's filters."""
    remotes = origin.local.lines("remote") if origin.local else []
    remote = "origin" if "origin" in remotes or not remotes else remotes[0]
    inside = ["-C", prefix.rstrip("/")] if prefix else []
    fetch = shlex.join(["git", *inside, "lfs", "fetch", "--include=", "--exclude=", remote, commit[:12]])
    first = "" if origin.local else "`git submodule update --init --recursive --checkout`, and then "
    return f"Install Git LFS, and run {first}`{fetch}`{' in the top folder' if prefix else ''}."


def _merged_names(folder: Path, files: list[TreeEntry], prefix: str) -> Iterator[Finding]:
    """Yields a gap for each file that was lost because the disk ignores letter case."""
    first: dict[str, TreeEntry] = {}
    for entry in files:
        other = first.setdefault(text.composed(entry.path).casefold(), entry)
        if other.object_id != entry.object_id and os.path.samestat(
            (folder / other.path).lstat(), (folder / entry.path).lstat()
        ):
            message = f"On this disk it is the same file as {prefix}{other.path}, so one of the two is lost."
            remedy = "Rename one, or set TMPDIR to a disk that tells letter case apart."
            yield finding("checkout.incomplete", prefix + entry.path, message, remedy)
