"""What cyclonedx-bom can tell of the wheel and its dependencies, from their installed metadata."""

from draftgate.codes import finding
from draftgate.ecosystems.protocol import Dependency, DependencySet
from draftgate.ecosystems.python.installer import uv_for, wheel_requirement
from draftgate.ecosystems.python.project import PythonProject
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.model import Outcome
from draftgate.products import BUILD
from draftgate.products.subject import Subject
from draftgate.programs.job import Job
from draftgate.programs.uv import InstallFailed


def licences(
    step: Step[Subject], job: Job, dependency_set: DependencySet, *, with_the_release: bool
) -> Outcome[str]:
    """Installs the packages, and returns cyclonedx-bom's document of them."""
    built = step[BUILD]
    uv = uv_for(job, step.subject.indexes, built.source.project)
    venv = uv.create("venv", PythonProject(step.subject.settings).runtime(built.source.project))
    # One version of each name: two can stand side by side where extras exclude one another.
    pinned = (found for found in dependency_set.dependencies if not found.unauditable)
    pins = {(found.name, found.marker): _pin(found) for found in pinned}
    has_a_wheel = with_the_release and not built.untestable and not built.is_snapshot
    findings = []
    for what, requirements in (
        ("The wheel", [wheel_requirement(built)] if has_a_wheel else []),
        ("The dependencies", [*pins.values()]),
    ):
        try:
            uv.install(venv, requirements, what=what, remedy="", options=["--no-deps"])
        except InstallFailed as error:
            message = f"{what} could not be installed, so the SBOM lacks licences."
            remedy = "If you need them, make the locked versions installable on this system."
            findings.append(
                finding("sbom.no-licenses", dependency_set.source, message, remedy, detail=error.said)
            )
    # cyclonedx-bom starts the environment's interpreter, which would run these.
    for startup_file in venv.site_packages.glob("*.pth"):
        startup_file.unlink()

    document = job.folder() / "environment.cdx.json"
    options = ("-E", "--no-validate", "--output-reproducible", "--spec-version", "1.6")
    done = job.run_module(
        "cyclonedx_py", "environment", *options, "--output-file", document, venv.python, yields=True
    )
    if not done.ok:
        raise Blocked(f"cyclonedx-bom {done.describe()}.\n{done.tail(3)}", "Read logs/sbom.log.")
    return Outcome(findings, product=document.read_text(encoding="utf-8"))


def _pin(dependency: Dependency) -> str:
    pin = f"{dependency.name}=={dependency.version}"
    return f"{pin} ; {dependency.marker}" if dependency.marker else pin
