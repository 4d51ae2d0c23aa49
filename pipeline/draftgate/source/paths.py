"""Paths with forward slashes: the folders above one, and finding them by how they end."""

import re
from collections.abc import Iterable


def folders_above(path: str) -> list[str]:
    """Returns the folders above a file, the outermost first."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]


class PathsByEnding:
    """Indexes paths by their last part and their last two, since thousands may be named `__init__.py`."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths: dict[tuple[str, ...], list[str]] = {}
        for path in paths:
            parts = tuple(path.split("/")[-2:])
            for key in {parts, parts[-1:]}:
                self._paths.setdefault(key, []).append(path)

    def find(self, ending: str) -> list[str]:
        """Returns the paths that are `ending`, or have it below some folder. The shortest comes first."""
        candidates = self._paths.get(tuple(ending.split("/")[-2:]), ())
        return sorted((path for path in candidates if f"/{path}".endswith(f"/{ending}")), key=len)
