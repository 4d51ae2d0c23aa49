"""Collects the files that the `assets` setting names, and puts them beside the archives."""

import posixpath
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate import text
from draftgate.archives.archive import ASSET, Archive, Unreadable
from draftgate.archives.assets import open_asset
from draftgate.checks.build.patterns import matching
from draftgate.codes import finding
from draftgate.drafts.manifest import NOT_FOR_INDEX, OWN_NAMES
from draftgate.model import Finding, Outcome
from draftgate.products.supplied import names

MAX_BYTES = 2**31 - 1
"""GitHub takes no larger asset, and nor does Gitea unless it is told to."""
# A forge replaces other characters, and drops a dot that stands first, last or after another.
_KEPT_BY_FORGES = re.compile(r"\w[\w+-]*(?:\.[\w+-]+)*", re.ASCII)
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[1-9]|lpt[1-9])(?:\..*)?", re.IGNORECASE)
_LONGEST_NAME = 200
_RENAME = "Let the command that makes it give it another name, or narrow the pattern in `assets`."


class Tree(NamedTuple):
    project: Path
    """Patterns start here."""
    roots: Sequence[Path]
    """A link may lead anywhere in these copies of the commit, and nowhere else."""

    def holds(self, path: Path) -> bool:
        real, roots = path.resolve(), [root.resolve() for root in self.roots]
        return any(real.is_relative_to(root) and ".git" not in real.relative_to(root).parts for root in roots)


class Candidate(NamedTuple):
    name: str
    path: Path
    shown: str
    """Its path from the project's folder, or its name if it was given to the run."""


class Collected(NamedTuple):
    files: dict[str, list[Candidate]]
    """For each pattern."""
    faults: dict[str, list[Finding]]
    """For each pattern."""
    notices: list[str]

    @property
    def candidates(self) -> list[Candidate]:
        return list(dict.fromkeys(file for files in self.files.values() for file in files))

    @property
    def unmatched(self) -> list[str]:
        return [pattern for pattern, files in self.files.items() if not files]


def collect(trees: Sequence[Tree], patterns: Sequence[str]) -> Collected:
    """Returns the files that each pattern names. A path that several trees have is taken from the first."""
    found: dict[str, dict[str, tuple[Tree, Path]]] = {pattern: {} for pattern in patterns}
    for tree in trees:
        for pattern, paths in matching(tree.project, patterns).items():
            for path in paths:
                found[pattern].setdefault(path.relative_to(tree.project).as_posix(), (tree, path))
    collected = Collected({}, {}, [])
    for pattern, places in found.items():
        files, faults, folders = [], [], []
        for shown, (tree, path) in places.items():
            if why := _why_no_file(tree, path):
                remedy = "Let `prepare` copy the file itself there, or narrow the pattern in `assets`."
                faults.append(finding("build.asset-unfit", f"{ASSET}!{path.name}", f"{shown} {why}.", remedy))
            elif path.is_dir():
                folders.append(f"{shown}/")
            else:
                files.append(Candidate(path.name, path, shown))
        if not files and not faults:
            faults.append(_unmatched(pattern, folders, trees[0]))
        elif folders:
            collected.notices.append(f"A folder is no asset, so `{pattern}` leaves out {text.some(folders)}.")
        collected.files[pattern], collected.faults[pattern] = files, faults
    return collected


def _why_no_file(tree: Tree, path: Path) -> str:
    if not path.exists():
        return "is a link that leads nowhere"
    if not tree.holds(path):
        return "is reached through a link that leads out of the commit's files"
    return "" if path.is_file() or path.is_dir() else "is a pipe, a socket or a device"


def _unmatched(pattern: str, folders: list[str], tree: Tree) -> Finding:
    if folders:
        message = f"`{pattern}` matches only {text.some(folders, 3)}, and a folder cannot be an asset."
        remedy = f"Pack it with a `prepare` command, or name its files: `{pattern}/*`."
        return finding("build.no-asset", "assets", message, remedy)
    beside = posixpath.join(posixpath.dirname(pattern), "*")
    there = (path.relative_to(tree.project).as_posix() for path in matching(tree.project, [beside])[beside])
    listed = text.some(there, 10)
    return finding(
        "build.no-asset",
        "assets",
        f"`{pattern}` matches no file after `prepare` and the build.",
        "Mend the pattern, which starts in the project's folder, or add the command that makes the file to "
        "`prepare`. The package's own archives are drafted without a pattern.",
        detail=f"There are: {listed}" if listed else "",
    )


def given_for(pattern: str, given: Mapping[str, Path]) -> list[Candidate]:
    """Returns the given assets that the pattern's last part names, since they lie in one folder."""
    return [Candidate(name, path, name) for name, path in given.items() if names(pattern, name)]


def keep(candidates: Sequence[Candidate], folder: Path) -> Outcome[tuple[Archive, ...]]:
    """Copies the files into the folder, where it overwrites nothing, and opens the copies."""
    kept, findings = [], []
    first: dict[str, Candidate] = {}
    for file in candidates:
        where = f"{ASSET}!{file.name}"
        if (other := first.setdefault(file.name.casefold(), file)) != file:
            message = (
                f"{other.shown} and {file.shown} would have one name in the draft, which has no folders."
            )
            findings.append(finding("build.asset-name", where, message, _RENAME))
        elif faults := list(_faults(file, where)):
            findings += faults
        elif not _copied(file, folder):
            message = f"{file.shown} has the name of an archive, or of another asset, of this release."
            findings.append(finding("build.asset-name", where, message, _RENAME))
        else:
            try:
                kept.append(open_asset(folder / file.name))
            except Unreadable as error:
                message = f"{file.shown} is named like a zip or a tar, but cannot be opened: {error}."
                findings.append(
                    finding("build.unreadable", where, message, "Mend the command that makes it.")
                )
    return Outcome(findings, product=tuple(kept))


def _faults(file: Candidate, where: str) -> Iterator[Finding]:
    if why := _why_misnamed(file.name):
        yield finding("build.asset-name", where, f"{file.shown} {why}.", _RENAME)
    if not (size := file.path.stat().st_size):
        message = f"{file.shown} is empty, and GitHub refuses an empty asset."
        yield finding(
            "build.asset-unfit",
            where,
            message,
            "Mend the command that makes it, or narrow the pattern in `assets`.",
        )
    elif size > MAX_BYTES:
        message = f"{file.shown} has {text.size(size)}, and a forge takes less than 2 GiB."
        yield finding("build.asset-unfit", where, message, "Compress it, or split it into several files.")


def _why_misnamed(name: str) -> str:
    if name.casefold() in map(str.casefold, OWN_NAMES) or name.endswith(NOT_FOR_INDEX):
        return "has a name that the draft needs for a file of its own"
    if not _KEPT_BY_FORGES.fullmatch(name) or len(name) > _LONGEST_NAME:
        return (
            f"could be renamed by a forge. A name may have {_LONGEST_NAME} ASCII letters, digits, `_`, `-` "
            "and `+`, with single dots between them"
        )
    return "could not be downloaded on Windows, where that is a device" if _DEVICE.fullmatch(name) else ""


def _copied(file: Candidate, folder: Path) -> bool:
    """Copies the file, unless the folder has one of its name in any letter case."""
    target = folder / file.name
    try:
        target.touch(exist_ok=False)
    except FileExistsError:
        return False
    # The name is taken first, so that of two packages that are built at once, one sees the other's.
    if sum(path.name.casefold() == file.name.casefold() for path in folder.iterdir()) > 1:
        target.unlink()
        return False
    shutil.copyfile(file.path, target)
    return True
