"""A built archive, as a list of the files that it would publish."""

import hashlib
import io
import os
import re
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from draftgate.model import Asset
from draftgate.tools.digests import describe_file

HEAD_BYTES = 1 << 20
_VERSIONED_FOLDER = re.compile(r"^([^/-]+)-[^/]+(\.dist-info|\.data)(?=/)")


class Member(NamedTuple):
    name: str
    """Without the archive's root folder or a version, so that it is the same in the next release."""
    stored_name: str
    size: int
    sha256: str


class Archive(NamedTuple):
    role: str
    path: Path
    asset: Asset
    members: tuple[Member, ...]
    not_drafted: str = ""
    """Why it is tested but left out of the draft, if it is."""

    @classmethod
    def open(cls, role: str, path: Path) -> "Archive":
        members = tuple(
            Member(stable_name(role, name), name, size, hashlib.file_digest(content, "sha256").hexdigest())  # type: ignore[call-overload]
            for name, size, content in _files(path)
        )
        return cls(role, path, describe_file(path), members)

    def where(self, name: str) -> str:
        return f"{self.role}!{name}"

    def read(self, wanted: Callable[[str], object], most: int = HEAD_BYTES) -> dict[str, bytes]:
        """The first `most` bytes of each member whose name is `wanted`."""
        named = ((stable_name(self.role, name), content) for name, _, content in _files(self.path))
        return {name: content.read(most) for name, content in named if wanted(name)}


def stable_name(role: str, stored_name: str) -> str:
    if role == "wheel":
        return _VERSIONED_FOLDER.sub(r"\1\2", stored_name)
    return stored_name.removeprefix("./").partition("/")[2] or stored_name


def _files(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Every member but folders. A link's content is its target's name."""
    if path.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir() and not stat.S_ISDIR(entry.external_attr >> 16):
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, content
        return
    with tarfile.open(path, encoding="utf-8") as tar:
        for member in tar:
            if not member.isdir():
                regular = tar.extractfile(member) if member.isreg() else None
                yield member.name, member.size, regular or io.BytesIO(os.fsencode(member.linkname))
