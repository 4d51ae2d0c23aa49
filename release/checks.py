"""draftgate's own check of itself."""

import re
from collections.abc import Iterator

from draftgate import Finding, Release

LOCK = re.compile(r"requirements/.+|pipeline/draftgate/programs/[^/]+\.(txt|json)")


def no_addresses(release: Release) -> Iterator[Finding]:
    """A lock with a download address would tie every user to the index of whoever wrote it."""
    for name in release.files:
        if LOCK.fullmatch(name):
            lines = (release.checkout / name).read_text(encoding="utf-8").splitlines()
            for number, line in enumerate(lines, 1):
                if re.search(r"\w://|^--(?!hash)", line):
                    yield Finding(
                        "address", name, "This lock names an address.", "Run `make lock`.", line=number
                    )
