"""Other projects' packages: those that are installed, and those that are fetched only to be read."""

import csv
import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from draftgate.programs.job import Job
from draftgate.programs.uv import InstallFailed, Uv, VirtualEnv

Packages = dict[str, metadata.Distribution]
"""By their normalized names."""


def installed_in(folder: Path) -> Packages:
    found = map(metadata.Distribution.at, sorted(folder.glob("*.dist-info")))
    return {canonicalize_name(package.name or ""): package for package in found}


def recorded(package: metadata.Distribution) -> dict[str, str]:
    """Returns the hash of each file that the package installed, as its RECORD has it."""
    rows = (row for row in csv.reader((package.read_text("RECORD") or "").splitlines()) if len(row) == 3)
    return {path: digest for path, digest, _ in rows}


def gives(package: metadata.Distribution, module: str) -> bool:
    stem = module.replace(".", "/")
    return any(path.startswith((f"{stem}/", f"{stem}.")) for path in recorded(package))


def owner_of(module: str, installed: Packages) -> metadata.Distribution | None:
    """Returns the package that has the code just above a module. A namespace is no package's own."""
    parent = module.rpartition(".")[0].replace(".", "/")
    files = {f"{parent}/__init__.py", f"{parent}.py"}
    return next(
        (package for package in installed.values() if parent and files & recorded(package).keys()), None
    )


class Fetcher:
    """Unpacks wheels without their dependencies. Nothing of them is built or run."""

    def __init__(self, job: Job, uv: Uv, runtime: Path) -> None:
        self._job = job
        self._uv = uv
        self._runtime = runtime
        self._numbers = itertools.count()

    @cached_property
    def _venv(self) -> VirtualEnv:
        return self._uv.create("fetching-venv", self._runtime)

    def fetch(self, requirement: str, *options: str) -> Packages | None:
        """Returns None if it cannot be had, and nothing if its marker leaves it out here."""
        try:
            return self._unpack([requirement], options)
        except InstallFailed:
            return None

    def fetch_all(self, names: Sequence[str]) -> Packages:
        """Returns those that can be had."""
        try:
            return self._unpack(names, ())
        except InstallFailed as error:
            if len(names) == 1 or not error.unsatisfiable:
                return {}
            return self.fetch_all(names[::2]) | self.fetch_all(names[1::2])

    def _unpack(self, requirements: Sequence[str], options: Iterable[str]) -> Packages:
        folder = self._job.folder("fetched", str(next(self._numbers)))
        options = ("--no-deps", "--only-binary", ":all:", "--target", str(folder), *options)
        self._uv.install(self._venv, requirements, what="A package", remedy="", options=options)
        return installed_in(folder)
