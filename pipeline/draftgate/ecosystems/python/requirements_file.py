"""Requirements files, with their includes, constraints and `# via` notes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from draftgate import text

MAX_INCLUDE_DEPTH = 20
_INCLUDE = re.compile(r"(-r|-c|--requirements?|--constraints?)[\s=]*(\S.*)")
_EDITABLE = re.compile(r"(?:-e|--editable)[\s=]*(\S.*)")
_PER_LINE_OPTIONS = re.compile(r"\s+--(?:hash|config-settings|global-option|install-option)\b.*")
_COMMENT = re.compile(r"(?:^|\s)#")
_LOCATION = re.compile(r"[\w+]+://|git\+|file:|[./~]|\S+\.(?:whl|zip|tar\.gz)$|[\w.-]+/")
_INDEX_OPTIONS = re.compile(
    r"-[if]|--(?:index-url|extra-index-url|no-index|find-links|trusted-host|pre|prefer-binary|no-binary|"
    r"only-binary|require-hashes|use-feature|all-releases|only-final|hash)\b"
)


class Line(NamedTuple):
    file: Path
    number: int
    text: str
    requirement: Requirement | None
    is_location: bool = False
    """A bare path or URL. A line that is neither that nor a requirement cannot be read."""
    is_constraint: bool = False
    via: tuple[str, ...] = ()


def read(path: Path, *, is_constraint: bool = False, parents: tuple[Path, ...] = ()) -> Iterator[Line]:
    for number, content, notes in _logical_lines(text.decode(path.read_bytes())):
        line = Line(path, number, content, None, is_constraint=is_constraint, via=_via(notes))
        if include := _INCLUDE.fullmatch(content):
            target = (path.parent / include[2].strip("\"'")).resolve()
            if not target.is_file() or len(parents) >= MAX_INCLUDE_DEPTH:
                yield line._replace(is_constraint=False)
            elif target not in (*parents, path.resolve()):
                constrains = is_constraint or include[1].lstrip("-")[0] == "c"
                yield from read(target, is_constraint=constrains, parents=(*parents, path.resolve()))
        elif not _INDEX_OPTIONS.match(content):
            yield _requirement(line)


def _requirement(line: Line) -> Line:
    content = _PER_LINE_OPTIONS.sub("", line.text)
    if editable := _EDITABLE.fullmatch(content):
        content = editable[1]
    if _LOCATION.match(content):
        return line._replace(text=content, is_location=True)
    try:
        requirement = Requirement(content)
    except InvalidRequirement:
        return line
    if editable and not requirement.url:
        return line._replace(text=f"./{content}", is_location=True)
    return line._replace(text=content, requirement=requirement)


def _logical_lines(content: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line with its continuations, and the comments on it and indented below it."""
    entries: list[tuple[int, list[str], list[str]]] = []
    continued = False
    for number, physical in enumerate(content.split("\n"), 1):
        code, *comment = _COMMENT.split(physical, maxsplit=1)
        if code.strip() and not continued:
            entries.append((number, [], []))
        if entries and (code.strip() or physical[:1].isspace()):
            entries[-1][1].append(code.rstrip().removesuffix("\\"))
            entries[-1][2].extend(comment)
        continued = code.rstrip().endswith("\\")
    return ((number, "".join(pieces).strip(), notes) for number, pieces, notes in entries)


def _via(notes: list[str]) -> tuple[str, ...]:
    words = ",".join(note.strip() for note in notes)
    if not words.startswith("via"):
        return ()
    return tuple(filter(None, (name.strip() for name in words.removeprefix("via").split(","))))
