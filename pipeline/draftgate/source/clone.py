"""A fresh clone: the objects that the commit, the tags and the branches reach, and nothing else."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from draftgate.errors import Blocked
from draftgate.programs.git import LITTLE_MEMORY, Git, GitError, as_records, encode

SUBMODULE_MODE = "160000"
LINK_MODE = "120000"
EXECUTABLE_MODE = "100755"
IDENTITY = "draftgate <draftgate@example.invalid>"
_IDENTITY = ("-c", "user.name=draftgate", "-c", "user.email=draftgate@example.invalid")


class TreeEntry(NamedTuple):
    path: str
    mode: str
    object_id: str
    size: int


def create(folder: Path, commit: str) -> Git:
    """Makes an empty repository that can hold `commit`, with no hooks and no inherited configuration."""
    folder.mkdir(parents=True, exist_ok=True)
    clone = Git.unconfigured(folder)
    clone("init", "--quiet", "--template=", f"--object-format={'sha256' if len(commit) == 64 else 'sha1'}")
    # The bytes in the working tree must not depend on the system that checks them out.
    with (folder / ".git/config").open("a", encoding="utf-8") as config:
        config.write("[core]\n\tautocrlf = false\n\teol = lf\n\tlongpaths = true\n[gc]\n\tauto = 0\n")
    return clone


def copy_history(origin: Git, clone: Git, commit: str, *, borrow: bool = False) -> bool:
    """Copies refs and objects. Returns False if `origin` is a shallow or partial clone.

    `git clone` would drop remote-tracking branches, and either copy stashes and staged files along or
    index every object again. Here git only reads the origin's object folder. With `borrow` the objects
    stay there, which is for a clone in which no code of the project runs.
    """
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    listed = origin.lines("for-each-ref", "--format=%(objectname) %(refname) %(symref)", *kinds)
    refs = [(fields[0], fields[1]) for fields in (line.split(" ") for line in listed) if not fields[2]]
    shallow = origin.path("shallow")
    if is_shallow := shallow.is_file():
        shutil.copyfile(shallow, clone.folder / ".git/shallow")

    objects = _quoted(origin.path("objects"))
    if borrow:
        (clone.folder / ".git/objects/info/alternates").write_bytes(encode(f"{objects}\n"))
    else:
        tips = "".join(f"{tip}\n" for tip in {commit, *(tip for tip, _ in refs)}).encode()
        # What is missing is for the history scan to report. The commit itself may still be whole.
        options = ("--quiet", "--revs", "--window=0", "--delta-base-offset", "--missing=allow-any")
        borrower = clone.with_env(GIT_ALTERNATE_OBJECT_DIRECTORIES=objects)
        borrower(*LITTLE_MEMORY, "pack-objects", *options, ".git/objects/pack/pack", stdin=tips)
    # One file for all refs: thousands of loose ones are slow to write and to copy.
    packed = "".join(f"{tip} {name}\n" for tip, name in refs)
    (clone.folder / ".git/packed-refs").write_bytes(encode(packed))
    return not (is_shallow or origin.is_partial())


def check_out(clone: Git, commit: str) -> list[TreeEntry]:
    clone("update-ref", "--no-deref", "HEAD", commit)
    try:
        clone(*LITTLE_MEMORY, "read-tree", "--reset", "-u", "HEAD")
    except GitError as error:
        if "invalid path" not in error.said:
            raise
        # Windows refuses names such as `aux.py` or `a:b`.
        raise Blocked(
            f"The commit has a name that git does not write on this system.\n{error.said}",
            "Rename that file, and commit.",
        ) from error
    return tree_entries(clone, commit)


def tree_entries(git: Git, commit: str) -> list[TreeEntry]:
    entries = []
    for record in git.records(*LITTLE_MEMORY, "ls-tree", "-r", "-z", "--long", commit):
        description, _, path = record.partition("\t")
        mode, _, object_id, size = description.split()
        entries.append(TreeEntry(path, mode, object_id, int(size) if size.isdigit() else 0))
    return entries


def add_files(clone: Git, files: Mapping[str, bytes]) -> list[TreeEntry]:
    """Commits and returns these files, since a build may take only tracked ones. Empty ones replace none."""
    new = [name for name in files if files[name] or not os.path.lexists(clone.folder / name)]
    for name in new:
        path = clone.folder / name
        if path.resolve().is_relative_to(clone.folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[name])
    if new:
        clone("add", "--force", "--", *(f":(literal){name}" for name in new))
        clone(*_IDENTITY, "commit", "--quiet", "--allow-empty", "--message", "Add files")
    return [entry for entry in tree_entries(clone, "HEAD") if entry.path in new]


def commit_folder(
    folder: Path, message: str, timestamp: int, author: str = IDENTITY, modes: Mapping[str, str] | None = None
) -> Git:
    """Makes a new repository of a folder, with its exact bytes as the one commit.

    `modes` has those that the disk may not show: Windows has no executable files, and often no links.
    """
    git = create(folder, "")
    # Neither the project's attributes nor its ignore rules may change what is stored.
    attributes = folder / ".git/info/attributes"
    attributes.parent.mkdir(exist_ok=True)
    attributes.write_bytes(b"* -text -filter -ident -working-tree-encoding\n")
    name, _, address = author.removesuffix(">").partition("<")
    fields = {"NAME": name.strip(), "EMAIL": address, "DATE": f"@{timestamp} +0000"}
    git = git.with_env(
        **{f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in fields.items()}
    )
    git("symbolic-ref", "HEAD", "refs/heads/main")
    git("add", "--all", "--force")
    if modes:
        staged = (record.split("\t", 1) for record in git.records("ls-files", "-z", "--stage"))
        lines = (f"{modes[path]} {about.split()[1]}\t{path}" for about, path in staged if path in modes)
        git("update-index", "-z", "--index-info", stdin=as_records(lines))
    git("commit", "--quiet", "--allow-empty", "--message", message)
    return git


def add_tag(clone: Git, tag: str, commit: str) -> None:
    # Annotated, because `git describe` passes over other tags by default.
    date = clone("show", "--no-patch", "--format=%cI", commit)
    clone.with_env(GIT_COMMITTER_DATE=date)(
        *_IDENTITY, "tag", "--annotate", "--message", tag, "--", tag, commit
    )


def _quoted(path: Path) -> str:
    """Returns a path as git reads it in a list of folders, where a bare colon would split it."""
    escaped = str(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
