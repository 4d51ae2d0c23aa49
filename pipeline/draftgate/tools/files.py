"""Writing a file so that it is whole or as it was."""

import os
from pathlib import Path


def write_whole(path: Path, content: bytes, *, beside: Path | None = None) -> None:
    """`beside` is another folder of the same disk, for the copy that is not yet whole."""
    partial = (beside or path.parent) / f".{path.name}.{os.urandom(4).hex()}.partial"
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
