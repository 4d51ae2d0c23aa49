"""release/files.txt: the approved list of published files."""

import fnmatch
from typing import NamedTuple

from draftgate import text
from draftgate.errors import UsageError

FILE = "release/files.txt"
MAX_BYTES = 64 << 20


class ListedFile(NamedTuple):
    pattern: str
    line: int

    @property
    def is_glob(self) -> bool:
        return any(character in self.pattern for character in "*?[")

    def matches(self, spelling: str) -> bool:
        return spelling == self.pattern or (self.is_glob and fnmatch.fnmatchcase(spelling, self.pattern))


def parse(data: bytes) -> list[ListedFile]:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{FILE} is larger than {MAX_BYTES >> 20} MiB.", "Use globs for whole folders.")
    lines = (line.strip() for line in text.decode(data).split("\n"))
    return [
        ListedFile(_pattern(line), number) for number, line in enumerate(lines, 1) if line and line[0] != "#"
    ]


def _pattern(line: str) -> str:
    pattern = line.replace("\\", "/").removeprefix("./")
    return f"{pattern}*" if pattern.endswith("/") else pattern
