"""A release that is a snapshot of the source. The project's own ecosystem still tests and audits it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from draftgate.archives.archive import Archive, Unreadable
from draftgate.ecosystems.protocol import Automation, Built, Ecosystem, Labelled, Project, Published
from draftgate.policy.settings import SnapshotSettings
from draftgate.programs.job import Job
from draftgate.source import clone, snapshot, tags
from draftgate.source.checkout import Checkout

_FILE_NAME = re.compile(r"(.+?)-(\d[\w.+!-]*)\.tar\.gz")


def ecosystem(inner: Ecosystem, settings: SnapshotSettings, label: str) -> Ecosystem:
    """Returns `inner` with snapshots for archives and tags for an index. `label` is a fallback name."""

    def published(job: Job, checkout: Checkout, built: Built) -> Published:
        family = tags.of_project(checkout.git.lines("tag"), built.name, checkout.prefix)
        tagged = {tag.version: tag.name for tag in family if tag.version != tags.version_of(built.version)}
        return _Tagged(job, checkout, settings, built.name, tagged)

    project = _Application(inner.project, settings.name, label)
    return inner._replace(name="source", project=project, archives=_SnapshotFormat(), published=published)


def export(checkout: Checkout, settings: SnapshotSettings, name: str, version: str, into: Path) -> Archive:
    """Writes the checkout's snapshot into a folder, and returns it."""
    stem = re.sub(r"[^\w.+-]+", "-", f"{name}-{version}", flags=re.ASCII).strip("-.")
    path = into / f"{stem}.tar.gz"
    snapshot.write(checkout, snapshot.select(checkout, settings.include, settings.exclude), path)
    return Archive.open("snapshot", path)


class _Application:
    def __init__(self, inner: Project, name: str | None, label: str) -> None:
        self._inner, self._name, self._label = inner, name, label

    def declared_name(self, checkout: Checkout) -> str:
        return self._name or self._inner.declared_name(checkout) or self._label

    def declared_version(self, checkout: Checkout) -> str | None:
        return self._inner.declared_version(checkout)

    def runtime(self, project: Path) -> Path:
        return self._inner.runtime(project)

    def admitted_runtimes(self, project: Path) -> str:
        return self._inner.admitted_runtimes(project)

    def toolchain(self, project: Path) -> str:
        return self._inner.toolchain(project)

    def automation(self, project: Path) -> Automation:
        return self._inner.automation(project)._replace(upload_to=None, protection="")


class _SnapshotFormat:
    def is_archive(self, path: Path) -> bool:
        return path.name.endswith(".tar.gz")

    def open_archive(self, path: Path) -> Labelled:
        if (named := _FILE_NAME.fullmatch(path.name)) is None:
            raise Unreadable("its name is not NAME-VERSION.tar.gz")
        return Labelled(Archive.open("snapshot", path), named[1], named[2])

    def counterpart(self, archive: Archive, others: Sequence[Archive]) -> Archive | None:
        return next(iter(others), None)

    def comparable_name(self, name: str) -> str:
        return name


class _Tagged(NamedTuple):
    """There is no index, so an earlier release is the snapshot of its tag, under today's settings."""

    job: Job
    checkout: Checkout
    settings: SnapshotSettings
    name: str
    versions: dict[Version, str]
    """Each version has its tag."""

    def file_names(self, version: Version) -> list[str]:
        return []

    def download(self, version: Version, into: Path) -> list[Path]:
        earlier = self.checkout.copy(self.job.folder("earlier"))
        commit = earlier.git.commit_of(f"refs/tags/{self.versions[version]}")
        entries = clone.check_out(earlier.git, str(commit))
        files = tuple(entry for entry in entries if entry.mode != clone.SUBMODULE_MODE)
        return [export(earlier._replace(files=files), self.settings, self.name, str(version), into).path]
