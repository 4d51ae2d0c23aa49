"""Python tools that few projects need. They are fetched by their hashed pins when they are first needed."""

import contextlib
import hashlib
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from draftgate.filesystem import cache
from draftgate.filesystem.files import staged
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job, libraries
from draftgate.programs.process import Completed
from draftgate.programs.uv import Uv


class Tool(NamedTuple):
    module: str
    folders: Sequence[str]
    """Those that it imports from."""
    programs: Path

    def run(
        self,
        job: Job,
        *arguments: str | Path,
        passed: Iterable[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> Completed:
        env = job.environment(programs=self.programs, passed=passed) | dict(variables or {})
        env["PYTHONPATH"] = os.pathsep.join(self.folders)
        return job.run([sys.executable, "-P", "-m", self.module, *arguments], env=env, may_detach=False)


def locate(job: Job, index: IndexSettings, pins: Path, name: str, programs: Sequence[str] = ()) -> Tool:
    """Returns the tool, with the `programs` that it starts. Each of these is a package of that name.

    It is taken from beside draftgate, from the cache, or else from the index. Raises Blocked.
    """
    versions = dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", pins.read_text("utf-8")))
    if all(_is_installed(package, versions[package]) for package in (name, *programs)):
        scripts = Path(sysconfig.get_path("scripts"))
        if all((scripts / program).is_file() for program in programs):
            return Tool(name, libraries(), scripts)
    # Some of its dependencies are compiled for one Python.
    digest = hashlib.sha256(pins.read_bytes() + f"{sys.version} {sysconfig.get_platform()}".encode())
    kept = cache.folder() / f"{name}-{versions[name]}-{digest.hexdigest()[:12]}"
    if (kept / "lib" / name).exists():
        return Tool(name, [str(kept / "lib")], kept / "bin")
    uv = Uv(job.part(name), index, {})
    venv = uv.create("venv", Path(sys.executable))
    uv.install_hashed(venv, pins, what=name, remedy="Run the gate once where the index can be reached.")
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with staged(kept) as partial:
            shutil.copytree(venv.site_packages, partial / "lib")
            (partial / "bin").mkdir()
            for program in programs:
                shutil.copy(venv.programs / program, partial / "bin")
    return Tool(name, [str(venv.site_packages)], venv.programs)


def _is_installed(package: str, version: str) -> bool:
    return any(found.version == version for found in metadata.distributions(name=package))
