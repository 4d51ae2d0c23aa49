"""Which weaknesses of a workflow are worth a maintainer's time before a release."""

import re

from draftgate.programs.zizmor import Weakness

_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
# It starts on a release, may write what a release is made of, or uploads one.
_HAS_A_PART = re.compile(
    r"(?m)^\s*(?:-\s*)?tags:|^\s{1,4}(?:-\s*)?release:?\s*$|^on:.*\b(?:release|tags)\b"
    r"|\b(?:contents|id-token|packages):\s*write|write-all|\btwine upload|[ /-]publish\b"
)
_FORGES_OWN = re.compile(r"""["']?(?:actions|github)/""")
_LETS_STRANGERS_IN = ("template-injection", "github-env", "dangerous-triggers")


def can_touch_a_release(workflow: str) -> bool:
    return bool(_HAS_A_PART.search(_COMMENT.sub("", workflow)))


def matters(weakness: Weakness, *, touches_a_release: bool) -> bool:
    if weakness.severity in ("informational", "low") and weakness.audit != "artipacked":
        return False
    if touches_a_release:
        return True
    if weakness.audit == "unpinned-uses":
        # Whoever can move the tags of the forge's own actions also runs the machine.
        return not _FORGES_OWN.match(weakness.quoted)
    return weakness.severity == "high" or weakness.audit in _LETS_STRANGERS_IN
