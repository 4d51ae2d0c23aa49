"""The files of one archive against those of its predecessor."""

import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from draftgate import layout, text
from draftgate.archives import differences, native
from draftgate.archives.archive import Archive, Member
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.python import type_files
from draftgate.model import FileChange, Finding, NoDiff
from draftgate.products.subject import Subject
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
    left_out: set[str]
    """The members that are gone though they are still tracked. That is told, here or by `files`."""


class Comparer:
    def __init__(self, subject: Subject, checkout: Checkout, previous: str, missed: set[str]) -> None:
        """`missed` has the places of which `files` has said that they are missing."""
        self._ecosystem = subject.ecosystem
        self._is_asked_for = subject.policy.asks_for
        self._prefix = checkout.prefix
        self._missed = missed
        self._explained: set[str] = set()
        """The digests of the new contents that a warning has told of. An sdist often has the wheel's."""
        self._previous = previous
        self._paths = checkout.project_files()
        self._tracked = PathsByEnding(self._paths)
        self._shown: dict[bool, set[tuple[str, str]]] = {False: set(), True: set()}

    def compare(
        self, before: Archive, after: Archive, comparable: Callable[[str], str] | None = None
    ) -> Difference:
        """`comparable` gives the name by which a member is found in both, if the ecosystem's will not do."""
        comparable = comparable or self._ecosystem.archives.comparable_name
        old = {comparable(member.name): member for member in before.members}
        new = {comparable(member.name): member for member in after.members}
        removed = [was for name, was in old.items() if name not in new]
        added = [now for name, now in new.items() if name not in old]
        kept = ((old[name], now) for name, now in new.items() if name in old)
        pairs: list[_Pair] = [(was, now) for was, now in kept if was.sha256 != now.sha256]
        pairs += [(None, now) for now in added]
        why_not = {now.name: self._why_no_diff(was, now) for was, now in pairs}
        diffs = self._diffs(before, after, [(was, now) for was, now in pairs if not why_not[now.name]])
        files = [FileChange(after.where(was.name), "removed", was.size, None) for was in removed]
        for was, now in pairs:
            where, size, diff = after.where(now.name), was.size if was else None, diffs.get(now.name, "")
            files.append(
                FileChange(where, "changed" if was else "added", size, now.size, diff, why_not[now.name])
            )
        findings = [*self._native(after, removed, added), *self._sizes(before, after, pairs)]
        # Documents and tests come and go in an sdist.
        if after.role not in ("sdist", "snapshot"):
            names = [was.name for was in removed if not _METADATA.search(was.name)]
            types = type_files.lost(before, after) if after.role == "wheel" else []
            findings += self._lost_types(after, types)
            findings += self._removed(after, [name for name in names if name not in types])
        left_out = {was.name for was in removed if self._is_tracked(was.name) and not _is_a_test(was.name)}
        return Difference(files, len(new) - len(pairs), findings, left_out)

    def _why_no_diff(self, was: Member | None, now: Member) -> NoDiff:
        """Changed and added files each have their own allowance, so that neither crowds the other out."""
        shown, change = self._shown[was is None], (was.sha256 if was else "", now.sha256)
        if now.name.endswith(_LISTS):
            return "index"
        if max(was.size if was else 0, now.size) > MAX_DIFFED_BYTES:
            return "large"
        if change in shown or len(shown) >= MOST_DIFFS:
            return "repeated" if change in shown else "limit"
        shown.add(change)
        return ""

    def _diffs(self, before: Archive, after: Archive, chosen: list[_Pair]) -> dict[str, str]:
        old = before.read({was.name for was, _ in chosen if was}.__contains__)
        new = after.read({now.name for _, now in chosen}.__contains__)
        diffs = {}
        for was, now in chosen:
            labels = (f"{now.name} in {self._previous}", now.name)
            diffs[now.name] = differences.show(was and old[was.name], new[now.name], labels, [now.name])
        return diffs

    def _is_tracked(self, name: str) -> bool:
        return bool(self._tracked.find(name))

    def _is_missed(self, after: Archive, name: str) -> bool:
        paths = [PurePosixPath(self._prefix + path) for path in self._tracked.find(name)]
        places = {after.where(name), *(str(place) for path in paths for place in (path, *path.parents))}
        return not self._missed.isdisjoint(places)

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
                f"{self._previous} had {text.count(len(lost), 'translation')} that this {after.noun} lacks, "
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
        if others and not self._is_asked_for(self._no_longer_installed(after, others)):
            others = [name for name in others if not _is_a_test(name) and not self._is_missed(after, name)]
        if others:
            yield self._no_longer_installed(after, others)

    def _no_longer_installed(self, after: Archive, names: list[str]) -> Finding:
        had = "had" if after.is_other_asset else "installed"
        return finding(
            "changes.removed",
            after.where(_common(names)),
            f"{self._previous} {had} {text.count(len(names), 'file')} that this {after.noun} lacks.",
            "If users need them, include them again. If they are generated, use the `prepare` setting.",
            detail="\n".join(name + (" (still tracked)" if self._is_tracked(name) else "") for name in names),
        )

    def _native(self, after: Archive, removed: list[Member], added: list[Member]) -> Iterator[Finding]:
        heads = after.read({member.name for member in added}.__contains__, native.MAGIC_BYTES)
        if come := [name for name, head in heads.items() if native.is_native(name, head)]:
            message = f"There is native code that {self._previous} did not have: {text.some(come, 3)}."
            remedy = "Check what it is built from."
            found = finding("changes.native-code", after.where(come[0]), message, remedy)
            digests = {member.sha256 for member in added if member.name in come}
            if not digests <= self._explained or self._is_asked_for(found):
                yield found
            self._explained |= digests
        if left := [member.name for member in removed if native.is_library(member.name)]:
            message = f"Native code that {self._previous} had is gone: {text.some(left, 3)}."
            remedy = "If that is not meant, read logs/build.log."
            yield finding("changes.native-code", after.where(left[0]), message, remedy)

    def _sizes(self, before: Archive, after: Archive, pairs: list[_Pair]) -> Iterator[Finding]:
        """Yields a warning of growth that no other has told of. A smaller archive needs none."""
        if found := self._size(before, after, pairs):
            gains = {now: now.size - (was.size if was else 0) for was, now in pairs}
            explained = sum(gain for now, gain in gains.items() if now.sha256 in self._explained)
            old, new = _unpacked(before), _unpacked(after) - explained
            has_grown = any(
                _is_leap(now, gain) for now, gain in gains.items() if now.sha256 not in self._explained
            )
            if has_grown or (new > old and _is_jump(old, new)) or self._is_asked_for(found):
                self._explained |= {now.sha256 for now in gains}
                yield found

    def _size(self, before: Archive, after: Archive, pairs: list[_Pair]) -> Finding | None:
        old, new = _unpacked(before), _unpacked(after)
        growth = sorted(((now.size - (was.size if was else 0), now) for was, now in pairs), reverse=True)
        grown = {
            now.name: f"{now.name}: {text.size(now.size - gain)} to {text.size(now.size)}"
            for gain, now in growth
            if _is_leap(now, gain)
        }
        detail = "\n".join(grown.values())
        remedy = "Check that the files which make the difference belong there."
        if _is_jump(old, new):
            earlier = f"In {self._previous} it had {text.size(old)}."
            message = f"Unpacked, the {after.noun} has {text.size(new)}. {earlier}"
            return finding("changes.size", after.place, message, remedy, detail=detail)
        if grown:
            message = f"{text.count(len(grown), 'file')} grew by more than {text.size(LARGE_FILE_BYTES)}."
            return finding("changes.size", after.where(next(iter(grown))), message, remedy, detail=detail)
        return None


def _unpacked(archive: Archive) -> int:
    return sum(member.size for member in archive.members)


def _is_jump(old: int, new: int) -> bool:
    return abs(new - old) >= JUMP_BYTES and not 2 / 3 < new / max(old, 1) < 3 / 2


def _is_leap(file: Member, gain: int) -> bool:
    return gain >= LARGE_FILE_BYTES and gain >= file.size / 2


def _is_a_test(name: str) -> bool:
    """Returns whether a file is of a test suite, which users do not miss. They may miss a `test` package."""
    return layout.is_test_file(name) or bool({"tests", "__tests__"} & set(name.split("/")[:-1]))


def _common(names: list[str]) -> str:
    """Returns the one file, or the folder that holds them all."""
    if len(names) == 1:
        return names[0]
    return posixpath.commonpath([name.lstrip("/") for name in names]) or names[0]
