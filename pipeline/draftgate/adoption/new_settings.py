"""The settings that `init` adds for a project."""

import re

from draftgate.ecosystems import version_marks
from draftgate.ecosystems.python.config_files import parse_toml, table
from draftgate.source import tags

VERSION_FROM = 'version_from = "tag"'
_HEADER = re.compile(r"(?m)^[ \t]*\[tool\.draftgate\][^\n]*(?:\n|\Z)")


def has_a_placeholder(stated: str | None, own_tags: list[tags.VersionTag]) -> bool:
    """A version that was never released, while several later ones were, is a placeholder too."""
    if stated is None:
        return False
    version, released = tags.version_of(stated), {tag.version for tag in own_tags}
    if version is None or version_marks.is_placeholder(stated):
        return True
    return version not in released and sum(other > version for other in released) > 1


def added(existing: str, line: str, *, is_pyproject: bool) -> str:
    """Returns the file with the setting. It stays as it is if it has one, or has no place for it."""
    key = line.partition(" ")[0]
    if not is_pyproject:
        return existing if key in parse_toml(existing) else f"{line}\n{existing}"
    if key in table(parse_toml(existing), "tool", "draftgate"):
        return existing
    changed, found = _HEADER.subn(lambda header: f"{header[0].rstrip()}\n{line}\n", existing, count=1)
    changed = changed if found else f"{existing}\n[tool.draftgate]\n{line}\n"
    return changed if key in table(parse_toml(changed), "tool", "draftgate") else existing
