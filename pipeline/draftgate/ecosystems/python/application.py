"""Where an application declares its dependencies, which need not be in a manifest or at the top."""

from pathlib import Path

from draftgate.ecosystems.python import declared, development, django, poetry
from draftgate.ecosystems.python.config_files import read_toml, table
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.project import REQUIREMENTS
from draftgate.source.checkout import Checkout

# The first that exists is taken. A list for production often adds what needs a compiler, so it comes last.
_LISTS = (
    REQUIREMENTS,
    *(
        pattern.format(name)
        for name in ("base", "common", "main", "requirements", "prod", "production")
        for pattern in ("requirements/{}.txt", "requirements-{}.txt", "requirements_{}.txt")
    ),
)


def listed_in(manifest: ProjectManifest) -> Declared:
    """Returns what the folder's requirements file or Pipfile asks for."""
    empty = Declared(manifest.name or "", "", [], {})
    if name := next(filter(manifest.text, _LISTS), None):
        lines = development.spell_out([f"-r {name}"], manifest, empty)
        return empty._replace(dependencies=declared.requirements(lines))
    packages = table(read_toml(manifest.folder / "Pipfile"), "packages")
    return empty._replace(dependencies=poetry.requirements(packages))


def declaring_part(checkout: Checkout) -> Checkout:
    """Returns the checkout at the nearest folder, from `manage.py` up, that declares dependencies."""
    home = django.home(checkout.project, checkout.project_files())
    for folder in (Path(home), *Path(home).parents)[:-1] if home else ():
        manifest = ProjectManifest(checkout.project / folder)
        if manifest.declares_a_package or any(map(manifest.text, (*_LISTS, "Pipfile"))):
            return checkout._replace(prefix=f"{checkout.prefix}{folder.as_posix()}/")
    return checkout
