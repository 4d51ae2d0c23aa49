"""A Python package on its index, before and after the upload. It only reads."""

from collections.abc import Sequence
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from draftgate.ecosystems.python import archive_format, distribution, interpreter
from draftgate.ecosystems.python.installer import uv_for
from draftgate.ecosystems.python.published import on_index
from draftgate.ecosystems.python.simple_index import IndexClient
from draftgate.ecosystems.uploads import NotHere
from draftgate.errors import Blocked
from draftgate.filesystem.digests import describe_file
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.uv import InstallFailed, Uv


def versions(job: Job, indexes: IndexSettings, name: str, folder: Path, repository: Path) -> list[str]:
    return [*map(str, on_index(IndexClient(uv_for(job, indexes, folder).locations(), indexes), name))]


def is_served(job: Job, indexes: IndexSettings, archive: Path, *, fetch: bool = False) -> bool | None:
    client, name = _client(job, indexes), archive_format.open_archive(archive).name
    for link in (link for link in client.links(canonicalize_name(name)) if link.name == archive.name):
        digests = {describe_file(archive).sha256, link.sha256} - {""}
        if fetch or not link.sha256:
            digests.add(describe_file(client.download(link._replace(sha256=""), job.folder("served"))).sha256)
        return len(digests) == 1
    return None


def channel(job: Job, indexes: IndexSettings, archive: Path) -> str:
    """An installer goes by the version alone."""
    return ""


def needs_a_login(archive: Path) -> bool:
    return distribution.is_private(archive_format.open_archive(archive).archive)


def strangers(job: Job, indexes: IndexSettings, archives: Sequence[Path]) -> list[str]:
    _, name, version = archive_format.open_archive(archives[0])
    listed = on_index(_client(job, indexes), name).get(Version(version), {})
    return sorted(listed.keys() - {archive.name for archive in archives})


def install(job: Job, indexes: IndexSettings, archives: Sequence[Path]) -> str | None:
    opened = [archive_format.open_archive(archive) for archive in archives]
    first, name, version = opened[0]
    wanted = distribution.metadata(first).get("requires_python", "")
    try:
        python = interpreter.choose(None, wanted)
    except Blocked as error:
        raise NotHere(error.message) from error
    wheels = [labelled.archive for labelled in opened if labelled.archive.role == "wheel"]
    if wheels and not interpreter.best_wheel(wheels, python):
        raise NotHere("None of its wheels is for this platform and this Python.")
    uv = Uv(job, indexes, {})
    # A pre-release may require others, as its siblings are.
    options = ["--prerelease=allow"] * Version(version).is_prerelease
    try:
        requirement, remedy = f"{name}=={version}", "Try again later."
        uv.install(uv.create("user", python), [requirement], what=name, remedy=remedy, options=options)
    except InstallFailed as error:
        return error.said
    return None


def _client(job: Job, indexes: IndexSettings) -> IndexClient:
    return IndexClient(Uv(job, indexes, {}).locations(), indexes)
