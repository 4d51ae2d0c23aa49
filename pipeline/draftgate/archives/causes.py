"""Why two builds of one commit give a file other bytes."""

import re
from typing import NamedTuple

from draftgate.archives import native

FROM_THE_COMMIT = "Let the build take it from the commit, or leave it out."
TIME_REMEDY = "Let the build take the time from SOURCE_DATE_EPOCH."
_TIME = re.compile(rb"\d{4}-?\d\d-?\d\d[T _-]?[\d:.]*|\d\d:\d\d(?::[\d.]+)?|\b\d{10}(?:\d{3,9}|\.\d+)?\b")
_TOKEN = re.compile(rb"\w+")
_TOOL_LINE = re.compile(rb"(?m)^(?:Generator|Metadata-Version|Dynamic): .*\n")


class Cause(NamedTuple):
    why: str
    remedy: str


ANOTHER_ORDER = Cause(
    "its parts come in another order", "Sort what the build lists, such as a folder or a set."
)


def of(one: bytes, other: bytes, scratch: bytes) -> Cause | None:
    """Returns the likeliest cause of the difference. `scratch` is the folder in which this run builds."""
    if scratch in one or scratch in other:
        return Cause("it holds the path of the build folder", "Let the build write relative paths.")
    if one.startswith(b"\x1f\x8b") and one[8:] == other[8:]:
        return Cause(
            "its gzip header holds the time of the build", "Compress it with `mtime=0`, or `gzip -n`."
        )
    if one.startswith((b"PK\x03\x04", b"\x1f\x8b")) or one.startswith(b"ustar", 257):
        return Cause("it is an archive, whose members have times and an order", TIME_REMEDY)
    if one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n"):
        return Cause("its line ends depend on the system", "Let the build write LF on every system.")
    if _TIME.sub(b"", one) == _TIME.sub(b"", other):
        return Cause("it holds the time of the build", TIME_REMEDY)
    if sorted(_TOKEN.findall(one)) == sorted(_TOKEN.findall(other)):
        return ANOTHER_ORDER
    if _TOOL_LINE.sub(b"", one) == _TOOL_LINE.sub(b"", other):
        return Cause("another version of the back end wrote it", "Pin the back end under [build-system].")
    if native.system_of(one):
        return Cause(
            "the compiler's output depends on the folder, the time or its own version", FROM_THE_COMMIT
        )
    return None
