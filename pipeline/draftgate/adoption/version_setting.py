"""Whether a project takes its version from its tags, and the setting that says so."""

import re

from draftgate.ecosystems import version_marks
from draftgate.ecosystems.python.config_files import parse_toml, table
from draftgate.source import tags

LINE = 'version_from = "tag"\n'
_HEADER = re.compile(r"(?m)^[ \t]*\[tool\.draftgate\][^\n]*(?:\n|\Z)")


def is_needed(stated: str | None, own_tags: list[tags.VersionTag]) -> bool:
    """A version that was never released, while several later ones were, is a placeholder too."""
    if stated is None:
        return False
    version, released = tags.version_of(stated), {tag.version for tag in own_tags}
    if version is None or version_marks.is_placeholder(stated):
        return True
    return version not in released and sum(other > version for other in released) > 1


def added(existing: str, *, is_pyproject: bool) -> str:
    """Returns the file with the setting. It stays as it is if it has one, or has no place for it."""
    if not is_pyproject:
        return existing if "version_from" in parse_toml(existing) else LINE + existing
    if "version_from" in table(parse_toml(existing), "tool", "draftgate"):
        return existing
    changed, found = _HEADER.subn(lambda header: f"{header[0].rstrip()}\n{LINE}", existing, count=1)
    changed = changed if found else f"{existing}\n[tool.draftgate]\n{LINE}"
    return changed if "version_from" in table(parse_toml(changed), "tool", "draftgate") else existing
