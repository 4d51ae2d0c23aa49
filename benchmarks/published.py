"""A published release's archives, and a repository made from its sdist or tarball."""

import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from packaging.version import Version

from draftgate.ecosystems.python.published import on_index
from draftgate.ecosystems.python.simple_index import IndexClient
from draftgate.filesystem.files import staged
from draftgate.programs.index import read_index_settings
from draftgate.programs.job import Job
from draftgate.programs.uv import Uv
from draftgate.programs.workspace import open_workspace


def archives(index: str, name: str, version: str, folder: Path) -> Path:
    """Returns the folder that has them. It is filled only once."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with staged(folder) as partial:
            partial.mkdir()
            (_from_npm if index == "npm" else _from_pypi)(name, version, partial)
    return folder


def _from_npm(name: str, version: str, folder: Path) -> None:
    pack = ["npm", "pack", "--silent", "--ignore-scripts", f"{name}@{version}"]
    subprocess.run(pack, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def _from_pypi(name: str, version: str, folder: Path) -> None:
    """`pip download` would build the sdist, and some of these cannot be built."""
    settings = read_index_settings()
    with open_workspace() as workspace:
        client = IndexClient(Uv(Job("download", workspace), settings, {}).locations(), settings)
        for link in on_index(client, name)[Version(version)].values():
            if link.name.endswith((".tar.gz", "-none-any.whl")):
                client.download(link, folder)


def _without_a_build(manifest: Path) -> None:
    """A tarball lacks the sources that its scripts need, and its tools may come from other hosts."""
    fields = json.loads(manifest.read_bytes())
    for name in ("scripts", "devDependencies", "packageManager", "workspaces"):
        fields.pop(name, None)
    manifest.write_text(json.dumps(fields, indent=2) + "\n")


def repository(archives: Path, before: str, version: str, folder: Path) -> Path:
    """Returns a repository whose tagged commit is the source archive, less what a build adds to it."""
    if folder.exists():
        return folder
    with staged(folder) as partial, tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        with tarfile.open(next(archives.glob("*gz"))) as source:
            source.extractall(scratch, filter="data")
        next(Path(scratch).iterdir()).rename(partial)
        (partial / "PKG-INFO").unlink(missing_ok=True)
        if next(archives.glob("*gz")).suffix == ".tgz":
            _without_a_build(partial / "package.json")
        for built in [*partial.glob("*.egg-info"), *partial.glob("*/*.egg-info")]:
            shutil.rmtree(built)
        git = [
            "git",
            "-C",
            partial,
            "-c",
            "user.name=Benchmark",
            "-c",
            "user.email=benchmark@example.invalid",
        ]
        steps = (
            "init -q",
            "commit -q --allow-empty -m Earlier",
            f"tag v{before}",
            "add -Af",
            "commit -q -m Now",
        )
        for step in (*steps, f"tag v{version}"):
            subprocess.run([*git, *step.split()], check=True, stderr=subprocess.DEVNULL)
    return folder
