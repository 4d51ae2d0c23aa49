"""Resolutions for every platform and supported Python, in the form of a lock."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, canonicalize_version

from draftgate.ecosystems.python import locks, markers, requirements_file
from draftgate.ecosystems.python.locks.graph import Lock, Locked, merged
from draftgate.errors import Blocked
from draftgate.programs.uv import InstallFailed, Uv

OLDEST_PYTHON = (3, 7, 0)
"""uv resolves for nothing older."""


def _normal_release(package: Locked) -> tuple[str, str]:
    return package.name, canonicalize_version(package.version)


class Resolver(NamedTuple):
    uv: Uv
    python: Path
    requires_python: str

    def lock(self, requirements: list[Requirement], by_extra: list[list[Requirement]]) -> Lock:
        """Resolves the requirements. One with a URL is not fetched, since nothing could vouch for it."""
        why = "it comes from a URL, not from an index"
        located = (canonicalize_name(requirement.name) for requirement in requirements if requirement.url)
        packages = [Locked(name, "", {}, unauditable=why) for name in located]
        try:
            packages += self._packages(requirements)
        except InstallFailed as error:
            if not error.unsatisfiable:
                raise
            # Extras may exclude one another, and one may need a newer Python than the package does.
            packages += [package for chosen in by_extra for package in self._for_the_oldest_possible(chosen)]
        packages += self._of_older_pythons(requirements, {package.name for package in packages})
        return Lock(merged(packages), is_flat=True)

    def _of_older_pythons(self, requirements: list[Requirement], resolved: set[str]) -> Iterator[Locked]:
        """Yields what only Pythons below those of the resolution need, as it resolves without its marker."""
        for requirement in requirements:
            is_needed = markers.possible(markers.parse(requirement.marker), self.requires_python)
            if is_needed and canonicalize_name(requirement.name) not in resolved:
                always = Requirement(str(requirement))
                always.marker = None
                with contextlib.suppress(InstallFailed):
                    yield from self._packages([always])

    def with_edges(self, lock: Lock, requirements: list[Requirement]) -> Lock:
        """Returns the lock, with what needs what added if it lacks that and the index can tell."""
        direct = {canonicalize_name(requirement.name) for requirement in requirements}
        has_edges = any(edges for package in lock.packages for edges in package.edges.values())
        if not has_edges and any(package.name not in direct for package in lock.packages):
            with contextlib.suppress(Blocked):
                resolved = self._packages(requirements, locks.constraints(lock, "", requirements))
                names = {package.name for package in lock.packages}
                needs = {package.release: package.edges[""] for package in resolved}
                packages = []
                for package in lock.packages:
                    edges = [edge for edge in needs.get(package.release, ()) if edge.name in names]
                    packages.append(package._replace(edges={"": edges}))
                return lock._replace(packages=packages)
        return lock

    def completed(self, lock: Lock, path: Path, *, may_choose: bool) -> Lock:
        """Returns a requirements file's lock with all that installing the file brings along.

        With `may_choose`, a line that pins no version gets the one that an installer would pick.
        """
        lines = list(requirements_file.read(path))
        wanted = [line.requirement for line in lines if line.requirement and not line.is_constraint]
        constraints = [line.requirement for line in lines if line.requirement and line.is_constraint]
        limits = [str(constraint) for constraint in constraints if not constraint.url]
        located = {canonicalize_name(requirement.name) for requirement in wanted if requirement.url}
        resolved = [package for package in self._packages(wanted, limits) if package.name not in located]
        known = {package.name for package in resolved}
        pinned = {package.name for package in lock.packages if not package.unauditable}
        open_ended = {package.name for package in lock.packages} - pinned if not may_choose else set()
        # The file's own spelling of a version stands, so that each pin is audited once.
        spelt = {_normal_release(package): package.version for package in lock.packages}
        found = [
            package._replace(version=spelt.get(_normal_release(package), package.version))
            for package in resolved
            if package.name not in open_ended
        ]
        kept = [
            package for package in lock.packages if package.version or package.name not in known - open_ended
        ]
        return lock._replace(packages=merged([*kept, *found]))

    def _for_the_oldest_possible(self, requirements: list[Requirement]) -> list[Locked]:
        for newer in range(4):
            with contextlib.suppress(InstallFailed):
                return self._packages(requirements, newer=newer)
        return self._packages(requirements, newer=4)

    def _packages(
        self, requirements: list[Requirement], constraints: Iterable[str] = (), newer: int = 0
    ) -> list[Locked]:
        named = [str(requirement) for requirement in requirements if not requirement.url]
        major, minor, micro = max(markers.lowest_python(self.requires_python) or (), OLDEST_PYTHON)
        # With no stated range, only the Python at hand is known to be supported.
        lowest = f"{major}.{minor + newer}.{0 if newer else micro}" if self.requires_python else None
        return locks.read(self.uv.resolve(named, self.python, lowest, constraints)).packages if named else []
