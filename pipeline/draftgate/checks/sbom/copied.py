"""The libraries that were copied into the wheels, as components of the SBOM."""

import contextlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from packageurl import PackageURL

from draftgate.drafts.bills import COPIED_INTO
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import bundled, distribution
from draftgate.ecosystems.python.bundled import SystemPackage

if TYPE_CHECKING:
    from cyclonedx.model.component import Component


def components(built: Built) -> Iterable["Component"]:
    """Returns one for each system package, and one for each library whose package is not known."""
    from cyclonedx.model import Property
    from cyclonedx.model.component import Component

    found: dict[str, Component] = {}

    def add(package: SystemPackage, place: str) -> None:
        reference = f"copied:{package.purl or package.name}"
        if reference not in found:
            found[reference] = Component(
                name=package.name, version=package.version or None, bom_ref=reference
            )
            with contextlib.suppress(ValueError):
                found[reference].purl = PackageURL.from_string(package.purl)
        found[reference].properties.add(Property(name=COPIED_INTO, value=place))

    for wheel in (one for one in built.archives if not distribution.is_pure(one) and not one.not_drafted):
        libraries = bundled.libraries(wheel)
        for library in libraries:
            add(library.package or SystemPackage(library.name), f"{wheel.path.name}!{library.member.name}")
        # The wheel's record may name a package without showing which of the libraries came from it.
        for package in set(bundled.system_packages(wheel)) - {library.package for library in libraries}:
            add(package, wheel.path.name)
    return found.values()
