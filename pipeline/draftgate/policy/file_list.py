"""release/files.txt: the approved list of published files."""

import re
from typing import NamedTuple

from draftgate import places
from draftgate.policy.reading import decoded

FILE = "release/files.txt"
MAX_BYTES = 64 << 20


class ListedFile(NamedTuple):
    pattern: str
    line: int

    @property
    def is_glob(self) -> bool:
        return any(character in self.pattern for character in "*?[")


def parse(data: bytes) -> list[ListedFile]:
    lines = (line.strip() for line in decoded(data, FILE, MAX_BYTES).split("\n"))
    return [
        ListedFile(_pattern(line), number) for number, line in enumerate(lines, 1) if line and line[0] != "#"
    ]


def spelt_place(place: str) -> str:
    """Returns the place with the archive's name in lower case. The case of a file's name matters."""
    return re.sub(rf"(?i)^(?:{'|'.join(places.ARCHIVES)})[!@]", lambda archive: archive[0].lower(), place)


def _pattern(line: str) -> str:
    pattern = spelt_place(line).replace("\\", "/").removeprefix("./")
    return f"{pattern}*" if pattern.endswith("/") else pattern
