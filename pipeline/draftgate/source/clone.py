"""A fresh clone: the objects that the commit, the tags and the branches reach, and nothing else."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from draftgate.tools.git import LITTLE_MEMORY, Git

SUBMODULE_MODE = "160000"
LINK_MODE = "120000"
IDENTITY = "draftgate <draftgate@example.invalid>"
_IDENTITY = ("-c", "user.name=draftgate", "-c", "user.email=draftgate@example.invalid")


class TreeEntry(NamedTuple):
    path: str
    mode: str
    object_id: str
    size: int


def create(folder: Path, commit: str) -> Git:
    """An empty repository that can hold `commit`, with no hooks and no inherited configuration."""
    folder.mkdir(parents=True, exist_ok=True)
    clone = Git.unconfigured(folder)
    clone("init", "--quiet", "--template=", f"--object-format={'sha256' if len(commit) == 64 else 'sha1'}")
    # The bytes in the working tree must not depend on the system that checks them out.
    with (folder / ".git/config").open("a", encoding="utf-8") as config:
        config.write("[core]\n\tautocrlf = false\n\teol = lf\n\tlongpaths = true\n[gc]\n\tauto = 0\n")
    return clone


def copy_history(origin: Git, clone: Git, commit: str, *, borrow: bool = False) -> bool:
    """Copy refs and objects. Returns False if `origin` is a shallow or partial clone.

    `git clone` would drop remote-tracking branches, and either copy stashes and staged files along or
    index every object again. Here git only reads the origin's object folder. With `borrow` the objects
    stay there, which is for a clone in which no code of the project runs.
    """
    listed = origin.lines(
        "for-each-ref",
        "--format=%(objectname) %(refname) %(symref)",
        "refs/heads",
        "refs/remotes",
        "refs/tags",
    )
    refs = [(fields[0], fields[1]) for fields in (line.split(" ") for line in listed) if not fields[2]]
    shallow = origin.path("shallow")
    if is_shallow := shallow.is_file():
        shutil.copyfile(shallow, clone.folder / ".git/shallow")
    is_partial = bool(
        origin("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$", ok=(0, 1))
    )

    objects = _quoted(origin.path("objects"))
    if borrow:
        (clone.folder / ".git/objects/info/alternates").write_bytes(os.fsencode(f"{objects}\n"))
    else:
        tips = "".join(f"{tip}\n" for tip in {commit, *(tip for tip, _ in refs)}).encode()
        # What is missing is for the history scan to report. The commit itself may still be whole.
        pack = (
            "pack-objects",
            "--quiet",
            "--revs",
            "--window=0",
            "--delta-base-offset",
            "--missing=allow-any",
        )
        clone.with_env(GIT_ALTERNATE_OBJECT_DIRECTORIES=objects)(
            *LITTLE_MEMORY, *pack, ".git/objects/pack/pack", stdin=tips
        )
    # One file for all refs: thousands of loose ones are slow to write and to copy.
    packed = "".join(f"{tip} {name}\n" for tip, name in refs)
    (clone.folder / ".git/packed-refs").write_bytes(os.fsencode(packed))
    return not (is_shallow or is_partial)


def check_out(clone: Git, commit: str) -> list[TreeEntry]:
    clone("update-ref", "--no-deref", "HEAD", commit)
    clone(*LITTLE_MEMORY, "read-tree", "--reset", "-u", "HEAD")
    return tree_entries(clone, commit)


def tree_entries(git: Git, commit: str) -> list[TreeEntry]:
    entries = []
    for record in git.records(*LITTLE_MEMORY, "ls-tree", "-r", "-z", "--long", commit):
        description, _, path = record.partition("\t")
        mode, _, object_id, size = description.split()
        entries.append(TreeEntry(path, mode, object_id, int(size) if size.isdigit() else 0))
    return entries


def add_files(clone: Git, files: Mapping[str, bytes]) -> None:
    """Commit these files, since a back end may take only what git tracks. An empty one replaces nothing."""
    new = [name for name in files if files[name] or not os.path.lexists(clone.folder / name)]
    for path in (clone.folder / name for name in new):
        if path.resolve().is_relative_to(clone.folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[path.relative_to(clone.folder).as_posix()])
    if new:
        clone("add", "--force", "--", *(f":(literal){name}" for name in new))
        clone(*_IDENTITY, "commit", "--quiet", "--allow-empty", "--message", "Add files")


def commit_folder(folder: Path, message: str, timestamp: int, author: str = IDENTITY) -> Git:
    """Make a new repository of a folder, with its exact bytes as the one commit."""
    git = create(folder, "")
    # Neither the project's attributes nor its ignore rules may change what is stored.
    attributes = folder / ".git/info/attributes"
    attributes.parent.mkdir(exist_ok=True)
    attributes.write_text("* -text -filter -ident -working-tree-encoding\n", encoding="ascii")
    name, _, address = author.removesuffix(">").partition("<")
    fields = {"NAME": name.strip(), "EMAIL": address, "DATE": f"@{timestamp} +0000"}
    git = git.with_env(
        **{f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in fields.items()}
    )
    git("symbolic-ref", "HEAD", "refs/heads/main")
    git("add", "--all", "--force")
    git("commit", "--quiet", "--allow-empty", "--message", message)
    return git


def add_tag(clone: Git, tag: str, commit: str) -> None:
    # Annotated, because `git describe` passes over other tags by default.
    date = clone("show", "--no-patch", "--format=%cI", commit)
    clone.with_env(GIT_COMMITTER_DATE=date)(
        *_IDENTITY, "tag", "--annotate", "--message", tag, "--", tag, commit
    )


def _quoted(path: Path) -> str:
    """A path as git reads it in a list of folders, where a bare colon would split it."""
    escaped = str(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
