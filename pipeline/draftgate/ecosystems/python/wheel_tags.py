"""What a wheel's tags promise: which systems, processors and Pythons can use it."""

import re
from typing import NamedTuple

from packaging.tags import Tag
from packaging.utils import parse_wheel_filename

Numbers = tuple[int, ...]

_OLD_NAMES = {
    "manylinux1": "manylinux_2_5",
    "manylinux2010": "manylinux_2_12",
    "manylinux2014": "manylinux_2_17",
}
_VERSIONED = re.compile(r"(manylinux|musllinux|macosx)_(\d+)_(\d+)_(.+)")
_SYSTEMS = {"manylinux": ("Linux", "glibc"), "musllinux": ("Linux", "musl"), "macosx": ("macOS", "")}
_WINDOWS = {"win32": "i686", "win_amd64": "x86_64", "win_arm64": "aarch64"}
_MACOS = {
    "arm64": ["aarch64"],
    "i386": ["i686"],
    "intel": ["x86_64"],
    "fat64": ["x86_64"],
    "universal": ["x86_64"],
    "universal2": ["x86_64", "aarch64"],
}
PLATFORM_WORDS = re.compile(
    r"(?i)linux|musl|darwin|mac_?os|osx|posix|unix|win(?:dows|32|64)|(?<![a-z])(?:win|nt)(?![a-z])|x86|amd64|"
    r"aarch64|arm64|i686|ppc64|s390x|(?:cp|cpython-|python|pypy)3|\b3\.\d+\b|\.(?:so|dll|dylib|pyd|exe)\b"
)
"""These show that a name or a text is about one system, processor or Python."""
_FIRST_MACOS_ON_ARM = (11, 0)


class Platform(NamedTuple):
    system: str
    """`Linux`, `macOS` or `Windows`. For any other, it is the tag as it is written."""
    processor: str = ""
    """As Linux names it."""
    libc: str = ""
    oldest: Numbers = ()
    """The oldest version of its C library, or of macOS."""

    @property
    def family(self) -> "Platform":
        return self._replace(oldest=())

    @property
    def kind(self) -> str:
        return f"{self.system} with {self.libc}" if self.libc else self.system

    def __str__(self) -> str:
        return f"{self.kind} on {self.processor}"


ANY = Platform("any")


def of(file_name: str) -> frozenset[Tag]:
    return parse_wheel_filename(file_name)[3]


def written(file_name: str) -> str:
    """Returns the tags as the file's name has them, which tells the wheels of one release apart."""
    return "-".join(file_name.removesuffix(".whl").split("-")[-3:])


def platforms_of(tag: str) -> list[Platform]:
    """Returns what one platform tag stands for. A universal one stands for several processors."""
    start, _, rest = tag.partition("_")
    if found := _VERSIONED.fullmatch(f"{_OLD_NAMES.get(start, start)}_{rest}"):
        (system, libc), oldest = _SYSTEMS[found[1]], (int(found[2]), int(found[3]))
        if libc:
            return [Platform(system, found[4], libc, oldest)]
        return [
            Platform(system, one, "", max(oldest, _FIRST_MACOS_ON_ARM) if one == "aarch64" else oldest)
            for one in _MACOS.get(found[4], [found[4]])
        ]
    if tag in _WINDOWS:
        return [Platform("Windows", _WINDOWS[tag])]
    return [Platform("Linux", rest) if start == "linux" else Platform(tag)]


def platforms(file_name: str) -> list[Platform]:
    """Returns each kind of machine that would install the wheel, with the oldest version of it."""
    every = {platform for tag in of(file_name) for platform in platforms_of(tag.platform)}
    return sorted({platform.family: platform for platform in sorted(every, reverse=True)}.values())
