"""Python's side of the ecosystem protocols."""

from draftgate.advisories.matching import PYPI
from draftgate.ecosystems.protocol import Built, Ecosystem, Published
from draftgate.ecosystems.python import archive_format, distribution, relations, versioning
from draftgate.ecosystems.python.dependencies import PythonDependencies
from draftgate.ecosystems.python.environments import PythonEnvironments
from draftgate.ecosystems.python.installer import uv_for
from draftgate.ecosystems.python.project import PythonProject
from draftgate.policy.settings import Settings
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout


def ecosystem(settings: Settings, indexes: IndexSettings) -> Ecosystem:
    def published(job: Job, checkout: Checkout, built: Built) -> Published | None:
        if distribution.is_private(built.archive("wheel")):
            return None
        from draftgate.ecosystems.python.published import OnIndex
        from draftgate.ecosystems.python.simple_index import IndexClient

        locations = uv_for(job, indexes, built.source.project).locations()
        return OnIndex(IndexClient(locations, indexes), built)

    dependencies, environments = PythonDependencies(settings, indexes), PythonEnvironments(settings, indexes)
    project = PythonProject(settings)
    return Ecosystem(
        "python",
        "python",
        PYPI,
        project,
        archive_format,
        dependencies,
        environments,
        published,
        versioning,
        relations,
    )
