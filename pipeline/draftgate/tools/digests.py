"""A file's name, SHA-256 and size."""

import hashlib
from pathlib import Path

from draftgate.model import Asset


def describe_file(path: Path) -> Asset:
    with path.open("rb") as file:
        return Asset(path.name, hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
