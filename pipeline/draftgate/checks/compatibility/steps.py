"""How large the step from one version to the next is."""

from itertools import zip_longest

from packaging.version import Version

SIZES = ("patch", "minor", "major")


def size(old: Version, new: Version) -> str | None:
    """Returns one of `SIZES`, or None if the old version promises nothing about the new one."""
    if old.is_prerelease or new < old:
        return None
    pairs = list(zip_longest(old.release, new.release, fillvalue=0))
    place = next((place for place, (was, now) in enumerate(pairs) if was != now), None)
    # Below 1.0, the first part that is not zero is the one that announces a break.
    if old.epoch != new.epoch or (place is not None and not any(old.release[:place])):
        return "major"
    return "minor" if place == 1 else "patch"


def may_break(step: str | None, breaks_in: str) -> bool:
    return step is None or SIZES.index(step) >= SIZES.index(breaks_in)


def next_that_may_break(old: Version, breaks_in: str) -> str:
    major = f"{old.major + 1}.0.0"
    epoch = f"{old.epoch}!" if old.epoch else ""
    return epoch + (major if breaks_in == "major" and old.major else f"{old.major}.{old.minor + 1}.0")
