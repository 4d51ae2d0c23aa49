"""Installing the project's wheel with uv."""

from collections.abc import Sequence
from pathlib import Path

from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.errors import Blocked
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.uv import Uv, VirtualEnv


def uv_for(job: Job, index: IndexSettings, project: Path) -> Uv:
    """Returns uv with the user's indexes and those that the project names."""
    return Uv(job, index, ProjectManifest(project).index_settings)


def wheel_requirement(built: Built) -> str:
    return f"{built.name} @ {built.archive('wheel').path.as_uri()}"


def install_wheel(
    uv: Uv,
    venv: VirtualEnv,
    built: Built,
    others: list[str],
    *,
    what: str,
    remedy: str,
    constraints: list[str],
) -> None:
    """Installs the wheel and `others`. The wheel is an override too, so none brings another release."""
    if built.untestable:
        raise Blocked(
            built.untestable, "Add the sdist or a wheel for this system, or check them on another one."
        )
    own = wheel_requirement(built)
    uv.install(venv, [own, *others], what=what, remedy=remedy, constraints=constraints, overrides=[own])


def install_as_a_user(
    uv: Uv, venv: VirtualEnv, built: Built, extras: list[str], constraints: Sequence[str] = ()
) -> None:
    project = distribution.declared_by(built.archive("wheel"))
    # Named outright, so that a dependency that the project ties to an index comes from there.
    needed = [
        str(wanted) for wanted in project.with_extras(extras, production=True) if not (extras and wanted.url)
    ]
    install_wheel(
        uv,
        venv,
        built,
        needed,
        what="The wheel's dependencies",
        remedy="Mend them.",
        constraints=list(constraints),
    )
