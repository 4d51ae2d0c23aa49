"""The user's repository. It is only ever read."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from draftgate.errors import TooLarge, UsageError, suggest
from draftgate.filesystem.files import MAX_READ_BYTES
from draftgate.programs.git import Git, GitError, encode, require_git


class Repository(NamedTuple):
    git: Git
    """Runs at the top of the working tree."""
    prefix: str
    """The project's folder within the repository: empty, or ending in a slash."""
    unread: tuple[str, ...] = ()
    """Notices of the settings in it that this run does not read."""

    @classmethod
    def open(cls, project: Path) -> "Repository":
        require_git()
        if not project.is_dir():
            raise UsageError(f"{project} is not a folder.", "Give --project the folder of the project.")
        git = Git(project.resolve())
        try:
            return cls(Git(Path(git("rev-parse", "--show-toplevel"))), git("rev-parse", "--show-prefix"))
        except GitError as error:
            if "dubious ownership" in error.said:
                raise UsageError(
                    f"git does not trust {git.folder}, because another user owns it.",
                    "Run as its owner, or add it to git's `safe.directory` setting if you trust it.",
                ) from error
            raise UsageError(
                f"{git.folder} is not in a git repository with a working tree.",
                "Run draftgate in your project's repository, or name it with --project.",
            ) from error

    @property
    def folder(self) -> str:
        return self.prefix.rstrip("/") or "."

    @property
    def label(self) -> str:
        """Returns a name for the project, for use before its metadata is known."""
        return (self.git.folder / self.prefix).name

    def below(self, folder: str) -> "Repository":
        """Returns the project in a folder of this one's, which may be `.`."""
        return self._replace(prefix=self.prefix + ("" if folder == "." else f"{folder}/"))

    def resolve(self, ref: str) -> str:
        if commit := self.git.commit_of(ref):
            return commit
        names = self.git.lines("for-each-ref", "--format=%(refname:short)")
        if ref == "HEAD":
            raise UsageError(
                "The repository has no commit yet.", "Commit the project: only commits are checked."
            )
        raise UsageError(
            f"`{ref}` names no commit in this repository.",
            suggest(ref, names, "Give --ref a branch, a tag or a commit id."),
        )

    def check_tag(self, tag: str, commit: str) -> None:
        """Raises UsageError unless the tag is a valid name that is either new or already on `commit`."""
        if tag.startswith("-") or not self.git(
            "check-ref-format", "--normalize", f"refs/tags/{tag}", ok=(0, 1)
        ):
            raise UsageError(f"`{tag}` is not a valid tag name.", "Give --tag a name such as v1.2.0.")
        tagged = self.git.commit_of(f"refs/tags/{tag}")
        if tagged not in (None, commit):
            raise UsageError(
                f"The tag {tag} is on commit {tagged:.12}, not on {commit:.12}.",
                f"Check that commit with `--ref {tag}`, or choose a new tag.",
            )

    def names(self, commit: str) -> list[str]:
        """Returns the names in the project's folder at `commit`."""
        listed = self.git.records("ls-tree", "-z", "--name-only", commit, "--", f":(literal)./{self.prefix}")
        return [posixpath.basename(path) for path in listed]

    def read(self, commit: str, path: str, most_bytes: int = MAX_READ_BYTES) -> bytes | None:
        """Returns a file of the project at `commit`, through symbolic links, or None if there is none."""
        wanted = encode(f"{commit}:{self.prefix}{path}\n")
        reply = self.git("cat-file", "--batch-check", "--follow-symlinks", stdin=wanted)
        if not (blob := re.fullmatch(r"(\w+) blob (\d+)", reply)):
            return None
        if int(blob[2]) > most_bytes:
            raise TooLarge(self.prefix + path, most_bytes)
        return self.git.raw("cat-file", "blob", blob[1])

    def uncommitted(self) -> list[str]:
        """Returns the paths that differ from HEAD or are untracked."""
        # A clean filter, LFS's for one, writes into the repository.
        filters = self.git.lines("config", "--name-only", "--get-regexp", r"^filter\.", ok=(0, 1))
        off = [word for key in filters for word in ("-c", f"{key}=")]
        changed = self.git.records(
            *off, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", "-unormal"
        )
        return [entry[3:] for entry in changed]
