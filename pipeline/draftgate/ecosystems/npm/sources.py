"""What the text of a tarball's scripts and declarations says that they import."""

import re

from draftgate.archives.archive import Archive
from draftgate.ecosystems.npm.manifest import MAX_BYTES, PRODUCTION, Package


def had_the_need(previous: Archive | None, member: str, needed: str) -> bool:
    """Returns whether that file of the previous release imported a package that it did not declare."""
    if previous is None or needed in Package.in_archive(previous).needs(*PRODUCTION, "peerDependencies"):
        return False
    code = previous.read(member.__eq__, MAX_BYTES).get(member, b"").decode("utf-8", "replace")
    return bool(re.search(rf"""\b(?:from|import|require)[\s(]*["']{re.escape(needed)}["'/]""", code))
