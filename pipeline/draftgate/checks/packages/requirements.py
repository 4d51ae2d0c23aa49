"""A package's requirements on the other packages of its repository."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from draftgate import places, text
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built, Need
from draftgate.errors import Blocked
from draftgate.model import Finding
from draftgate.products.family import Found
from draftgate.products.subject import Subject
from draftgate.programs.job import Job


class Requirements(NamedTuple):
    always: list[str]
    """The units of this run that it requires."""
    optionally: list[str]
    told: list[Finding]


def of(job: Job, member: Subject, builds: Mapping[str, Built]) -> Requirements:
    family, ecosystem, built = member.family, member.ecosystem, builds[member.unit]
    assert family is not None
    kin = {
        ecosystem.registry.normalize(builds[unit].name): unit
        for unit in family.kin(member.unit).values()
        if unit in builds
    }
    outsiders = {one.outline.name: one for one in family.outsiders if one.language == ecosystem.language}
    found = Requirements([], [], [])
    for need in ecosystem.relations.needs(built):
        sibling = builds[kin[need.name]] if need.name in kin else None
        if sibling and need.admits(sibling.version):
            (found.optionally if need.is_optional else found.always).append(kin[need.name])
        elif sibling or need.name in outsiders:
            found.told.extend(_from_the_index(job, member, built, need, sibling or outsiders[need.name]))
    always = list(dict.fromkeys(found.always))
    optionally = [unit for unit in dict.fromkeys(found.optionally) if unit not in always]
    return Requirements(always, optionally, list(dict.fromkeys(found.told)))


def _from_the_index(
    job: Job, member: Subject, user: Built, need: Need, sibling: Built | Found
) -> Iterator[Finding]:
    """Yields what is wrong with a requirement that no archive of this run meets."""
    where, requires = places.qualified(need.where, member.unit), f"{user.name} requires {need.written}"
    if isinstance(sibling, Found) and sibling.outline.is_private:
        # Its name is not sent to an index. A package of that name there would be someone else's.
        yield finding(
            "packages.private-sibling",
            where,
            f"{requires}, but {sibling.folder} is private, so users cannot get it.",
            f"Make {need.name} public, and let `packages` name it. Or build its code into {user.name}, and "
            "require it for development only.",
            unit=member.unit,
        )
        return
    try:
        versions = member.ecosystem.relations.released(job, member.indexes, user, need.name)
    except Blocked as error:
        message = (
            f"{requires}, which this release does not have, and the index did not answer. {error.message}"
        )
        yield finding("packages.incomplete", where, message, error.remedy, unit=member.unit)
        return
    if any(map(need.admits, versions)):
        return
    listed = f"the index has only {text.some(reversed(versions), 3)}" if versions else "the index has none"
    if isinstance(sibling, Found):
        message = f"{requires}, but {sibling.folder} is not in this release, and {listed}."
        remedy = f'Add "{sibling.folder}" to `packages`, or publish {need.name} first.'
    else:
        message = f"{requires}, but this release has {sibling.version}, and {listed}."
        remedy = (
            f"Change the requirement so that it admits {sibling.version}, or give {need.name} such a version."
        )
    yield finding("packages.unmet-sibling", where, message, remedy, unit=member.unit)
