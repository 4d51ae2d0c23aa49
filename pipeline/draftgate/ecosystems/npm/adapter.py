"""npm's and pnpm's side of the ecosystem protocols."""

import functools
from pathlib import Path
from typing import NamedTuple

from draftgate.advisories.matching import NPM
from draftgate.ecosystems.npm import archive_format, packed_siblings, production, relations, versioning
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.manifest import FILE, Package
from draftgate.ecosystems.npm.project import NpmProject
from draftgate.ecosystems.npm.published import OnRegistry
from draftgate.ecosystems.protocol import Built, DependencySet, Ecosystem, Published
from draftgate.policy.loading import Reader
from draftgate.policy.settings import RESOLVE, Settings
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout


def ecosystem(settings: Settings, indexes: IndexSettings) -> Ecosystem:
    environments = NpmEnvironments(settings, indexes)

    def published(job: Job, checkout: Checkout, built: Built) -> Published:
        package = Package.in_archive(built.archive("tarball"))
        return OnRegistry(environments.plain_npm(job, checkout), package, job.folder("registry"))

    dependencies = NpmDependencies(environments)
    return Ecosystem(
        "npm",
        "npm",
        NPM,
        NpmProject(settings),
        archive_format,
        dependencies,
        environments,
        published,
        versioning,
        relations,
    )


class NpmDependencies(NamedTuple):
    environments: NpmEnvironments

    def needs_a_build(self, read: Reader) -> bool:
        return False

    def production(
        self, job: Job, checkout: Checkout, built: Built | None, source: str | None
    ) -> DependencySet | None:
        packed = Package.in_archive(built.archive("tarball")) if built else None
        npm = functools.partial(self.environments.plain_npm, job, checkout)
        beside = functools.partial(packed_siblings.manifests, job)
        return production.of_project(checkout, source, packed, npm, job.folder("resolved"), beside)

    def listed(self, job: Job, checkout: Checkout, path: Path) -> DependencySet:
        if path.name != FILE and not path.with_name(FILE).is_file():
            return self.locked(path, path.relative_to(checkout.root).as_posix())
        folder = path.parent.relative_to(checkout.root).as_posix()
        inner = checkout._replace(prefix="" if folder == "." else f"{folder}/")
        sources = self.environments.settings.audit.sources
        is_named = any((checkout.project / source).resolve() == path for source in sources)
        is_resolved = RESOLVE in sources and (path.name == FILE or not is_named)
        source = RESOLVE if is_resolved else None if path.name == FILE else path.name
        npm = functools.partial(self.environments.plain_npm, job, checkout)
        return production.of_project(inner, source, None, npm, job.folder("resolved"))

    def locked(self, path: Path, shown: str) -> DependencySet:
        return production.of_lock(path, shown)
