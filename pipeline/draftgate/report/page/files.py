"""Published files: the data of the tree, and the lists of what is not the commit's or has changed."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from draftgate import places, text
from draftgate.model import Comparison, FileChange, PublishedFile
from draftgate.report.page import formats

MOST_LISTED = 1000
MOST_DIFF_CHARACTERS = 1_000_000
"""For one list. A page of tens of megabytes would not be read at all."""
ORIGINS = ("unexplained", "generated", "metadata", "commit", "not examined")
_ORIGIN_TITLES = {
    "unexplained": "Unexplained: neither the commit nor the build accounts for them",
    "generated": "Generated: made by the build, and not in the commit",
    "metadata": "Metadata that differs from the commit",
}
_NO_DIFF = {
    "large": "the file is too large",
    "limit": "the report has no room for more diffs, so compare the archives to see this one",
    "repeated": "the same difference is shown for another file",
    "index": "it only lists the other files",
    "": "the report has none",
}


class FileRow(NamedTuple):
    where: str
    note: str
    size: str
    diff: str
    anchor: str = ""


class FileListing(NamedTuple):
    kind: str
    title: str
    total: int
    types: str
    entries: list[FileRow]
    is_open: bool


def not_from_commit(files: Sequence[PublishedFile]) -> Iterator[FileListing]:
    numbered = [(number, file) for number, file in enumerate(files) if file.diff or file.origin != "metadata"]
    for origin, title in _ORIGIN_TITLES.items():
        if entries := [
            FileRow(file.where, _explanation(file), text.size(file.size), file.diff, f"file-{number}")
            for number, file in numbered
            if file.origin == origin
        ]:
            yield _listing(origin, title, entries, is_open=origin != "metadata")


def changed(comparison: Comparison) -> Iterator[FileListing]:
    for change in ("changed", "removed", "added"):
        chosen = (file for file in comparison.files if file.change == change)
        if entries := [FileRow(file.where, _why_no_diff(file), _sizes(file), file.diff) for file in chosen]:
            yield _listing(change, change.capitalize(), entries, is_open=change != "added")


def origin_counts(files: Iterable[PublishedFile]) -> list[tuple[str, int]]:
    counts: Counter[str] = Counter(file.origin or "not examined" for file in files)
    return [(origin, counts[origin]) for origin in ORIGINS if counts[origin]]


def tree_data(files: Iterable[PublishedFile]) -> dict[str, object]:
    """Returns what assets/folders.js reads. Files are rows, because keys would be most of the page."""
    archives: dict[str, int] = {}
    prefixes: dict[int, list[str]] = {}
    rows = []
    for file in files:
        path = file.path
        archive = archives.setdefault(file.archive, len(archives))
        if archive not in prefixes:
            start = file.where.removesuffix(path)
            spellings = dict.fromkeys((start, places.unqualified(start), f"{file.archive}!"))
            prefixes[archive] = [*map(formats.name, spellings)]
        row = [archive, formats.name(path), file.size, ORIGINS.index(file.origin or "not examined")]
        if file.origin != "commit" or file.source != path:
            row += [formats.name(file.source), formats.name(file.made_by)]
        rows.append(row)
    names = [*map(formats.name, archives)]
    return {"archives": names, "prefixes": [*prefixes.values()], "origins": ORIGINS, "files": rows}


def _why_no_diff(file: FileChange) -> str:
    return "" if file.diff or file.change == "removed" else f"No diff: {_NO_DIFF[file.no_diff]}."


def _listing(kind: str, title: str, every: list[FileRow], *, is_open: bool) -> FileListing:
    entries, room = every[:MOST_LISTED], MOST_DIFF_CHARACTERS
    for position, entry in enumerate(entries):
        room -= min(len(entry.diff), formats.MOST_QUOTED_CHARACTERS)
        if entry.diff and room < 0:
            entries[position] = entry._replace(diff="The page has no room for this diff. See report.json.")
    return FileListing(kind, title, len(every), _types(entry.where for entry in every), entries, is_open)


def _types(wheres: Iterable[str]) -> str:
    """Returns the commonest suffixes, as in `.mo (35), .py (2)`."""
    counts = Counter(posixpath.splitext(place.rpartition("!")[2])[1] or "other" for place in wheres)
    return text.some((f"{suffix} ({count:,})" for suffix, count in counts.most_common()), 4)


def _explanation(file: PublishedFile) -> str:
    source = f"Differs from {file.source}" if file.source else ""
    return " · ".join(filter(None, (file.made_by, source, f"In {file.archive}")))


def _sizes(file: FileChange) -> str:
    return " → ".join(text.size(size) for size in (file.size_before, file.size_after) if size is not None)
