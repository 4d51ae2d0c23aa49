"""Whether every Python that a wheel's tag admits can load the wheel's compiled modules."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging import tags
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.python import distribution
from draftgate.model import Finding
from draftgate.programs.uv import find_python

_COMPILED = re.compile(r"(?P<stem>[^.]+)(?:\.(?P<abi>[\w-]+))?\.(?P<end>so|pyd)")
_ONE_PYTHON = re.compile(r"(?:(?P<cpython>cpython-|cp)|pypy|pp)3(?P<minor>\d+)(?P<threads>t?)")
_OLDEST_MINOR = 7


class _Python(NamedTuple):
    minor: int
    is_cpython: bool = True
    is_free_threaded: bool = False

    @classmethod
    def named_by(cls, abi: str) -> "_Python | None":
        """Reads a wheel's tag, such as `cp313t`, or a module's, such as `cpython-313t-darwin`."""
        found = _ONE_PYTHON.match(abi)
        return cls(int(found["minor"]), bool(found["cpython"]), bool(found["threads"])) if found else None

    def __str__(self) -> str:
        return f"{'CPython' if self.is_cpython else 'PyPy'} 3.{self.minor}{'t' * self.is_free_threaded}"

    def loads(self, abi: str) -> bool:
        if abi == "abi3":
            return self.is_cpython
        # A name that says nothing, or nothing that we know, is taken at its word.
        return _Python.named_by(abi) in (self, None)


def faults(wheel: Archive) -> Iterator[Finding]:
    paths = distribution.installed_paths(wheel)
    builds: dict[str, list[re.Match[str]]] = {}
    for path in paths:
        if (build := _COMPILED.fullmatch(path)) and (names := distribution.modules([path])):
            builds.setdefault(next(iter(names)), []).append(build)
    promised = parse_wheel_filename(wheel.path.name)[3]
    written = "-".join(wheel.path.name.split("-")[-3:-1])
    for module, files in builds.items():
        abis = [file["abi"] or "" for file in files]
        minors = {python.minor for abi in abis if (python := _Python.named_by(abi))}
        admitted = _admitted(wheel, promised, max(minors, default=_OLDEST_MINOR) + 1)
        left_out = [python for python in admitted if not any(map(python.loads, abis))]
        if not left_out or layout.is_test(module):
            continue
        # Its source takes its place, or there is a build for each Python up to the newest of its day.
        is_harmless = f"{files[0]['stem']}.py" in paths or (
            len(minors) > 1 and left_out[0].minor > max(minors)
        )
        yield finding(
            "files.abi-tag",
            wheel.where(files[0][0]),
            f"The wheel's tag, {written}, admits {left_out[0]}, which cannot load this build of {module}.",
            "Compile it for the ABI that the tag names (for abi3, set the extension's `py_limited_api`), "
            "or give the wheel the tag of the Python that it was compiled for.",
            level="warning" if is_harmless else None,
            witness="" if is_harmless else _witness(wheel, promised, module, files[0], left_out),
        )


def _admitted(wheel: Archive, promised: frozenset[tags.Tag], newest: int) -> list[_Python]:
    """Returns the Pythons that would install the wheel. An open range is followed to `newest` at least."""
    found = set()
    required = SpecifierSet(distribution.declared_by(wheel).requires_python)
    minors = [
        minor for minor in range(_OLDEST_MINOR, 40) if any(f"3.{minor}.{z}" in required for z in (0, 99))
    ]
    for tag in promised:
        if is_open := re.fullmatch(r"cp3(\d+)-abi3|py3(\d*)-none", f"{tag.interpreter}-{tag.abi}"):
            later = [minor for minor in minors if minor >= int(is_open[1] or is_open[2] or 0)]
            found |= {_Python(minor) for minor in later if minor <= max(newest, later[0])}
        elif python := _Python.named_by(tag.abi) or _Python.named_by(tag.interpreter):
            found.add(python)
    return sorted(found)


def _witness(
    wheel: Archive, promised: frozenset[tags.Tag], module: str, file: re.Match[str], left_out: list[_Python]
) -> str:
    """Returns the import where this machine can try it, and else a look for a file that would load."""
    fits_here = {tag.platform for tag in promised} & {"any", *tags.platform_tags()}
    for python in reversed(left_out) if fits_here else ():
        if interpreter := find_python(str(python).lower().replace(" ", "@")):
            return witness.in_python(interpreter, wheel.path, "-I", "-c", f"import {module}")
    wanted = left_out[0]
    abis = ["", ".abi3"] if wanted.is_cpython else [""]
    if (named := _ONE_PYTHON.match(file["abi"] or "")) and named["cpython"] and wanted.is_cpython:
        system = file["abi"][named.end() :]
        abis.append(f".{named['cpython']}3{wanted.minor}{'t' * wanted.is_free_threaded}{system}")
    return witness.holding(wheel.path, *(f"{file['stem']}{abi}.{file['end']}" for abi in abis))
