"""The other packages of a release that a package's tests expect, though it declares no need of them.

In a workspace, a developer's one environment has them, so nobody has had a reason to declare it.
"""

import re
from collections.abc import Iterator

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import declared, distribution
from draftgate.ecosystems.python.config_files import table
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.filesystem.files import read_text
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout

_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+([\w.]+)")


def requirements(job: Job, workplace: Checkout) -> Iterator[str]:
    """Yields those that `uv run` installs at the workspace's root, and those that the tests import."""
    siblings = [
        one for one in job.siblings() if one.language == "python" and one.archives and not one.is_needed
    ]
    if not siblings:
        return
    at_the_root, imported = set(_at_the_root(workplace)), _imported_by_tests(workplace)
    for sibling in siblings:
        wheel = Archive.open("wheel", sibling.archives[0])
        if sibling.name in at_the_root or not imported.isdisjoint(
            distribution.modules(distribution.installed_paths(wheel))
        ):
            # At an end of the range, a sibling may need a newer Python than this package does.
            clauses = SpecifierSet(distribution.declared_by(wheel).requires_python)
            marker = " and ".join(
                sorted(f"python_full_version {one.operator} '{one.version}'" for one in clauses)
            )
            yield f"{sibling.name} ; {marker}" if marker else sibling.name


def _at_the_root(workplace: Checkout) -> Iterator[str]:
    for folder in (folder for folder in workplace.project.parents if folder.is_relative_to(workplace.root)):
        if table((root := ProjectManifest(folder)).pyproject, "tool", "uv", "workspace"):
            listed = [
                *(root.declared.dependencies if root.declared else ()),
                *declared.requirements(root.group("dev")),
            ]
            yield from map(canonicalize_name, (root.name or "", *(needed.name for needed in listed)))
            return


def _imported_by_tests(workplace: Checkout) -> set[str]:
    sources = (path for path in workplace.project_files() if path.endswith(".py"))
    tests = (path for path in sources if layout.purpose(path) == "tests" or layout.is_test_file(path))
    return {module for path in tests for module in _IMPORT.findall(read_text(workplace.project / path))}
