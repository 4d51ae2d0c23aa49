"""Which reading of production dependencies suits each kind of Python file."""

import sys
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from draftgate.advisories.matching import PYPI
from draftgate.ecosystems.protocol import Built, DependencySet
from draftgate.ecosystems.python import distribution, locks, production
from draftgate.ecosystems.python.config_files import table
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.installer import uv_for
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.project import MANIFESTS, PythonProject
from draftgate.ecosystems.python.resolving import Resolver
from draftgate.errors import Blocked
from draftgate.policy.loading import Reader
from draftgate.policy.settings import RESOLVE, AuditSettings, Settings
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout


class PythonDependencies(NamedTuple):
    settings: Settings
    indexes: IndexSettings

    def needs_a_build(self, read: Reader) -> bool:
        manifest = ProjectManifest.of_commit(read)
        return manifest.declares_a_package and manifest.declared is None

    def production(
        self, job: Job, checkout: Checkout, built: Built | None, source: str | None
    ) -> DependencySet | None:
        manifest = ProjectManifest(checkout.project)
        if not manifest.declares_a_package:
            return None
        return self._of_manifest(job, checkout, manifest, built, replace(self.settings.audit, source=source))

    def listed(self, job: Job, checkout: Checkout, path: Path) -> DependencySet:
        manifest, sources = ProjectManifest(path.parent), self.settings.audit.sources
        is_named = any((checkout.project / source).resolve() == path for source in sources)
        settings = AuditSettings(
            source=RESOLVE if RESOLVE in sources and not (is_named and path.name in locks.TOOLS) else None
        )
        is_lock = path.name in locks.TOOLS and path.name != "Pipfile.lock"
        if path.name in (*MANIFESTS, "setup.cfg") or (is_lock and manifest.declared):
            if manifest.declared is None and (found := locks.find(path.parent, checkout.root)):
                return self.listed(job, checkout, found[0])
            named = table(manifest.pyproject, "tool", "setuptools", "dynamic", "dependencies").get("file")
            files = [named] if isinstance(named, str) else named or []
            if manifest.declared is None and len(files) == 1:
                dependency_set = self.listed(job, checkout, path.parent / files[0])
                return dependency_set._replace(package=PYPI.normalize(manifest.name or ""))
            chosen = replace(settings, source=path.name) if is_named and is_lock else settings
            return self._of_manifest(job, checkout, manifest, None, chosen)
        python = (
            PythonProject(self.settings).runtime(checkout.project)
            if self.settings.python
            else Path(sys.executable)
        )
        resolver = Resolver(uv_for(job, self.indexes, checkout.project), python, "")
        return production.of_list(path, checkout.root, settings, resolver, may_choose=not is_named)

    def locked(self, path: Path, shown: str) -> DependencySet:
        return production.of_lock(path, shown, self.settings.audit)

    def _of_manifest(
        self,
        job: Job,
        checkout: Checkout,
        manifest: ProjectManifest,
        built: Built | None,
        settings: AuditSettings,
    ) -> DependencySet:
        project = distribution.declared_in(manifest, built)
        if project is None and manifest.declares_a_package:
            raise Blocked(
                "Only a build can tell this project's dependencies, and there is none.", "Mend the build."
            )
        if project is None and not manifest.production_groups:
            raise Blocked("Its dependencies cannot be read.", "Mend the file.")
        project = project or Declared("", "", [], {})
        # uv resolves for any Python with the one at hand, unless it must build something.
        python = PythonProject(self.settings).runtime(checkout.project) if built else Path(sys.executable)
        resolver = Resolver(uv_for(job, self.indexes, manifest.folder), python, project.requires_python)
        return production.of_project(project, manifest, checkout.root, settings, resolver)
