"""How the Python packages of one repository stand to one another, and to their own earlier releases."""

import functools
import json
import re
from collections.abc import Iterable, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate.archives.archive import Archive
from draftgate.ecosystems.protocol import Built, Need, Outline
from draftgate.ecosystems.python import archive_format, declared, distribution
from draftgate.ecosystems.python.config_files import table
from draftgate.ecosystems.python.installer import uv_for
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.policy.loading import Reader
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job

# Each backend, and each release of one, writes these in its own way.
_BOOKKEEPING = re.compile(r"[^/]+\.dist-info/.*|PKG-INFO|setup\.cfg|.*\.egg-info/.*")
_COMPILED = re.compile(r"\.(?:so|pyd|dll|dylib)(?:\.\d+)*$")


def outline(read: Reader) -> Outline | None:
    manifest = ProjectManifest.of_commit(read)
    if not manifest.declares_a_package:
        return None
    sources = (
        manifest.project,
        manifest.poetry,
        manifest.setup_arguments,
        table(manifest.setup_cfg, "metadata"),
    )
    is_marked = any("Private ::" in str(source.get("classifiers", "")) for source in sources)
    # uv does not build a workspace's root that names no backend.
    is_only_a_root = bool(workspace(read)) and not manifest.names_a_backend
    to_build = table(manifest.pyproject, "build-system").get("requires")
    return Outline(
        canonicalize_name(manifest.name or ""),
        is_marked or is_only_a_root or not manifest.builds_a_package,
        _names(manifest.declared.dependencies if manifest.declared else ()),
        _names(declared.requirements(to_build if isinstance(to_build, list) else ())),
    )


def _names(requirements: Iterable[Requirement]) -> frozenset[str]:
    return frozenset(canonicalize_name(requirement.name) for requirement in requirements)


def workspace(read: Reader) -> list[str]:
    listed = table(ProjectManifest.of_commit(read).pyproject, "tool", "uv", "workspace")
    members, excluded = (
        value if isinstance(value := listed.get(key), list) else [] for key in ("members", "exclude")
    )
    return [*map(str, members), *(f"!{pattern}" for pattern in excluded if members)]


def needs(built: Built) -> list[Need]:
    project = distribution.declared_by(built.archive("wheel"))
    always = set(map(str, project.with_extras(())))
    return [
        Need(
            canonicalize_name(needed.name),
            f"{needed.name}{needed.specifier}",
            functools.partial(needed.specifier.contains, prereleases=True),
            "wheel!METADATA",
            is_optional=str(needed) not in always,
        )
        for needed in project.with_extras(project.feature_extras(), production=True)
    ]


def released(job: Job, indexes: IndexSettings, user: Built, name: str) -> list[str]:
    from draftgate.ecosystems.python.published import on_index
    from draftgate.ecosystems.python.simple_index import IndexClient

    client = IndexClient(uv_for(job, indexes, user.source.project).locations(), indexes)
    return [*map(str, on_index(client, name))]


def differences(before: Sequence[Archive], after: Sequence[Archive]) -> list[str]:
    """Compares the wheels. Two compilations seldom give the same bytes, so the sdists stand in for those."""
    found: list[str] = []
    wheel = next(archive for archive in after if archive.role == "wheel")
    is_compiled = not distribution.is_pure(wheel)
    has_a_wheel = any(archive.role == "wheel" for archive in before)
    sdists = [archive for archive in after if archive.role == "sdist" and (is_compiled or not has_a_wheel)]
    for new in (wheel, *sdists):
        if old := archive_format.counterpart(new, before):
            then, now = _content(old), _content(new)
            changed = {name for name, _ in then.items() ^ now.items()}
            is_told_by_sdist = new is wheel and is_compiled and sdists
            found += (
                new.where(name) for name in changed if not (is_told_by_sdist and _COMPILED.search(name))
            )
    return sorted(found)


def _content(archive: Archive) -> dict[str, str]:
    files = {
        archive_format.comparable_name(member.name): member.sha256
        for member in archive.members
        if not _BOOKKEEPING.fullmatch(member.name)
    }
    if archive.role == "sdist":
        return files
    project, fields = distribution.declared_by(archive), distribution.metadata(archive)
    lists = {"": project.dependencies, **project.extras}
    stated = {
        "python": project.requires_python,
        "needs": {extra: sorted(map(_spelt, listed)) for extra, listed in lists.items()},
        "words": [fields.get("summary", ""), fields.get("description", "").split()],
    }
    entry_points = str(sorted(distribution.entry_points(archive).items()))
    return files | {"METADATA": json.dumps(stated, sort_keys=True), "entry_points.txt": entry_points}


def _spelt(needed: Requirement) -> str:
    return f"{canonicalize_name(needed.name)} {sorted(needed.extras)} {needed.specifier} {needed.marker}"
