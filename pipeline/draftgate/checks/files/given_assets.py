"""Assets that were built elsewhere, against what this run's two builds made."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import cached_property

from draftgate.archives import assets, causes, native
from draftgate.archives.archive import Archive, Member
from draftgate.archives.differences import MAX_COMPARED_BYTES
from draftgate.checks.files import hidden
from draftgate.codes import finding
from draftgate.engine import Step
from draftgate.model import PLATFORM, Finding
from draftgate.products import BUILD, SECOND_BUILD, supplied
from draftgate.products.subject import Subject

_REMEDY = "Give --artifacts all that `draftgate build` writes for this commit."
_MOST_BYTES_KEPT = 256 << 20


class OwnAssets:
    """A name may tell the system that built an asset. A build here then makes another name, or none."""

    def __init__(self, step: Step[Subject]) -> None:
        self._built, again = step[BUILD], step.get(SECOND_BUILD)
        self._assets = [*self._built.own_assets, *(again.assets if again else ())]
        self._own = {asset.path.name for asset in self._assets}
        self._drafted = {asset.path.name for asset in self._built.assets}
        self._unmatched = [
            pattern
            for pattern in step.subject.settings.assets
            if not any(supplied.names(pattern, name) for name in self._own)
        ]
        self._scratch = os.fsencode(step.job.workspace.root)

    def missing(self) -> Iterator[Finding]:
        for asset in self._built.own_assets:
            name = asset.path.name
            if name not in self._drafted and not _has_a_stand_in(name, self._drafted - self._own):
                message = "The commit builds this asset, but --artifacts lacks it."
                yield finding("files.missing", asset.place, message, _REMEDY)

    def rebuilt(self, asset: Archive) -> "Rebuilt | None":
        """Returns what the asset is to be held against, or None if it is this run's own."""
        if asset in self._built.own_assets:
            return None
        name = asset.path.name
        has_a_foreign_name = name not in self._own and (
            any(supplied.names(pattern, name) for pattern in self._unmatched)
            or _has_a_stand_in(name, self._own - self._drafted)
        )
        twins = [twin for twin in self._assets if twin.place == asset.place]
        is_foreign = has_a_foreign_name or _is_for_another_system(asset)
        return Rebuilt(asset, twins, self._scratch, is_foreign=is_foreign)


class Rebuilt:
    """One given asset, with its `twins`: those of its name that were built here."""

    def __init__(self, asset: Archive, twins: Sequence[Archive], scratch: bytes, *, is_foreign: bool) -> None:
        self._asset, self._twins, self._scratch, self._is_foreign = asset, twins, scratch, is_foreign
        self._members = [{member.name: member for member in twin.members} for twin in twins]
        self._names_vary = len({frozenset(members) for members in self._members}) > 1

    def has(self, member: Member) -> bool:
        return member.sha256 in self._digests(member.name)

    @cached_property
    def contents(self) -> dict[str, bytes]:
        """Our own version of each member that differs, for as many as there is room."""
        differing = {member.name for member in self._asset.members if not self.has(member)}
        contents, room = {}, _MOST_BYTES_KEPT
        for twin in self._twins[:1]:
            for name, content in twin.heads(differing.__contains__, MAX_COMPARED_BYTES):
                if (room := room - len(content)) < 0:
                    break
                contents[name] = content
        return contents

    def excuses(self, member: Member, content: bytes) -> bool:
        """Returns whether an honest build elsewhere could well have made this member other than ours did."""
        digests = self._digests(member.name)
        if self._is_foreign or len(digests) > 1:
            return True
        if not any(digests):
            return self._names_vary
        if (own := self.contents.get(member.name)) in (None, content):
            # They part beyond what is compared, so only the kind of file can tell.
            return native.system_of(content) is not None
        # Code with other operators has the same words too, so their order excuses nothing.
        return causes.of(content, own, self._scratch) not in (None, causes.ANOTHER_ORDER)

    def faults(self) -> Iterator[Finding]:
        """Yields what is wrong with a bundle as a whole: members that it lacks, and bytes beside them."""
        if self._is_foreign or not self._twins:
            return
        asset, first = self._asset, self._twins[0]
        for name in sorted(self._members[0].keys() - {member.name for member in asset.members}):
            if all(self._digests(name)):
                message = "The commit builds this file, but the given asset lacks it."
                yield finding("files.missing", first.where(name), message, _REMEDY)
        ours = {_around_members(twin) for twin in self._twins}
        if len(ours) == 1 and _around_members(asset) not in ours:
            message = "What stands before or after its members is not what the commit builds."
            yield finding("files.hidden-data", asset.place, message, _REMEDY)
        elif asset.form == first.form != "plain" and not any(hidden.faults(first)):
            yield from hidden.faults(asset)

    def _digests(self, name: str) -> set[str | None]:
        """Returns the member's digest in each twin, or None for one that lacks it."""
        return {members[name].sha256 if name in members else None for members in self._members}


def _has_a_stand_in(name: str, others: set[str]) -> bool:
    """Returns whether another name starts or ends with the same word, and differs in more than a version."""
    words = re.split(r"[-_.]", name)
    alike = (other for other in others if other.startswith(words[0]) or other.endswith(words[-1]))
    return any(assets.lasting_name(other, ()) != assets.lasting_name(name, ()) for other in alike)


def _is_for_another_system(asset: Archive) -> bool:
    heads = (
        head for form in (asset, assets.whole(asset)) for _, head in form.heads(bool, native.MAGIC_BYTES)
    )
    systems = {system.lower() for head in heads if (system := native.system_of(head))}
    return bool(systems) and PLATFORM not in systems


def _around_members(asset: Archive) -> tuple[bytes, bytes]:
    """Returns the bytes before a zip's first member, such as a zipapp's first line, and after its end."""
    if not asset.is_zip:
        return b"", b""
    with zipfile.ZipFile(asset.path) as zipped, asset.path.open("rb") as file:
        before = file.read(min(entry.header_offset for entry in zipped.infolist()))
        file.seek(zipped.start_dir)
        directory = file.read()
    return before, directory[directory.rfind(hidden.END_RECORD) + hidden.END_RECORD_BYTES :]
