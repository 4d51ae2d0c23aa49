"""The libraries that a wheel's users must get in another way, such as a driver or another wheel's."""

from draftgate.ecosystems.python import cibuildwheel
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.policy.settings import Settings


def libraries(settings: Settings, manifest: ProjectManifest) -> list[str]:
    """Returns the patterns of their names, from the settings and from what cibuildwheel was told."""
    configured = cibuildwheel.configuration(manifest)
    return [*settings.wheels.external, *(configured.external_libraries if configured else ())]
