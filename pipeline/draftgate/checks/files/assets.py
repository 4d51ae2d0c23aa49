"""The other assets: where their files came from, and what must not be among them."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from draftgate.archives import assets, causes, native
from draftgate.archives.archive import Archive, Member
from draftgate.archives.differences import MAX_COMPARED_BYTES
from draftgate.checks.files import denied, hidden, structure
from draftgate.checks.files.origins import Tracer, unexplained
from draftgate.codes import finding
from draftgate.engine import Step
from draftgate.model import PLATFORM, Finding, Limitation, Outcome, PublishedFile
from draftgate.products import BUILD, SECOND_BUILD, supplied
from draftgate.products.subject import Subject

_MADE_HERE = "`prepare` or the build, for the `assets` setting"
_MADE_ELSEWHERE = "the build elsewhere, which cannot be repeated here"
_REBUILD = "Give --artifacts all that `draftgate build` writes for this commit."
_MOST_EXCUSED = 200


def examine(step: Step[Subject], tracer: Tracer) -> Outcome[list[PublishedFile]]:
    built, files, limitations = step[BUILD], [], []
    again = step.get(SECOND_BUILD) if built.elsewhere and built.assets else None
    own = [*built.own_assets, *(again.assets if again else ())]
    names = _Names(step.subject.settings.assets, _names(built.assets), _names(own))
    findings = [
        finding(
            "files.missing", asset.place, "The commit builds this asset, but --artifacts lacks it.", _REBUILD
        )
        for asset in built.own_assets
        if names.is_missing(asset.path.name)
    ]
    scratch = os.fsencode(step.job.workspace.root)
    for asset in built.assets:
        findings += denied.faults(assets.whole(asset))
        if asset.form != "plain":
            findings += [*denied.faults(asset), *structure.faults(asset)]
        rebuilt = None
        if built.elsewhere and asset not in built.own_assets:
            is_foreign = names.is_foreign(asset.path.name) or _is_for_another_system(asset)
            rebuilt = _Rebuilt(
                asset, [twin for twin in own if twin.place == asset.place], scratch, is_foreign=is_foreign
            )
        traced = _trace(asset, tracer, rebuilt)
        files += traced.product or []
        findings += traced.findings
        limitations += traced.limitations
    return Outcome(findings, limitations=limitations, product=files)


def _names(files: Iterable[Archive]) -> set[str]:
    return {file.path.name for file in files}


class _Names(NamedTuple):
    """A name may tell the system that built the asset. A build here then makes another, or none."""

    patterns: Sequence[str]
    drafted: set[str]
    own: set[str]

    def is_missing(self, name: str) -> bool:
        return name not in self.drafted and not any(
            _stands_for(name, other) for other in self.drafted - self.own
        )

    def is_foreign(self, name: str) -> bool:
        unmatched = (
            pattern for pattern in self.patterns if not any(supplied.names(pattern, own) for own in self.own)
        )
        return name not in self.own and (
            any(supplied.names(pattern, name) for pattern in unmatched)
            or any(_stands_for(name, other) for other in self.own - self.drafted)
        )


def _stands_for(name: str, other: str) -> bool:
    """Returns whether two names start or end with one word, and differ in more than a version."""
    words, others = re.split(r"[-_.]", name), re.split(r"[-_.]", other)
    is_alike = words[0] == others[0] or words[-1] == others[-1]
    return is_alike and assets.lasting_name(name, ()) != assets.lasting_name(other, ())


class _Rebuilt:
    """What this run's two builds made under the name of an asset that was given to it."""

    def __init__(self, asset: Archive, twins: Sequence[Archive], scratch: bytes, *, is_foreign: bool) -> None:
        self._asset, self._twins, self._scratch, self._is_foreign = asset, twins, scratch, is_foreign
        self._members = [{member.name: member for member in twin.members} for twin in self._twins]
        self._names = {member.name for member in asset.members}
        self._excuses_left = _MOST_EXCUSED

    def has(self, member: Member) -> bool:
        return any(member.sha256 == twin.sha256 for twin in self._versions(member.name) if twin)

    def content(self, name: str) -> bytes | None:
        return self._twins[0].read(name.__eq__, MAX_COMPARED_BYTES).get(name) if self._twins else None

    def excuses(self, member: Member, content: bytes) -> bool:
        """Returns whether an honest build elsewhere could well have made this member other than ours did."""
        if self._is_foreign or len({twin and twin.sha256 for twin in self._versions(member.name)}) > 1:
            return True
        if not any(self._versions(member.name)):
            return len({frozenset(members) for members in self._members}) > 1
        # Each further member is read from the start of a tar again.
        self._excuses_left -= 1
        own = self.content(member.name) if self._excuses_left >= 0 else None
        return (
            own is not None
            and own != content
            and causes.of(content, own, self._scratch) not in (None, causes.ANOTHER_ORDER)
        )

    def faults(self) -> Iterator[Finding]:
        """Yields what is wrong with the bundle as a whole: members that it lacks, and bytes beside them."""
        if self._is_foreign or not self._twins:
            return
        for name in self._members[0]:
            if name not in self._names and all(self._versions(name)):
                message = "The commit builds this file, but the given asset lacks it."
                yield finding("files.missing", self._twins[0].where(name), message, _REBUILD)
        asset, twin = self._asset, self._twins[0]
        if (
            asset.is_zip
            and len(ours := {_around_members(twin) for twin in self._twins}) == 1
            and _around_members(asset) not in ours
        ):
            message = "What stands before or after its members is not what the commit builds."
            yield finding("files.hidden-data", asset.role, message, _REBUILD)
        elif asset.form == twin.form != "plain" and not any(hidden.faults(twin)):
            yield from hidden.faults(asset)

    def _versions(self, name: str) -> Sequence[Member | None]:
        return [members.get(name) for members in self._members]


def _trace(asset: Archive, tracer: Tracer, rebuilt: _Rebuilt | None) -> Outcome[list[PublishedFile]]:
    """Returns the origin of each file. What this run made itself needs no more of an explanation."""
    files, findings = [], list(rebuilt.faults() if rebuilt else ())
    tracked = tracer.tracked_copy(assets.whole(asset).members[0])
    for member, stream in asset.streams():
        file = PublishedFile(asset.where(member.name), member.sha256, member.size, asset.path.name)
        is_ours = rebuilt is None or rebuilt.has(member)
        if is_ours and (source := tracked or tracer.tracked_copy(member)):
            files.append(replace(file, origin="commit", source=source))
            continue
        content, original = stream.read(MAX_COMPARED_BYTES), None
        if rebuilt is None or is_ours:
            file = replace(file, origin="generated", made_by=_MADE_HERE)
        elif declared := tracer.declaration(asset, member):
            file = replace(file, origin="generated", made_by=declared.made_by)
        elif rebuilt.excuses(member, content):
            file = replace(file, origin="generated", made_by=_MADE_ELSEWHERE)
        else:
            original = rebuilt.content(member.name) if tracer.has_room_for("unexplained") else None
            file = replace(file, origin="unexplained", made_by="It is not what the commit builds here.")
        files.append(file := replace(file, diff=tracer.diff(file, original, content)))
        if file.origin == "unexplained":
            findings.append(unexplained(file))
        else:
            findings += tracer.builder_paths(file, content, stream, own_only=asset.form != "plain")
    name = asset.path.name
    unrepeated = Limitation(
        f"{name} was built elsewhere, and a build here could not confirm it.", "archive", name
    )
    is_unconfirmed = any(file.made_by == _MADE_ELSEWHERE for file in files)
    return Outcome(findings, limitations=[unrepeated] if is_unconfirmed else [], product=files)


def _is_for_another_system(asset: Archive) -> bool:
    heads = (*asset.heads(bool, native.MAGIC_BYTES), *assets.whole(asset).heads(bool, native.MAGIC_BYTES))
    systems = {system.lower() for _, head in heads if (system := native.system_of(head))}
    return bool(systems) and PLATFORM not in systems


def _around_members(asset: Archive) -> tuple[bytes, bytes]:
    """Returns the bytes before a zip's first member, such as a zipapp's first line, and after its end."""
    if not asset.is_zip:
        return b"", b""
    with zipfile.ZipFile(asset.path) as zipped, asset.path.open("rb") as file:
        before = file.read(min(entry.header_offset for entry in zipped.infolist()))
        file.seek(zipped.start_dir)
        return before, file.read().rpartition(hidden.END_RECORD)[2][
            hidden.END_RECORD_BYTES - len(hidden.END_RECORD) :
        ]
