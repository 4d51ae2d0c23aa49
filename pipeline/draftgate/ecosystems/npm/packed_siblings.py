"""Gives a package's build and tests the other packages of the release, as this run has packed them."""

from collections.abc import Iterator
from pathlib import Path

import nodesemver

from draftgate.archives import unpacking
from draftgate.archives.archive import Archive
from draftgate.ecosystems.npm.manifest import PRODUCTION, Package, Workspace
from draftgate.errors import Blocked
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout

_PACKED = ".packed"


def needed(job: Job) -> dict[str, Path]:
    chosen = (sibling for sibling in job.siblings() if sibling.is_needed and sibling.language == "npm")
    return {sibling.name: sibling.archives[0] for sibling in chosen}


def manifests(job: Job) -> list[Package]:
    return [Package.in_archive(Archive.open("tarball", tarball)) for tarball in needed(job).values()]


def outside_the_workspace(job: Job, workplace: Checkout, manager: str) -> list[str]:
    """Returns the arguments by which `npm install` takes the siblings that no workspace links."""
    if not (tarballs := needed(job)):
        return []
    ranges = Package.in_folder(workplace.project).needs(*PRODUCTION, "peerDependencies", "devDependencies")
    versions, linked = {sibling.name: sibling.version for sibling in job.siblings()}, _folders(workplace)

    names = [
        name for name in tarballs if name not in linked and not _refuses(ranges.get(name, ""), versions[name])
    ]
    if manager != "npm" and (direct := [name for name in names if name in ranges]):
        raise Blocked(
            f"{direct[0]} is in no workspace with this package, so pnpm would install another copy of it.",
            "List both in one pnpm-workspace.yaml.",
        )
    return ["--no-save", *(str(tarballs[name]) for name in names)] if names and manager == "npm" else []


def refused(job: Job, workplace: Checkout) -> Iterator[tuple[Path, str, str, str]]:
    """Yields each range that does not admit its sibling, as a folder, a name, a range and a version."""
    folders = _folders(workplace)
    versions = {one.name: one.version for one in job.siblings() if one.language == "npm"}
    versions |= {name: Package.in_folder(folder).version for name, folder in folders.items()}
    for folder in folders.values():
        ranges = Package.in_folder(folder).needs("peerDependencies", "devDependencies", *PRODUCTION)
        for name, wanted in ranges.items():
            if versions.get(name) and _refuses(wanted.removeprefix("workspace:"), versions[name]):
                yield folder, name, wanted, versions[name]


def _refuses(wanted: str, version: str) -> bool:
    return bool(wanted and nodesemver.valid_range(wanted, True)) and not nodesemver.satisfies(
        version, wanted, True
    )


def _folders(workplace: Checkout) -> dict[str, Path]:
    workspace = Workspace.of(workplace)
    return {
        Package.in_folder(folder).name: folder for folder in (workspace.root, *workspace.members(workplace))
    }


def link(job: Job, workplace: Checkout) -> None:
    """Points each link to a sibling's folder at its unpacked tarball.

    That lies within the folder, where it finds the sibling's dependencies. The source stays too, for a
    configuration that names it by its path.
    """
    tarballs = needed(job)
    by_name = _folders(workplace) if tarballs else {}
    for name in tarballs.keys() & by_name.keys():
        (holder := by_name[name] / _PACKED).mkdir()
        unpacking.unpack(Archive.open("tarball", tarballs[name]), holder, workplace.commit_time)
        packed = next(holder.iterdir())
        for place in (
            folder / "node_modules" / name for folder in (Workspace.of(workplace).root, *by_name.values())
        ):
            if place.is_symlink():
                place.unlink()
                place.symlink_to(packed, target_is_directory=True)
