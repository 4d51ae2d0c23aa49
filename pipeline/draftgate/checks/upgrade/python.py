"""One environment in which releases of the project replace one another."""

from collections.abc import Sequence
from pathlib import Path

from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import development, distribution
from draftgate.ecosystems.python.environments import declared_anywhere
from draftgate.ecosystems.python.installer import uv_for
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.engine import Step
from draftgate.products import BUILD, RUNTIME
from draftgate.products.subject import Subject


class PythonInstallation:
    def __init__(self, step: Step[Subject], dependencies: list[str]) -> None:
        job, built = step.job, step[BUILD]
        manifest = ProjectManifest(built.source.project)
        self._uv = uv_for(job, step.subject.indexes, manifest.folder)
        self._earlier_uv = uv_for(job.for_an_earlier_release(), step.subject.indexes, manifest.folder)
        self._name, self._archives = built.name, built.archives
        self._dependencies = development.spell_out(dependencies, manifest, declared_anywhere(manifest, built))
        self._venv = self._uv.create("venv", step[RUNTIME])
        self._env = job.environment(programs=self._venv.programs, passed=step.subject.settings.env)
        self._workplace = built.source.copy(job.folder())
        # Python would import the source from the current folder, in place of the installed release.
        wheel = built.archive("wheel")
        roots = distribution.source_roots(wheel, self._workplace.project_files())
        for module, path in distribution.modules(distribution.installed_paths(wheel)).items():
            if (root := roots.get(module.partition(".")[0])) is not None:
                (self._workplace.project / root / path).unlink(missing_ok=True)

    def switch_to(self, archives: Sequence[Archive]) -> tuple[Path, dict[str, str]]:
        archive = min(archives, key=lambda candidate: candidate.role != "wheel")
        own = f"{self._name} @ {archive.path.as_uri()}"
        remedy = "Give --previous archives that can be installed here."
        uv = self._uv if archive in self._archives else self._earlier_uv
        uv.install(
            self._venv, [own, *self._dependencies], what=archive.path.name, remedy=remedy, overrides=[own]
        )
        return self._workplace.project, dict(self._env)
