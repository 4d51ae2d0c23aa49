"""Builds an sdist and a wheel, or tells which of the given archives can be tested here."""

from collections.abc import Sequence
from pathlib import Path

from draftgate.archives.archive import Archive
from draftgate.checks.build.python.backend import Backend
from draftgate.checks.build.python.repair import refused_platform
from draftgate.ecosystems.protocol import Built, Labelled
from draftgate.ecosystems.python import cibuildwheel, distribution, interpreter, loaders, wheel_tags
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.model import Outcome
from draftgate.products.subject import Subject
from draftgate.programs import runtimes
from draftgate.programs.job import Job
from draftgate.source import tags as version_tags
from draftgate.source.checkout import Checkout


def build(
    job: Job, subject: Subject, source: Checkout, into: Path, *, to_compare: bool = False
) -> Outcome[Built]:
    workplace = source.copy(job.folder())
    # With two version tags on the commit, a version taken from git could be either.
    tag = subject.request.tag
    if tag and (rivals := [other for other in source.tags if other != tag and version_tags.parse(other)]):
        workplace.git("tag", "--delete", "--", *rivals)
    builder = Backend(job, subject, workplace)
    outcome = builder.build(source, into)
    if not subject.settings.assets:
        builder.tidy()
    return outcome


def adopt(job: Job, subject: Subject, source: Checkout, given: Sequence[Labelled]) -> Outcome[Built]:
    """Takes the given archives. If no wheel fits this system, it builds one, as an installer would."""
    sdists = [archive for archive, _, _ in given if archive.role == "sdist"]
    wheels = [archive for archive, _, _ in given if archive.role == "wheel"]
    wheels = [wheel._replace(not_drafted=refused_platform(wheel)) for wheel in wheels]
    python = subject.ecosystem.project.runtime(source.project)
    tested = interpreter.best_wheel(wheels, python)
    others, findings = [wheel for wheel in wheels if wheel != tested], []
    if not tested and sdists:
        made = Backend(job, subject, source.copy(job.folder())).wheel_from(sdists[0], subject.artifacts)
        if made.product is None:
            return Outcome(made.findings)
        belongs = _adds_a_platform(made.product, wheels, source)
        aside = "it was built from the given sdist, to test that."
        tested = made.product if belongs else made.product._replace(not_drafted=aside)
        findings = made.findings
    ordered = [tested, *others] if tested else others
    fields = distribution.metadata(ordered[0])
    untestable = "None of the given wheels can be installed on the main Python here, and there is no sdist."
    archives = (*sdists, *ordered)
    built = Built(fields["name"], fields["version"], archives, source, True, "" if tested else untestable)
    # `runtimes` tries the rest.
    limitations = [
        loaders.untried(wheel.path.name)
        for wheel in others
        if not wheel.not_drafted and not loaders.runtime_for(wheel, runtimes.identify("python", python))
    ]
    return Outcome(findings, limitations=limitations, product=built)


def _adds_a_platform(made: Archive, given: Sequence[Archive], source: Checkout) -> bool:
    """Returns whether a wheel that was built here belongs to the release, as one more platform's."""
    # Such a project has said which wheels it wants.
    if not given or distribution.is_pure(made) or cibuildwheel.configuration(ProjectManifest(source.project)):
        return False
    served = {platform.family for wheel in given for platform in wheel_tags.platforms(wheel.path.name)}
    return not served.issuperset(platform.family for platform in wheel_tags.platforms(made.path.name))
