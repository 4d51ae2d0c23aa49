"""The other packages of a release, as the installers are told of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename


class Sibling(NamedTuple):
    name: str
    """It is normalized."""
    language: str
    version: str = ""
    archives: Sequence[Path] = ()
    """They take the index's place. The one that is tested comes first. A failed build leaves none."""
    is_needed: bool = False
    """Whether users of the package get it too, directly or not."""
    is_pending: bool = False
    """Whether it is built only later. The tools for `prepare` then go without it."""


class Request(NamedTuple):
    requirements: list[str]
    constraints: list[str]


def for_uv(siblings: Iterable[Sibling], asked: Request, *, is_universal: bool = False) -> Request:
    """Returns the request so that each sibling comes from this run's archive, and from no folder or index."""
    by_name = {sibling.name: sibling for sibling in siblings if sibling.language == "python"}
    if not by_name:
        return asked
    requirements = []
    for requirement in map(Requirement, asked.requirements):
        sibling = by_name.get(canonicalize_name(requirement.name))
        if sibling and not sibling.is_pending:
            requirement.url = None
        if not (sibling and sibling.is_pending) or requirement.url:
            requirements.append(str(requirement))
    built = {name: sibling for name, sibling in by_name.items() if not sibling.is_pending}
    constraints = [
        line for line in asked.constraints if canonicalize_name(Requirement(line).name) not in built
    ]
    for sibling in built.values():
        constraints += _constraints(sibling, sibling.archives[:1] if is_universal else sibling.archives)
    return Request(requirements, constraints)


def _constraints(sibling: Sibling, archives: Sequence[Path]) -> Iterator[str]:
    """Yields one archive for each Python. Where no wheel fits, the sdist is built, as it is for a user."""
    if len(archives) < 2:
        # No release has a version below 0, so a sibling that failed to build cannot come from the index.
        yield f"{sibling.name} @ {archives[0].as_uri()}" if archives else f"{sibling.name}<0.dev0"
        return
    taken: list[str] = []
    for archive in archives:
        if (pythons := _pythons(archive)) is not None and pythons not in taken:
            earlier = (other.replace("==", "!=").replace(">=", "<") for other in taken)
            marker = " and ".join(filter(None, (pythons, *earlier)))
            yield f"{sibling.name} @ {archive.as_uri()}" + (f" ; {marker}" if marker else "")
            taken.append(pythons)
        if "" in taken:
            return


def _pythons(archive: Path) -> str | None:
    """Returns a marker for the Pythons here that can install it: empty for all, and None for none."""
    if archive.suffix != ".whl":
        return ""
    here = {"any", *tags.platform_tags()}
    for tag in (tag for tag in parse_wheel_filename(archive.name)[3] if tag.platform in here):
        if tag.abi == "none":
            return ""
        if (minor := re.fullmatch(r"cp3(\d+)", tag.interpreter)) and not tag.abi.endswith("t"):
            return f"python_version {'>=' if tag.abi == 'abi3' else '=='} '3.{minor[1]}'"
    return None
