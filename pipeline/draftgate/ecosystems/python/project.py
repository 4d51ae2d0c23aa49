"""What a Python project says of itself."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from draftgate.ecosystems.protocol import Automation, WheelBuild
from draftgate.ecosystems.python import cibuildwheel, discovery, interpreter
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.policy.settings import Settings
from draftgate.source.checkout import Checkout

MANIFESTS = ("pyproject.toml", "setup.py")
REQUIREMENTS = "requirements.txt"


class PythonProject(NamedTuple):
    settings: Settings

    def declared_name(self, checkout: Checkout) -> str | None:
        return ProjectManifest(checkout.project).name

    def declared_version(self, checkout: Checkout) -> str | None:
        manifest = ProjectManifest(checkout.project)
        return str(manifest.project.get("version") or manifest.poetry.get("version") or "") or None

    def runtime(self, project: Path) -> Path:
        return interpreter.choose(self.settings.python, ProjectManifest(project).requires_python)

    def admitted_runtimes(self, project: Path) -> str:
        return ProjectManifest(project).requires_python

    def toolchain(self, project: Path) -> str:
        return str(self.runtime(project))

    def automation(self, project: Path) -> Automation:
        update_bot = "uv" if (project / "uv.lock").is_file() else "pip"
        protection = discovery.protection(ProjectManifest(project))
        return Automation("python", update_bot, "pypi", protection, wheels=tuple(self._wheel_builds(project)))

    def _wheel_builds(self, project: Path) -> Iterator[WheelBuild]:
        manifest = ProjectManifest(project)
        if told := cibuildwheel.configuration(manifest):
            is_added_to = bool(self.settings.prepare) or self.settings.version_from == "tag"
            yield WheelBuild(
                told.file, is_added_to, told.needs_emulation, told.names_windows, manifest.name or ""
            )
