"""A lock that is behind only in the project's own version, which changes no dependency."""

from draftgate.codes import finding
from draftgate.model import Finding
from draftgate.source import tags


def behind(where: str, locked: str | None, stated: str | None, remedy: str) -> list[Finding]:
    if not locked or not stated or tags.version_of(locked) == tags.version_of(stated):
        return []
    message = f"The lock has version {locked} of the project, not {stated}. Its dependencies are up to date."
    return [finding("commands.stale-lock", where, message, remedy, level="warning")]
