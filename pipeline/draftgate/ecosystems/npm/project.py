"""What a Node project says of itself."""

import functools
from pathlib import Path
from typing import NamedTuple

import nodesemver

from draftgate.ecosystems.npm import locks
from draftgate.ecosystems.npm.manager import ManagerPin, find_node
from draftgate.ecosystems.npm.manifest import Package, Workspace
from draftgate.ecosystems.protocol import Automation
from draftgate.errors import Blocked
from draftgate.policy.settings import Settings
from draftgate.programs import runtimes
from draftgate.source.checkout import Checkout


@functools.cache
def _find_node(wanted: str) -> tuple[Path, str]:
    """Returns the Node on PATH, or if the project does not admit that, the newest at hand that it does."""
    try:
        return find_node(wanted)
    except Blocked:
        for node in reversed(runtimes.at_hand("node")):
            if nodesemver.satisfies(node.version, wanted or "*", True):
                return node.path, f"v{node.version}"
        raise


class NpmProject(NamedTuple):
    settings: Settings

    def declared_name(self, checkout: Checkout) -> str | None:
        return Package.in_folder(checkout.project).name or None

    def declared_version(self, checkout: Checkout) -> str | None:
        return Package.in_folder(checkout.project).version or None

    def runtime(self, project: Path) -> Path:
        return _find_node(Package.in_folder(project).node_range)[0]

    def admitted_runtimes(self, project: Path) -> str:
        return Package.in_folder(project).node_range

    def toolchain(self, project: Path) -> str:
        workspace = Workspace(project.resolve(), Path(project.resolve().anchor))
        pin = ManagerPin.of(workspace, self.lock(workspace))
        version = _find_node(Package.in_folder(project).node_range)[1]
        return f"Node {version} and {pin.name} {pin.version}".strip()

    def automation(self, project: Path) -> Automation:
        workspace = Workspace(project.resolve(), Path(project.resolve().anchor))
        return Automation("node", "npm", "npm", has_siblings=workspace.has_members)

    def lock(self, workspace: Workspace) -> Path | None:
        return locks.of_workspace(workspace, self.settings.audit.sources)
