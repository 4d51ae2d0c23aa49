"""The parts in which one version of a file differs from another, so that the rest is not searched again."""

from collections.abc import Iterator

LONGEST_TRIGGER = 160
_BLOCK = 1024
_ANCHOR = 48
_LOOK_AHEAD = 16384


def new_parts(data: bytes, earlier: bytes) -> Iterator[bytes]:
    """Any `LONGEST_TRIGGER` bytes of `data` lie whole in one of these, or stand in `earlier` too."""
    view, shift, changed_from = memoryview(data), 0, -1
    for start in range(0, len(data), _BLOCK):
        block = view[start : start + _BLOCK + LONGEST_TRIGGER]
        is_same = earlier.startswith(block, start + shift)
        # The first block must stay where it is, since a trigger may hold only at the very start.
        if not is_same and start:
            near = start + shift
            found = earlier.find(block[:_ANCHOR], max(near - _LOOK_AHEAD, 1), near + _LOOK_AHEAD)
            if found >= 0:
                shift, is_same = found - start, earlier.startswith(block, found)
        if not is_same and changed_from < 0:
            changed_from = start
        elif is_same and changed_from >= 0:
            yield data[changed_from : start + LONGEST_TRIGGER]
            changed_from = -1
    if changed_from >= 0:
        yield data[changed_from:]
