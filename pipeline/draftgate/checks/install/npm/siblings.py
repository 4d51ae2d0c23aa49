"""The packages of the same workspace that the tarball needs, and whether users can get them."""

from collections.abc import Iterator
from typing import NamedTuple

import nodesemver

from draftgate.checks.install.npm.trial import Trial
from draftgate.codes import finding
from draftgate.ecosystems.npm.manager import Manager
from draftgate.ecosystems.npm.manifest import FILE, PRODUCTION, Package, Workspace, is_from_elsewhere
from draftgate.ecosystems.npm.published import OnRegistry
from draftgate.errors import Blocked
from draftgate.model import Finding, Limitation
from draftgate.source.checkout import Checkout

_KINDS = (*PRODUCTION, "peerDependencies")


class Need(NamedTuple):
    user: Package
    sibling: Package
    wanted: str

    def __str__(self) -> str:
        return f"{self.sibling.name}@{self.wanted}"


def faults(trial: Trial, npm: Manager, source: Checkout, refusal: str) -> Iterator[Finding | Limitation]:
    folders = Workspace.of(source).local_dependencies(source, *_KINDS)
    siblings = {package.name: package for package in map(Package.in_folder, folders)}
    waiting = list(_needs(trial.package, siblings))
    for need in waiting:
        try:
            versions = OnRegistry(npm, need.sibling, trial.job.folder("registry")).written
        except Blocked as error:
            yield Limitation(f"It is not known whether {need} is published. {error.message}")
            continue
        is_there = any(nodesemver.satisfies(version, need.wanted, True) for version in versions)
        if not need.sibling.publishes:
            yield from _private(trial, need, refusal, is_there=is_there)
        elif not is_there:
            yield _unpublished(trial, need)
            asked = {earlier.sibling.name for earlier in waiting}
            waiting += (more for more in _needs(need.sibling, siblings) if more.sibling.name not in asked)


def _needs(user: Package, siblings: dict[str, Package]) -> Iterator[Need]:
    for name, wanted in user.needs(*_KINDS).items():
        if name in siblings and not user.bundles(name) and not is_from_elsewhere(wanted):
            plain, version = wanted.removeprefix("workspace:"), siblings[name].version
            # This is what pnpm writes as it packs.
            if plain != wanted and plain in ("*", "^", "~", ""):
                plain = plain.strip("*") + version
            if nodesemver.valid_range(plain, True) is not None:
                yield Need(user, siblings[name], plain or "*")


def _unpublished(trial: Trial, need: Need) -> Finding:
    return finding(
        "install.unpublished-sibling",
        trial.tarball.where(FILE),
        f"{need.user.name} needs {need} of this workspace, and the registry has no such version.",
        f"Publish {need.sibling.name} before you upload this release.",
    )


def _private(trial: Trial, need: Need, refusal: str, *, is_there: bool) -> Iterator[Finding]:
    name, where = need.sibling.name, trial.tarball.where(FILE)
    message = f"{need.user.name} needs {need}, which is private in this workspace"
    remedy = (
        f"Remove `private` from {name}, and publish it first. Or build its code into {need.user.name}, and "
        "move it to `devDependencies`."
    )
    if is_there:
        message += ". Users get the registry's package of that name, which may be someone else's."
        yield finding("install.unpublished-sibling", where, message, remedy)
    elif name in refusal:
        message += " and on no registry, so the tarball cannot be installed."
        yield finding("install.failed", where, message, remedy, detail=refusal, witness=trial.witness())
    else:
        yield finding("install.unpublished-sibling", where, f"{message} and on no registry.", remedy)
