"""The published files against release/files.txt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from draftgate.archives import assets
from draftgate.archives.archive import ASSET, Archive, Member
from draftgate.checks.files.transient import Transient
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import bundled, distribution
from draftgate.model import Finding
from draftgate.policy.file_list import FILE, ListedFile
from draftgate.policy.globs import Globs
from draftgate.programs import process

# What every backend writes needs no line in the list.
_METADATA = re.compile(r"PKG-INFO|[^/]+\.dist-info/(?:METADATA|RECORD|WHEEL)")
_EXTENSION_SUFFIX = re.compile(r"\.(?:[\w-]+\.(?:so|pyd)|pyd)$")
_UNWRITABLE = re.compile(r"[\\\x00-\x1f\x7f\ud800-\udfff]|\s$")
_UPDATE = "`draftgate files --write` brings the list up to date."
# Mending one of these puts a file into an archive, or takes one out.
_CHANGING_THE_LIST = (
    *("files.missing", "files.missing-data", "files.empty-wheel", "files.test-support", "files.license"),
    *("files.denied", "files.tool-settings", "files.top-level", "files.too-large"),
)


class Mismatch(NamedTuple):
    unlisted: list[str]
    gone: list[ListedFile]


def compare(built: Built, approved: list[ListedFile]) -> Mismatch:
    # A bundle needs a line of its own, since those of its members may be meant for an archive.
    bundles = [assets.whole(asset) for asset in built.assets if asset.form != "plain"]
    archives, transient = [*built.artifacts, *bundles], Transient(built)
    exact = {listed.pattern for listed in approved}
    globs = Globs(listed.pattern for listed in approved if listed.is_glob)
    used, unlisted = set(), []
    for archive in archives:
        for member in archive.members:
            process.raise_if_stopping()
            spellings = _spellings(archive, member)
            # Every spelling is tried, because each may be the only use of some line.
            matching = {spelling for spelling in spellings if globs.match(spelling) or spelling in exact}
            used |= matching & exact
            is_routine = _METADATA.fullmatch(member.name) or bundled.is_record(member.name)
            if not matching and (archive.is_other_asset or not is_routine):
                unlisted.append(archive.where(member.name))
    used |= globs.used()
    # Archives built elsewhere may be a wheel alone, and the lines for an sdist then say nothing.
    absent = tuple({"wheel!", "sdist!"} - {archive.where("") for archive in archives})
    unused = (listed for listed in approved if listed.pattern not in used)
    has_native_wheels = not all(map(distribution.is_pure, archives))
    gone = [
        listed
        for listed in unused
        if not listed.pattern.startswith(absent)
        # Each platform's wheel has other libraries.
        and not (has_native_wheels and bundled.is_in_their_folder(listed.pattern.rpartition("!")[2]))
        and not ("*" in listed.pattern and transient.may_match_nothing(listed.pattern))
    ]
    return Mismatch(list(dict.fromkeys(unlisted)), gone)


def faults(built: Built, approved: list[ListedFile]) -> Iterator[Finding]:
    unlisted, gone = compare(built, approved)
    wheels = (archive for archive in built.archives if unlisted and archive.role == "wheel")
    copied = {wheel.where(name) for wheel in wheels for name in _added_by_a_repair(wheel)}
    for where in unlisted:
        if where in copied:
            message = "A repair put this file into the wheel, and it is not on the approved list."
            remedy = (
                f"Check that you may distribute it, and add `{line_for(where, built.version)}` to {FILE}."
            )
            yield finding("files.unlisted", where, message, remedy, level="warning")
            continue
        message = "This file would be published, but is not on the approved list."
        remedy = f"Exclude it from the archive, or add it to {FILE}. {_UPDATE}"
        yield finding("files.unlisted", where, message, remedy)
    for listed in gone:
        message = f"`{listed.pattern}` is on the approved list, but no such file would be published."
        remedy = f"Restore the file, or remove the line. {_UPDATE}"
        yield finding("files.gone", FILE, message, remedy, line=listed.line)


def with_reminder(found: Finding) -> Finding:
    """Without this, the next run would stop at the list."""
    if found.code not in _CHANGING_THE_LIST:
        return found
    return replace(found, remedy=f"{found.remedy} Commit that, and run `draftgate files --write`.")


def _added_by_a_repair(wheel: Archive) -> set[str]:
    """These depend on the machine that built the wheel, so a list from another cannot have them."""
    moved = (name for name in wheel.repair.written if re.match(r"[^/]+\.scripts/", name))
    return {*bundled.linked(wheel), *moved}


def line_for(where: str, version: str) -> str:
    """Returns a line that matches this file in the next version too, and on other systems."""
    line = re.sub(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)", "*", where) if "." in version else where
    if where.startswith(f"{ASSET}!"):
        _, name, *inside = where.split("!", 2)
        line = "!".join(
            [
                ASSET,
                assets.lasting_name(name, [version]),
                *(assets.unversioned(path, [version]) for path in inside),
            ]
        )
    if where.startswith("wheel!") and bundled.is_in_their_folder(where.removeprefix("wheel!")):
        line = bundled.with_any_hash(line)
    line = _UNWRITABLE.sub("?", _EXTENSION_SUFFIX.sub(".*", line))
    return line if line == where else line.replace("[", "[[]")


def _spellings(archive: Archive, member: Member) -> set[str]:
    """Returns the ways in which a line may name a member: for one archive or for all, versioned or not."""
    names = {member.name, member.stored_name} if archive.role == "wheel" else {member.name}
    return names | {archive.where(name) for name in names}
