"""The licences of a Node package's dependencies."""

import json

from draftgate.ecosystems.npm.manifest import Package, Workspace
from draftgate.ecosystems.protocol import Dependency, DependencySet
from draftgate.engine import Step
from draftgate.model import Outcome
from draftgate.products import BUILD
from draftgate.products.subject import Subject
from draftgate.programs.job import Job


def licences(
    step: Step[Subject], job: Job, dependency_set: DependencySet, *, with_the_release: bool
) -> Outcome[str]:
    """Returns a CycloneDX document with each licence that the lock, or an installed copy, gives."""
    built = step[BUILD]
    own = Package.in_folder(built.source.project)
    installed_in = Workspace.of(built.source._replace(root=built.tree)).root if built.tree else None

    def terms(dependency: Dependency) -> str:
        folder = f"{dependency.name.replace('/', '+')}@{dependency.version}*"
        store = f"node_modules/.pnpm/{folder}/node_modules/{dependency.name}"
        copies = map(
            Package.in_folder, installed_in.glob(store) if installed_in and dependency.version else ()
        )
        return dependency.license or next((copy.string("license") for copy in copies), "")

    known = [(own.name, own.version, own.string("license"))] if with_the_release else []
    known += [(*dependency.release, terms(dependency)) for dependency in dependency_set.dependencies]
    components = [
        {"name": name, "version": version, "licenses": [{"license": {"name": named}}]}
        for name, version, named in known
        if named
    ]
    return Outcome(product=json.dumps({"components": components}))
