"""wheels: each wheel keeps what its tag promises, and together they are one release."""

from collections.abc import Iterator

from draftgate import text
from draftgate.checks.wheels import compiled, lost, reach, sameness, stable_abi
from draftgate.codes import finding
from draftgate.ecosystems.python import compiling, distribution, external
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.engine import Check, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.model import Outcome
from draftgate.products import BUILD, PREVIOUS
from draftgate.products.subject import Subject
from draftgate.products.supplied import archives_of


def declare(subject: Subject) -> Iterator[Node]:
    if subject.ecosystem.name == "python" and _is_called_for(subject):
        yield Check("wheels", Scope.PACKAGE, run, needs=[BUILD], uses=[PREVIOUS], required=False)


def _is_called_for(subject: Subject) -> bool:
    """A release of one pure wheel has nothing to examine here, and so no such row in its report."""
    request, repository, commit = subject.request, subject.repository, subject.commit
    given = archives_of(subject, request.artifacts, "--artifacts") if request.artifacts else []
    wheels = [path.name for path in given if path.suffix == ".whl"]
    if "wheels" in request.only or wheels[1:] or not all(name.endswith("-any.whl") for name in wheels):
        return True
    paths = repository.git.records(
        "ls-tree", "-r", "-z", "--name-only", commit, "--", f":(literal)./{repository.prefix}"
    )
    manifest = ProjectManifest.of_commit(
        lambda name: repository.read(commit, name) if repository.prefix + name in paths else None
    )
    return compiling.may_be_native(manifest, paths)


def run(step: Step[Subject]) -> Outcome[None]:
    built, settings = step[BUILD], step.subject.settings
    wheels = [archive for archive in built.archives if archive.role == "wheel" and not archive.not_drafted]
    names = [wheel.path.name for wheel in wheels]
    native = [wheel for wheel in wheels if not distribution.is_pure(wheel)]
    files = [compiled.unpack(wheel, step.job.folder(str(number))) for number, wheel in enumerate(native)]
    left_out = external.libraries(settings, ProjectManifest(built.source.project)) if native else []
    findings = [found for own in files for found in compiled.faults(own, left_out)]
    try:
        findings += stable_abi.faults(step, files)
    except Blocked as error:
        findings.append(finding("wheels.incomplete", step.job.log_name, error.message, error.remedy))
    findings += sameness.faults(wheels, built.source, settings.files.generated)
    # `changes` tells if the previous release cannot be had.
    if previous := step.get(PREVIOUS):
        admitted = distribution.declared_by(built.archive("wheel")).requires_python
        findings += lost.faults(built.name, previous.file_names, names, admitted)
    count = sum(len(own.files) for own in files)
    summary = f"{text.count(len(wheels), 'wheel')}, with {text.count(count, 'compiled file')}"
    summary = "one wheel, for every platform" if len(wheels) == 1 and not native else summary
    examined = {"wheels": len(wheels), "compiled_files": count}
    return Outcome(findings, examined, summary, notices=list(reach.notices(names)))
