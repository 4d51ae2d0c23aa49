"""Builds the tarball with the project's own package manager."""

from collections.abc import Sequence
from pathlib import Path

from draftgate.archives.archive import Unreadable
from draftgate.codes import finding
from draftgate.ecosystems.npm import locks
from draftgate.ecosystems.npm.archive_format import open_archive
from draftgate.ecosystems.npm.building import BuildFailed, NpmBuilder
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.manifest import FILE
from draftgate.ecosystems.protocol import Built, Labelled
from draftgate.model import Outcome
from draftgate.products.subject import Subject
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout


def build(
    job: Job, subject: Subject, source: Checkout, into: Path, *, to_compare: bool = False
) -> Outcome[Built]:
    workplace = source.copy(job.folder())
    manager = NpmEnvironments(subject.settings, subject.indexes).manager(job, workplace)
    builder = NpmBuilder(job, subject.settings, manager, workplace)
    try:
        if builder.needs_dependencies or not to_compare:
            builder.install()
        builder.build(before_packing=True)
        packed = open_archive(builder.pack(workplace.project, into))
    except BuildFailed as fault:
        return Outcome(
            [finding(f"build.{fault.kind}", fault.where, fault.summary, fault.remedy, detail=fault.detail)]
        )
    except Unreadable as error:
        message = f"The tarball cannot be opened: {error}."
        return Outcome([finding("build.failed", "tarball", message, "Read logs/build.log.")])
    message = "There is no lock, so the build's tools are whatever the registry has today."
    remedy = f"Run {locks.refresh(manager.name)}, and commit the lock, even if git ignores it."
    return Outcome(
        [] if manager.lock else [finding("build.no-lock", workplace.prefix + FILE, message, remedy)],
        {"archives": 1},
        f"{packed.archive.path.name}, by {manager.name}",
        product=Built(
            packed.name,
            packed.version,
            (packed.archive,),
            source,
            tree=workplace.root,
            workplaces=(workplace.project,),
        ),
    )


def adopt(job: Job, subject: Subject, source: Checkout, given: Sequence[Labelled]) -> Outcome[Built]:
    """Builds the source all the same, since the tests run on that."""
    if len(given) > 1:
        name, message = given[1].archive.path.name, "A release has one tarball, and this is a second."
        return Outcome([finding("build.other-project", name, message, "Give --artifacts only one.")])
    own = build(job, subject, source, job.folder("own"))
    # Though that build fails, the tarball can be examined.
    tree = own.product.tree if own.product else None
    workplaces = own.product.workplaces if own.product else (source.project,)
    product = Built(
        given[0].name,
        given[0].version,
        (given[0].archive,),
        source,
        elsewhere=True,
        tree=tree,
        workplaces=workplaces,
    )
    return Outcome(own.findings, product=product)
