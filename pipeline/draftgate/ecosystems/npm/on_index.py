"""An npm package on its registry, before and after the upload. It only reads."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from draftgate.ecosystems.npm import archive_format, dist_tags
from draftgate.ecosystems.npm.manager import UNREACHABLE, Manager, find_node
from draftgate.ecosystems.npm.manifest import FILE, Package, Workspace
from draftgate.ecosystems.npm.published import OnRegistry
from draftgate.ecosystems.uploads import NotHere
from draftgate.errors import Blocked
from draftgate.filesystem.digests import describe_file
from draftgate.filesystem.files import read_text
from draftgate.programs import npmrc
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.source import tags


def versions(job: Job, indexes: IndexSettings, name: str, folder: Path, repository: Path) -> list[str]:
    npm = Manager(job, indexes.with_npmrc(Workspace(folder, repository).root / ".npmrc"), find_node("")[0])
    fields = {"name": name, "publishConfig": Package.in_folder(folder).table("publishConfig")}
    return OnRegistry(npm, Package(json.dumps(fields).encode()), job.folder("registry")).written


def is_served(job: Job, indexes: IndexSettings, archive: Path, *, fetch: bool = False) -> bool | None:
    package = _package(archive)
    registry = OnRegistry(_npm(job, indexes), package, job.folder("registry"))
    if (version := tags.version_of(package.version)) is None or package.version not in registry.written:
        return None
    (served,) = registry.download(version, job.folder("served", archive.name))
    return describe_file(served).sha256 == describe_file(archive).sha256


def channel(job: Job, indexes: IndexSettings, archive: Path) -> str:
    package = _package(archive)
    options = ("--json", "--loglevel=silent", "--fetch-retries=0", *_own_registry(package))
    done = _npm(job, indexes).fetch("view", *options, package.name, "dist-tags", cwd=job.folder("registry"))
    held = dict(re.findall(r'"([^"]+)": "([^"]+)"', done.output)) if done.ok else {}
    return dist_tags.choose(package, held)


def needs_a_login(archive: Path) -> bool:
    return _package(archive).table("publishConfig").get("access") == "restricted"


def strangers(job: Job, indexes: IndexSettings, archives: Sequence[Path]) -> list[str]:
    """A version has one tarball, so there can be none."""
    return []


def install(job: Job, indexes: IndexSettings, archives: Sequence[Path]) -> str | None:
    package, npm, folder = _package(archives[0]), _npm(job, indexes), job.folder("user")
    (folder / FILE).write_text('{"private": true}', encoding="ascii")
    own, (scope, is_scoped, _) = _own_registry(package), package.name.partition("/")
    options = [option.replace("--", f"--{scope}:", 1) for option in own] if is_scoped else own
    done = npm.fetch("install", *options, "--no-save", f"{package.name}@{package.version}", cwd=folder)
    if not done.ok and own and not is_scoped:
        # Such a registry may hold nothing else. Its users then name the tarball, whose bytes were compared.
        done = npm.fetch("install", "--no-save", archives[0], cwd=folder)
    if done.ok:
        return None
    if "EBADPLATFORM" in done.output and package.fields.keys() & {"os", "cpu", "libc"}:
        raise NotHere("It is for another platform.")
    if done.exit_code is None or UNREACHABLE.search(done.output):
        raise Blocked(f"The registry could not be used.\n{done.tail(6)}", "Try again later.")
    return done.tail(8)


def _package(archive: Path) -> Package:
    return Package.in_archive(archive_format.open_archive(archive).archive)


def _own_registry(package: Package) -> list[str]:
    registry = package.table("publishConfig").get("registry")
    return [f"--registry={registry}"] if registry else []


def _npm(job: Job, indexes: IndexSettings) -> Manager:
    """Returns npm with the settings that `npm publish` would have in this folder, its tokens too."""
    values = indexes.npm.values | npmrc.expanded(npmrc.parse(read_text(Path.cwd() / ".npmrc")))
    return Manager(job, indexes._replace(npm=indexes.npm._replace(values=values)), find_node("")[0])
