"""The files of a tree that the `assets` setting names. Patterns are read as a shell reads them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from draftgate.products.supplied import fits

_NOT_SEARCHED = ("node_modules", "__pycache__")


def matching(tree: Path, patterns: Sequence[str]) -> dict[str, list[Path]]:
    """Returns what each pattern matches in the tree. That may be a folder, or a link that leads anywhere."""
    return {pattern: sorted(set(_below(tree, pattern.split("/")))) for pattern in patterns}


def _below(folder: Path, parts: list[str]) -> Iterator[Path]:
    first, *rest = parts
    entries = [path for path in folder.iterdir() if path.name != ".git"] if os.path.isdir(folder) else []  # noqa: PTH112 (it never raises)
    if first == "..":
        # Only the root of several packages gives one of them such a pattern.
        yield from _below(folder / first, rest)
    elif first == "**":
        yield from (
            _below(folder, rest) if rest else (path for path in _below(folder, ["*"]) if not path.is_dir())
        )
        for path in entries:
            # A link may lead in a circle.
            if fits(path.name, "*") and path.name not in _NOT_SEARCHED and not path.is_symlink():
                yield from _below(path, parts)
    else:
        for path in (path for path in entries if fits(path.name, first)):
            yield from _below(path, rest) if rest else [path]
