"""Whether an archive unpacks safely, and to the same files, on every system."""

import collections
import os
import posixpath
import re
import stat
import unicodedata
from collections.abc import Iterator

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.layout import Role
from draftgate.model import Finding, Level

_REBUILD = "Build the archive again from the commit, and find what wrote this entry."
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\..*)?", re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]$')
_MAX_NAME_BYTES = 255
_MOST_LINK_STEPS = 40


def faults(archive: Archive) -> Iterator[Finding]:
    for check in (_unsafe_names, _duplicates, _collisions, _illegal_names, _links, _modes):
        yield from check(archive)


def _unsafe_names(archive: Archive) -> Iterator[Finding]:
    names = [*(member.stored_name for member in archive.members), *archive.folders]
    roots = collections.Counter(name.removeprefix("./").partition("/")[0] for name in names)
    root = (
        "" if archive.role == "wheel" or archive.is_other_asset or not names else roots.most_common(1)[0][0]
    )
    for name in names:
        parts = name.removeprefix("./").removesuffix("/").split("/")
        if _ABSOLUTE.match(name) or ".." in re.split(r"[/\\]", name):
            why = "It would be written outside the folder that the archive is unpacked into."
        elif "\\" in name or "\0" in name or (name not in (".", "./") and {"", "."} & set(parts)):
            why = "Programs disagree on which file this name stands for."
        elif root and parts[0] not in (root, ".", ""):
            why = f"It lies outside the archive's root folder, {root}."
        else:
            continue
        yield finding("files.unsafe-name", archive.where(name), why, _REBUILD)


def _duplicates(archive: Archive) -> Iterator[Finding]:
    for name, times in collections.Counter(member.name for member in archive.members).items():
        if times > 1:
            yield finding(
                "files.duplicate",
                archive.where(name),
                f"The archive has {times} members of this name, and programs disagree on which one counts.",
                "Find the two include rules that both take this file, and remove one.",
            )


def _level(archive: Archive, name: str) -> Level | None:
    """Returns "warning" among an sdist's tests or documents, where an odd name hinders no install."""
    # A bundle may well be for one system alone.
    if archive.is_other_asset:
        return "warning"
    is_aside = layout.is_under(name, *layout.TESTS, Role.DOCS, Role.EXAMPLES, Role.HIDDEN)
    return "warning" if archive.role == "sdist" and is_aside else None


def _collisions(archive: Archive) -> Iterator[Finding]:
    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    files = dict.fromkeys(member.name for member in archive.members)
    folders = {name[: slash.start()] for name in files for slash in re.finditer("/", name)}
    taken = {folded(folder): f"{folder}/" for folder in sorted(folders)}
    for name in files:
        if (other := taken.setdefault(folded(name), name)) != name:
            yield finding(
                "files.collision",
                archive.where(name),
                f"On macOS and Windows this is the same name as {other}, so one would replace the other.",
                "Rename one of the two.",
                level=_level(archive, name),
            )


def _illegal_names(archive: Archive) -> Iterator[Finding]:
    for name in dict.fromkeys(member.name for member in archive.members):
        parts = [part for part in name.split("/") if part not in (".", "..")]
        if part := next((p for p in parts if _DEVICE.fullmatch(p) or _NOT_ON_WINDOWS.search(p)), None):
            why = f"Windows cannot have a file or folder named `{part}`."
        elif re.search("[\ud800-\udfff]", name):
            why = "The name is not UTF-8, which macOS and Windows demand."
        elif any(len(part.encode()) > _MAX_NAME_BYTES for part in parts):
            why = f"A part of the name is longer than the {_MAX_NAME_BYTES} bytes that file systems allow."
        else:
            continue
        remedy = "Rename it, or leave it out of the archive."
        yield finding("files.illegal-name", archive.where(name), why, remedy, level=_level(archive, name))


def _links(archive: Archive) -> Iterator[Finding]:
    names = {member.name for member in archive.members if stat.S_ISLNK(member.mode)}
    targets = {name: os.fsdecode(target) for name, target in archive.read(names.__contains__).items()}
    for name, target in targets.items():
        remedy = "Publish the file itself, or leave the link out."
        if _leads_out(name, targets):
            message = f"This link leads out of the archive, to {target}."
            yield finding("files.link", archive.where(name), message, remedy)
        elif archive.role == "wheel":
            message = "Installers write a link in a wheel as a file that holds its target's name."
            yield finding("files.link", archive.where(name), message, remedy)


def _leads_out(name: str, targets: dict[str, str]) -> bool:
    """Returns whether a link leaves the archive. As on a disk, `..` after a link starts from its target."""
    waiting, reached, steps = name.split("/"), "", 0
    while waiting:
        part = waiting.pop(0)
        if part == "..":
            if not reached:
                return True
            reached = posixpath.dirname(reached)
        elif (path := posixpath.join(reached, part)) in targets:
            steps += 1
            if _ABSOLUTE.match(targets[path]) or steps > _MOST_LINK_STEPS:
                return True
            waiting[:0] = re.split(r"[/\\]", targets[path])
        elif part not in ("", "."):
            reached = path
    return False


def _modes(archive: Archive) -> Iterator[Finding]:
    files = [member for member in archive.members if not stat.S_ISLNK(member.mode)]
    # Windows knows no other mode.
    all_writable = all(member.mode & stat.S_IWOTH for member in files)
    for member in files:
        level: Level | None = None
        if not stat.S_ISREG(member.mode):
            why = "This is a device or a pipe, not a file."
        elif member.mode & (stat.S_ISUID | stat.S_ISGID | stat.S_ISVTX):
            why = "It has a set-user-ID, set-group-ID or sticky bit."
        elif not member.mode & stat.S_IRUSR:
            why = "Its owner could not read it."
        elif member.mode & stat.S_IWOTH and not all_writable:
            why, level = "Everyone could write to it.", "warning"
        else:
            continue
        remedy = "Build from a fresh checkout with umask 022, so that files have mode 644 or 755."
        yield finding("files.mode", archive.where(member.name), why, remedy, level=level)
