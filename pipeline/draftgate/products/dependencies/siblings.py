"""The other packages of the release among a package's dependencies."""

from draftgate.ecosystems.protocol import Built, Dependency, DependencySet
from draftgate.model import Release
from draftgate.products.subject import Subject
from draftgate.programs.job import Job


def as_released(job: Job, subject: Subject, built: Built | None, own: DependencySet) -> DependencySet:
    """Returns the set with each sibling as the release that users will get, where a lock has only its folder.

    An audit that builds nothing leaves them out. Each has its own audit in the same run.
    """
    if subject.family is None:
        return own
    kin = subject.family.kin(subject.unit)
    versions = {one.name: one.version for one in (job.siblings() if built else ()) if one.archives}
    local = {
        found.release for found in own.dependencies if found.unauditable and found.name in {*kin, *versions}
    }

    def released(release: Release) -> Release | None:
        if release not in local:
            return release
        return (release[0], versions[release[0]]) if release[0] in versions else None

    dependencies = [
        found._replace(
            version=release[1],
            unauditable="" if found.release in local else found.unauditable,
            requires=tuple(filter(None, map(released, found.requires))),
        )
        for found in own.dependencies
        if (release := released(found.release))
    ]
    # npm's locks lead through a workspace's packages without listing them.
    listed = {found.name for found in dependencies}
    direct = {need.name for need in subject.ecosystem.relations.needs(built)} if built else set()
    dependencies += (
        Dependency(one.name, one.version, (one.name,), direct=one.name in direct)
        for one in (job.siblings() if built else ())
        if one.is_needed and one.name not in listed
    )
    return own._replace(dependencies=tuple(dependencies))
