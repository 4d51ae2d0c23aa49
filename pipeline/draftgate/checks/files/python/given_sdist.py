"""Whether an sdist that was built elsewhere can be built into a wheel, as pip and distributors do."""

from collections.abc import Iterator, Sequence

from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.building import BuildFailed, Hooks, UnmetRequirements
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.model import Finding
from draftgate.products.subject import Subject


def faults(step: Step[Subject], built: Built, own: Sequence[Archive]) -> Iterator[Finding]:
    """`own` has the archives that the commit gave here, or none if it could not be built."""
    given = next((archive for archive in built.archives if archive.role == "sdist"), None)
    ours = next((archive for archive in own if archive.role == "sdist"), None)
    if given is None:
        return
    lacking = sorted({one.name for one in ours.members} - {one.name for one in given.members}) if ours else []
    # Ours has been built already. Without it, compiled code may fail for want of this machine's headers.
    if not (lacking if ours else distribution.is_pure(built.archive("wheel"))):
        return
    job, subject = step.job.part("given-sdist"), step.subject
    python = subject.ecosystem.project.runtime(built.source.project)
    try:
        hooks = Hooks(job, subject.settings, subject.indexes, built.source, python)
        hooks.build("wheel", hooks.unpack(given))
    except BuildFailed as failure:
        if ours or not isinstance(failure, UnmetRequirements):
            yield finding(
                "files.unbuildable",
                "sdist",
                f"Nobody can install from the given sdist. {failure.message}",
                "Put every file that the build reads into the sdist (with setuptools, through MANIFEST.in), "
                "and build it again.",
                detail="\n".join([failure.detail, *(f"It lacks {name}" for name in lacking[:10])]),
                witness=witness.in_python(python, given.path, "-c", "pass"),
            )
    except Blocked:
        # Without our own build, that gap is told already.
        if ours:
            raise
