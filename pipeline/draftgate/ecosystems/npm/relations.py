"""How the npm packages of one repository stand to one another, and to their own earlier releases."""

import functools
import json
import re
from collections.abc import Sequence

import nodesemver

from draftgate.archives.archive import Archive
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.manifest import FILE, PRODUCTION, Package, member_patterns
from draftgate.ecosystems.npm.published import OnRegistry
from draftgate.ecosystems.protocol import Built, Need, Outline
from draftgate.policy.loading import Reader
from draftgate.policy.settings import Settings
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job

workspace = member_patterns
# Packing or publishing writes these, and no user gets anything by them.
_BOOKKEEPING = ("gitHead", "devDependencies", "packageManager", "scripts")
_ALIAS = re.compile(r"npm:(@?[^@]+)@?(.*)")
_ON_INSTALL = ("preinstall", "install", "postinstall")


def outline(read: Reader) -> Outline | None:
    if (content := read(FILE)) is None:
        return None
    package = Package(content)
    is_private = package.is_private or not (package.name or package.is_malformed)
    to_run = frozenset(package.needs("dependencies"))
    to_build = frozenset(package.needs(*PRODUCTION, "peerDependencies", "devDependencies"))
    return Outline(package.name, is_private, to_run, to_build, not (package.version or package.is_malformed))


def needs(built: Built) -> list[Need]:
    tarball = built.archive("tarball")
    package, found = Package.in_archive(tarball), []
    optional = {*package.optional_peers, *package.needs("optionalDependencies")}
    for key, written in package.needs("peerDependencies", *PRODUCTION).items():
        alias = _ALIAS.fullmatch(written)
        name, wanted = alias.groups() if alias else (key, written)
        if not package.bundles(key):
            admits = functools.partial(_admits, wanted or "*")
            found.append(Need(name, f"{name}@{wanted or '*'}", admits, tarball.where(FILE), key in optional))
    return found


def _admits(wanted: str, version: str) -> bool:
    """A tag such as `latest` may come to mean any version. A folder or `workspace:*` means none."""
    if nodesemver.valid_range(wanted, True) is None:
        return wanted.replace("-", "").isalnum()
    return bool(nodesemver.satisfies(version, wanted, True))


def released(job: Job, indexes: IndexSettings, user: Built, name: str) -> list[str]:
    npm = NpmEnvironments(Settings(), indexes).plain_npm(job, user.source)
    folder, own = job.folder("registry"), Package.in_archive(user.archive("tarball")).table("publishConfig")
    # A package that names its registry most likely shares it with its siblings.
    asked = [{"name": name}, *([{"name": name, "publishConfig": own}] if "registry" in own else [])]
    answers = (OnRegistry(npm, Package(json.dumps(fields).encode()), folder).written for fields in asked)
    return [version for versions in answers for version in versions]


def differences(before: Sequence[Archive], after: Sequence[Archive]) -> list[str]:
    then, now = _content(before[0]), _content(after[0])
    return sorted({after[0].where(name) for name, _ in then.items() ^ now.items()})


def _content(tarball: Archive) -> dict[str, str]:
    package = Package.in_archive(tarball)
    fields = {key: value for key, value in package.fields.items() if key not in _BOOKKEEPING}
    # The order of the conditions in `exports` has a meaning, and that of the dependencies has none.
    fields |= {kind: sorted(package.needs(kind).items()) for kind in (*PRODUCTION, "peerDependencies")}
    stated = [sorted(fields.items()), [package.table("scripts").get(name) for name in _ON_INSTALL]]
    return {member.name: member.sha256 for member in tarball.members} | {FILE: json.dumps(stated)}
