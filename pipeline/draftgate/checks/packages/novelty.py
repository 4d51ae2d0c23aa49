"""Whether the index has a package's version already, and if so whether the package has changed since."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate import places, text
from draftgate.archives.archive import Archive, Unreadable
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.errors import Blocked
from draftgate.model import Finding, Limitation
from draftgate.products import previous, supplied
from draftgate.products.subject import Subject
from draftgate.programs.job import Job
from draftgate.source import tags

_MOST_LISTED = 20


class Standing(NamedTuple):
    left_out: str = ""
    told: Sequence[Finding | Limitation] = ()


def of(job: Job, member: Subject, built: Built) -> Standing:
    try:
        released, where = _given(member, built), "The previous release"
        if not released:
            released, where = _on_the_index(job, member, built), "The index"
    except Blocked as error:
        return Standing(told=[_unknown(member, built, error)])
    if not released:
        return Standing()
    changed = member.ecosystem.relations.differences(released, built.archives)
    if not changed:
        return Standing(f"{where.lower()} has this version, with the same content.")
    listed = [places.qualified(place, member.unit) for place in changed]
    return Standing(
        told=[
            finding(
                "packages.changed",
                places.qualified(built.archives[-1].role, member.unit),
                f"{where} has {built.name} {built.version} already, and this one differs from it in "
                f"{text.count(len(changed), 'file')}.",
                f"Give {built.name} a new version. If that release is someone else's, give it another name.",
                detail="\n".join(listed[:_MOST_LISTED]),
                unit=member.unit,
            )
        ]
    )


def _given(member: Subject, built: Built) -> list[Archive]:
    if member.request.previous in (None, previous.NONE):
        return []
    return _opened(
        member, supplied.archives_of(member, Path(str(member.request.previous)), "--previous"), built
    )


def _on_the_index(job: Job, member: Subject, built: Built) -> list[Archive]:
    published, version = member.ecosystem.published(job, built.source, built), tags.version_of(built.version)
    if published is None or version is None or version not in published.versions:
        return []
    if opened := _opened(member, published.download(version, job.folder("released")), built):
        return opened
    raise Blocked("The index has no archive of it that can be compared.", "Give it a new version.")


def _opened(member: Subject, paths: Sequence[Path], built: Built) -> list[Archive]:
    """Returns those of the archives that have the package's version."""
    try:
        opened = [*map(member.ecosystem.archives.open_archive, paths)]
    except Unreadable as error:
        raise Blocked(f"Its released archives cannot be read: {error}.", "Try again.") from error
    return [one.archive for one in opened if tags.version_of(one.version) == tags.version_of(built.version)]


def _unknown(member: Subject, built: Built, error: Blocked) -> Finding | Limitation:
    """The tag's own version is most likely new. Any other may be old, and then decides what is drafted."""
    message = f"It is not known whether {built.version} is already published. {error.message}"
    tag = tags.parse(member.request.tag or tags.of_release(built.source, built.name, built.version) or "")
    if member.request.previous or not tag or tag.version == tags.version_of(built.version):
        return Limitation(f"In {member.unit}: {message}")
    remedy = "Try again when the index answers, or give --previous the archives of the last release."
    return finding("packages.incomplete", member.unit, message, remedy, unit=member.unit)
