"""A file's name, SHA-256 and size."""

import hashlib
import os
from pathlib import Path

from draftgate.model import Asset


def content_digest(path: Path) -> str:
    """A link's content is its target's name, as it is for git."""
    if path.is_symlink():
        return hashlib.sha256(os.fsencode(path.readlink().as_posix())).hexdigest()
    return describe_file(path).sha256


def describe_file(path: Path) -> Asset:
    with path.open("rb") as file:
        return Asset(path.name, hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
