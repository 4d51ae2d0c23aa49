"""The files of one archive against those of its predecessor."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from draftgate import text
from draftgate.archives import differences, native
from draftgate.archives.archive import Archive, Member
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.protocol import Ecosystem
from draftgate.ecosystems.python import type_files
from draftgate.model import FileChange, Finding
from draftgate.source.checkout import Checkout
from draftgate.source.paths import PathsByEnding

MOST_DIFFS = 200
MAX_DIFFED_BYTES = 256 << 10
JUMP_BYTES = 100_000
LARGE_FILE_BYTES = 500_000
_METADATA = re.compile(r"\.(?:dist|egg)-info/")
_LISTS = ("/RECORD", "/SOURCES.txt")
_CODE = (".py", ".pyi", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".map")
_COMPILED_FROM = {".mo": ".po", ".qm": ".ts"}


_Pair = tuple[Member | None, Member]
"""A member as it was, if it was there, and as it is now."""


class Difference(NamedTuple):
    files: list[FileChange]
    unchanged: int
    findings: list[Finding]


class Comparer:
    def __init__(self, ecosystem: Ecosystem, checkout: Checkout, previous: str) -> None:
        self._ecosystem = ecosystem
        self._previous = previous
        self._paths = checkout.project_files()
        self._tracked = PathsByEnding(self._paths)
        self._shown: set[tuple[str, str]] = set()

    def compare(self, before: Archive, after: Archive) -> Difference:
        comparable = self._ecosystem.archives.comparable_name
        old = {comparable(member.name): member for member in before.members}
        new = {comparable(member.name): member for member in after.members}
        removed = [was for name, was in old.items() if name not in new]
        added = [now for name, now in new.items() if name not in old]
        pairs: list[_Pair] = [(None, now) for now in added]
        kept = ((old[name], now) for name, now in new.items() if name in old)
        pairs += [(was, now) for was, now in kept if was.sha256 != now.sha256]
        diffs = self._diffs(before, after, pairs)
        files = [FileChange(after.where(was.name), "removed", was.size, None) for was in removed]
        for was, now in pairs:
            where, size, diff = after.where(now.name), was.size if was else None, diffs.get(now.name, "")
            files.append(FileChange(where, "changed" if was else "added", size, now.size, diff))
        findings = [*self._sizes(before, after, pairs), *self._native(after, removed, added)]
        # Documents and tests come and go in an sdist.
        if after.role not in ("sdist", "snapshot"):
            names = [was.name for was in removed if not _METADATA.search(was.name)]
            types = type_files.lost(before, after) if after.role == "wheel" else []
            findings += self._lost_types(after, types)
            findings += self._removed(after, [name for name in names if name not in types])
        return Difference(files, len(new) - len(pairs), findings)

    def _diffs(self, before: Archive, after: Archive, pairs: list[_Pair]) -> dict[str, str]:
        """Returns the diff of each small member. A change that several archives have is shown once."""
        chosen = []
        for was, now in pairs:
            change = (was.sha256 if was else "", now.sha256)
            is_small = max(was.size if was else 0, now.size) <= MAX_DIFFED_BYTES
            has_room = len(self._shown) < MOST_DIFFS
            if is_small and has_room and change not in self._shown and not now.name.endswith(_LISTS):
                self._shown.add(change)
                chosen.append((was, now))
        old = before.read({was.name for was, _ in chosen if was}.__contains__)
        new = after.read({now.name for _, now in chosen}.__contains__)
        diffs = {}
        for was, now in chosen:
            labels = (f"{now.name} in {self._previous}", now.name)
            diffs[now.name] = differences.show(was and old[was.name], new[now.name], labels, [now.name])
        return diffs

    def _is_tracked(self, name: str) -> bool:
        return bool(self._tracked.find(name))

    def _lost_types(self, after: Archive, names: list[str]) -> Iterator[Finding]:
        # `files` tells of those that are still tracked.
        tracked = type_files.left_out(after, self._paths) if names else {}
        if lost := sorted(set(names) - set(tracked), key=lambda name: (name.endswith(".pyi"), name)):
            yield finding(
                "changes.lost",
                after.where(lost[0]),
                f"Users' type checkers lose what {self._previous} gave them: {text.some(lost, 3)}.",
                "Commit that again, and let the back end include it. If it is generated, use `prepare`.",
                detail="\n".join(lost) if lost[3:] else "",
                witness=witness.holding(after.path, lost[0]),
            )

    def _removed(self, after: Archive, names: list[str]) -> Iterator[Finding]:
        lost = {
            stem + end: _COMPILED_FROM[end]
            for stem, end in map(posixpath.splitext, names)
            if end in _COMPILED_FROM and self._is_tracked(stem + _COMPILED_FROM[end])
        }
        if lost:
            suffixes = tuple(set(lost.values()))
            sources = sum(path.endswith(suffixes) for path in self._paths)
            yield finding(
                "changes.lost",
                after.where(_common(list(lost))),
                f"{self._previous} had {text.count(len(lost), 'translation')} that this {after.role} lacks, "
                f"though the commit has the sources of {sources:,}.",
                "They are compiled before the build. Add the command that does it to the `prepare` setting.",
                detail="\n".join(lost),
            )
        # A module that was deleted on purpose matters only if it was public, which is told apart.
        others = [
            name
            for name in names
            if name not in lost
            and not native.is_library(name)
            and (self._is_tracked(name) or not name.endswith(_CODE))
        ]
        if others:
            lines = (name + (" (still tracked)" if self._is_tracked(name) else "") for name in others)
            yield finding(
                "changes.removed",
                after.where(_common(others)),
                f"{self._previous} installed {text.count(len(others), 'file')} that this {after.role} lacks.",
                "If users need them, include them again. If they are generated, use the `prepare` setting.",
                detail="\n".join(lines),
            )

    def _native(self, after: Archive, removed: list[Member], added: list[Member]) -> Iterator[Finding]:
        heads = after.read({member.name for member in added}.__contains__, native.MAGIC_BYTES)
        if come := [name for name, head in heads.items() if native.is_native(name, head)]:
            message = f"There is native code that {self._previous} did not have: {text.some(come, 3)}."
            remedy = "Check what it is built from."
            yield finding("changes.native-code", after.where(come[0]), message, remedy)
        if left := [member.name for member in removed if native.is_library(member.name)]:
            message = f"Native code that {self._previous} had is gone: {text.some(left, 3)}."
            remedy = "If that is not meant, read logs/build.log."
            yield finding("changes.native-code", after.where(left[0]), message, remedy)

    def _sizes(self, before: Archive, after: Archive, pairs: list[_Pair]) -> Iterator[Finding]:
        old, new = (sum(member.size for member in archive.members) for archive in (before, after))
        growth = sorted(((now.size - (was.size if was else 0), now) for was, now in pairs), reverse=True)
        grown = {
            now.name: f"{now.name}: {text.size(now.size - gain)} to {text.size(now.size)}"
            for gain, now in growth
            if gain >= LARGE_FILE_BYTES and gain >= now.size / 2
        }
        detail = "\n".join(grown.values())
        remedy = "Check that the files which make the difference belong there."
        if abs(new - old) >= JUMP_BYTES and not 2 / 3 < new / max(old, 1) < 3 / 2:
            earlier = f"In {self._previous} it had {text.size(old)}."
            message = f"Unpacked, the {after.role} has {text.size(new)}. {earlier}"
            yield finding("changes.size", after.role, message, remedy, detail=detail)
        elif grown:
            message = f"{text.count(len(grown), 'file')} grew by more than {text.size(LARGE_FILE_BYTES)}."
            yield finding("changes.size", after.where(next(iter(grown))), message, remedy, detail=detail)


def _common(names: list[str]) -> str:
    """Returns the one file, or the folder that holds them all."""
    if len(names) == 1:
        return names[0]
    return posixpath.commonpath([name.lstrip("/") for name in names]) or names[0]
