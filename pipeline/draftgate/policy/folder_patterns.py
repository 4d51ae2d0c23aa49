"""The patterns by which `packages` and the package managers list a workspace's folders."""

import fnmatch
import posixpath
from collections.abc import Iterable


def matches(pattern: str, folder: str) -> bool:
    """`*` stays within one name, and `**` spans any number of them. Neither matches the root."""
    plain = posixpath.normpath(pattern.removeprefix("!"))
    if plain == folder or "." in (plain, folder):
        return plain == folder
    spellings = (plain, plain.replace("**/", ""), plain.removesuffix("/**"))
    is_as_deep = "**" in plain or plain.count("/") == folder.count("/")
    return is_as_deep and any(fnmatch.fnmatchcase(folder, spelling) for spelling in spellings)


def select(patterns: Iterable[str], folder: str) -> bool:
    """Returns whether the folder is listed. The last pattern that matches decides, and `!` excludes."""
    matching = [pattern for pattern in patterns if matches(pattern, folder)]
    return bool(matching) and not matching[-1].startswith("!")
