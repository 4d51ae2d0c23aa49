"""A built archive, as a list of the files that it would publish."""

import contextlib
import errno
import hashlib
import io
import itertools
import lzma
import os
import re
import stat
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import IO, Literal, NamedTuple, cast

from draftgate.archives.kept_contents import KeptContents
from draftgate.filesystem.digests import describe_file
from draftgate.model import Asset

Form = Literal["zip", "tar", "plain"]
"""A plain file is taken for an archive whose one member is itself."""

ASSET = "asset"
"""The role of another asset. That of a bundle is `asset!NAME`, since a release may have several."""
HEAD_BYTES = 1 << 20
_MOST_KEPT_OF_ONE, _MOST_KEPT_IN_ALL = 4 << 20, 256 << 20
_VERSIONED_FOLDER = re.compile(r"^([^/-]+)-[^/]+(\.dist-info|\.data)(?=/)")
_UNIX = 3
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeError)
# An encrypted member, and a compression method that Python does not know.
_UNSUPPORTED = (RuntimeError, NotImplementedError)


class Unreadable(Exception):
    """The file is not a whole archive."""


class Member(NamedTuple):
    name: str
    """It has no root folder and no version, so that it is the same in the next release."""
    stored_name: str
    size: int
    sha256: str
    mode: int
    """It includes the file type's bits."""


class _StoredEntry(NamedTuple):
    name: str
    mode: int
    content: IO[bytes]


class Repair(NamedTuple):
    """What this run's repair did to a wheel."""

    copied_from: Mapping[str, str] = {}
    """The path of each library that it copied in, by the member's name."""
    written: Collection[str] = ()
    """The members that it added or changed."""
    purls: Mapping[str, str] = {}
    """Those of the system's packages, by the path of their library."""


class Archive(NamedTuple):
    role: str
    path: Path
    asset: Asset
    members: tuple[Member, ...]
    folders: tuple[str, ...]
    """The stored names of the entries that are folders."""
    not_drafted: str = ""
    """Why it is tested but left out of the draft, if it is."""
    kept: KeptContents | None = None
    """The contents of a tar with no large member. Its headers are slow to read again."""
    form: Form = "tar"
    repair: Repair = Repair()

    @classmethod
    def open(cls, role: str, path: Path, form: Form | None = None) -> "Archive":
        form = form or ("zip" if path.suffix in (".whl", ".zip") else "tar")
        members, folders, room = [], [], _MOST_KEPT_IN_ALL
        kept = KeptContents() if form == "tar" else None
        try:
            for name, mode, content in _ENTRIES[form](path):
                digest, size = hashlib.sha256(head := content.read(_MOST_KEPT_OF_ONE)), len(head)
                while piece := content.read(HEAD_BYTES):
                    digest.update(piece)
                    size, kept = size + len(piece), None
                if stat.S_ISDIR(mode):
                    folders.append(name)
                    continue
                members.append(Member(stable_name(role, name), name, size, digest.hexdigest(), mode))
                kept = kept if (room := room - size) >= 0 else None
                if kept:
                    kept.add(head)
        except (*_DAMAGE, *_UNSUPPORTED, OSError) as error:
            # gzip and bz2 report damage as an OSError that has no number, and a zip seeks before its start.
            if isinstance(error, OSError) and error.errno not in (None, errno.ENOENT, errno.EINVAL):
                raise
            raise Unreadable(str(error).partition("\n")[0]) from error
        return cls(role, path, describe_file(path), tuple(members), tuple(folders), kept=kept, form=form)

    def __hash__(self) -> int:
        return hash((self.path, self.asset))

    @property
    def is_zip(self) -> bool:
        return self.form == "zip"

    @property
    def is_other_asset(self) -> bool:
        return self.role.partition("!")[0] == ASSET

    @property
    def place(self) -> str:
        """Returns its own place, for a finding."""
        return self.where(self.members[0].name) if self.form == "plain" else self.role

    @property
    def noun(self) -> str:
        """Returns what a sentence calls it."""
        return self.role.partition("!")[0]

    def where(self, name: str) -> str:
        return f"{self.role}!{name}"

    def streams(self) -> Iterator[tuple[Member, IO[bytes]]]:
        """Yields each member with its content, which can be read until the next one is asked for."""
        if self.kept is not None:
            return zip(self.members, map(io.BytesIO, self.kept), strict=True)
        files = (entry.content for entry in _ENTRIES[self.form](self.path) if not stat.S_ISDIR(entry.mode))
        return zip(self.members, files, strict=False)

    def read(self, wanted: Callable[[str], object], most: int = HEAD_BYTES) -> dict[str, bytes]:
        """Returns the first `most` bytes of each member whose name is `wanted`."""
        return dict(self.heads(wanted, most))

    def heads(self, wanted: Callable[[str], object], most: int = HEAD_BYTES) -> Iterator[tuple[str, bytes]]:
        """Yields the name and the first `most` bytes of each member whose name is `wanted`."""
        chosen = [member for member in self.members if wanted(member.name)]
        if self.is_zip and chosen:
            with zipfile.ZipFile(self.path) as zipped:
                entries = {entry.orig_filename: entry for entry in zipped.infolist()}
                for member in chosen:
                    yield member.name, zipped.open(entries[member.stored_name]).read(most)
        else:
            found = ((member.name, file.read(most)) for member, file in self.streams() if wanted(member.name))
            yield from itertools.islice(found, len(chosen))


def stable_name(role: str, stored_name: str) -> str:
    if role == "wheel":
        return _VERSIONED_FOLDER.sub(r"\1\2", stored_name)
    if role.startswith(ASSET):
        return stored_name.removeprefix("./")
    return stored_name.removeprefix("./").partition("/")[2] or stored_name


def _plain_entries(path: Path) -> Iterator[_StoredEntry]:
    with path.open("rb") as content:
        yield _StoredEntry(path.name, stat.S_IFREG | 0o644, content)


def _zip_entries(path: Path) -> Iterator[_StoredEntry]:
    with zipfile.ZipFile(path) as zipped:
        for entry in zipped.infolist():
            mode = entry.external_attr >> 16 if entry.create_system == _UNIX else 0
            kind = stat.S_IFMT(mode) or stat.S_IFREG
            if entry.filename.endswith("/") or kind == stat.S_IFDIR:
                # Bytes under a folder's name are published too.
                kind = stat.S_IFREG if entry.file_size else stat.S_IFDIR
            with zipped.open(entry) as content:
                yield _StoredEntry(entry.orig_filename, kind | (stat.S_IMODE(mode) or 0o644), content)


@contextlib.contextmanager
def open_tar(path: Path) -> Iterator[tarfile.TarFile]:
    """Opens a tar with any compression. Python reads Zstandard by itself only from 3.14 on."""
    with path.open("rb") as file:
        content: IO[bytes] = file
        damage: tuple[type[Exception], ...] = ()
        if file.peek(len(_ZSTANDARD)).startswith(_ZSTANDARD):
            if sys.version_info >= (3, 14):
                from compression import zstd
            else:
                from backports import zstd
            content, damage = cast(IO[bytes], zstd.ZstdFile(file)), (zstd.ZstdError,)
        try:
            with tarfile.open(fileobj=content, encoding="utf-8") as tar:
                yield tar
        except damage as error:
            raise tarfile.ReadError(str(error)) from error


def _tar_entries(path: Path) -> Iterator[_StoredEntry]:
    with open_tar(path) as tar:
        for member in tar:
            content = None
            with contextlib.suppress(KeyError, RecursionError):
                content = tar.extractfile(member) if member.isreg() or member.islnk() else None
            if content or member.isdir():
                kind = stat.S_IFREG if content else stat.S_IFDIR
            else:
                kind = stat.S_IFLNK if member.issym() or member.islnk() else stat.S_IFCHR
            mode = kind | stat.S_IMODE(member.mode)
            yield _StoredEntry(member.name, mode, content or io.BytesIO(os.fsencode(member.linkname)))


# Each yields an archive's entries. A link's content is its target's name.
_ENTRIES = {"zip": _zip_entries, "tar": _tar_entries, "plain": _plain_entries}
