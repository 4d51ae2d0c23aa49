"""Choosing the Python that builds and tests the project, and the wheel that fits a Python."""

import contextlib
import functools
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_wheel_filename

from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import loaders
from draftgate.errors import Blocked
from draftgate.programs import runtimes
from draftgate.programs.uv import find_python


@functools.cache
def choose(setting: str | None, requires_python: str) -> Path:
    running = platform.python_version()
    numbered = setting and re.fullmatch(r"\d+\.\d+", setting)
    if numbered and not any(
        SpecifierSet(requires_python).contains(f"{setting}.{micro}") for micro in range(30)
    ):
        raise Blocked(
            f"The `python` setting is {setting}, but the project requires {requires_python}.",
            "Mend one of the two.",
        )
    if setting:
        is_running = f"{running}.".startswith(f"{setting}.")
    else:
        is_running = SpecifierSet(requires_python).contains(running.rstrip("+"), prereleases=True)
    if is_running:
        return Path(sys.executable)
    request = setting or requires_python
    if found := find_python(request) or _among_the_runtimes(f"=={setting}.*" if numbered else request):
        return found
    asker = "The `python` setting asks for" if setting else "The project requires"
    raise Blocked(
        f"{asker} Python {request}, and no such interpreter is installed.",
        f"Install one, for example with `uv python install '{request}'`, or name another in the `python` "
        "setting.",
    )


def _among_the_runtimes(wanted: str) -> Path | None:
    """Returns the oldest such Python in the folders that only `runtimes` looks in, if `wanted` is a range."""
    with contextlib.suppress(InvalidSpecifier):
        admitted = SpecifierSet(wanted)
        return next((each.path for each in runtimes.at_hand("python") if each.version in admitted), None)
    return None


def best_wheel(wheels: Sequence[Archive], python: Path) -> Archive | None:
    """Returns the wheel that an installer would choose for that Python."""
    offered = [(wheel, parse_wheel_filename(wheel.path.name)[3]) for wheel in wheels]
    return next(
        (wheel for tag in loaders.supported_tags(python) for wheel, own in offered if tag in own), None
    )
