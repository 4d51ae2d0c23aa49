"""The production dependencies: from the project's lock, or else resolved afresh."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from draftgate import text
from draftgate.advisories.matching import NPM
from draftgate.ecosystems.npm import locks
from draftgate.ecosystems.npm.locks import graph
from draftgate.ecosystems.npm.manager import REGISTRY_REMEDY, Manager
from draftgate.ecosystems.npm.manifest import FILE, PRODUCTION, Package, Workspace
from draftgate.ecosystems.protocol import Dependency, DependencySet
from draftgate.errors import Blocked
from draftgate.filesystem.files import read_text
from draftgate.policy.settings import RESOLVE
from draftgate.source.checkout import Checkout

# What changes a lock, and reaches no user.
_OVERRIDES = re.compile(
    r"overrides|resolutions|package-?extensions|ignoredOptional|legacy-peer-deps|auto-?install-?peers|pnpmfile",
    re.I,
)
_NAMES_A_PACKAGE = re.compile(r"""node_modules/((?:@[^/"]+/)?[^/"]+)": \{|^  '?/?(@?[^@\s']+)@""")


def of_lock(path: Path, shown: str) -> DependencySet:
    return _pinned(locks.read(path), path, shown, None)


def _pinned(lock: graph.NpmLock, path: Path, shown: str, members: list[str] | None) -> DependencySet:
    """Returns what the lock file pins for the `members`, or else for every package of the workspace."""
    lines = {}
    for number, line in reversed(list(enumerate(read_text(path, locks.MAX_BYTES).split("\n"), 1))):
        if found := _NAMES_A_PACKAGE.search(line[:500]):
            lines[found[1] or found[2]] = number
    dependencies = tuple(
        locked._replace(line=lines.get(locked.name))
        for locked in graph.production(lock, members or lock.importers)
    )
    return DependencySet(
        NPM, shown, dependencies, f"`{'pnpm' if path.suffix == '.yaml' else 'npm'} update {{name}}`"
    )


def of_project(
    checkout: Checkout,
    source: str | None,
    packed: Package | None,
    npm: Callable[[], Manager],
    scratch: Path,
    beside: Callable[[], list[Package]] = list,
) -> DependencySet:
    """`beside` gives the packages that are released with this one, and which it needs."""
    workspace, package = Workspace.of(checkout), Package.in_folder(checkout.project)
    path = locks.find(workspace.root) if source is None else checkout.project / source
    siblings = workspace.local_dependencies(checkout, *PRODUCTION)
    files = [folder / FILE for folder in (checkout.project, *siblings)]
    # A package.json may get its version from the tag, and have none in the commit.
    publishes = (packed or package).publishes
    if path is None or source == RESOLVE:
        local = {one.name: one for one in (*map(Package.in_folder, siblings), *beside())}
        dependencies = _resolved([*local.values()], packed or package, npm, scratch)
        files += [workspace.root / name for name in (*locks.NAMES, *locks.UNSUPPORTED) if source == RESOLVE]
        resolved = DependencySet(NPM, checkout.prefix + FILE, dependencies, is_published=publishes)
        return resolved._replace(files=_from(checkout, files), package=package.name)
    # An application's workspace is released as a whole.
    members = [workspace.member] if publishes or workspace.member != "." else None
    lock = locks.read(path)
    files += [path, *(workspace.root / member / FILE for member in members or lock.importers)]
    peers = package.needs("peerDependencies").keys() - package.optional_peers
    locked = _pinned(lock.with_peers(workspace.member, peers), path, _from(checkout, [path])[0], members)
    lacks_a_peer = bool(peers - {dependency.name for dependency in locked.dependencies})
    stale = locks.differences(lock, workspace.member, package, production_only=True)
    added = (packed or package).needs(*PRODUCTION).keys() - package.needs(*PRODUCTION).keys()
    stale += [f"it lacks {name}, which packing added" for name in sorted(added)]
    return locked._replace(
        is_published=publishes,
        staleness=text.some(stale),
        files=_from(checkout, files),
        package=package.name,
        # A shrinkwrap is published, so users do get it.
        is_overridden=lacks_a_peer or (path.name != "npm-shrinkwrap.json" and _has_overrides(workspace.root)),
    )


def _from(checkout: Checkout, files: list[Path]) -> tuple[str, ...]:
    inside = (file.resolve() for file in files if file.is_file())
    return tuple(
        file.relative_to(checkout.root).as_posix() for file in inside if file.is_relative_to(checkout.root)
    )


def _has_overrides(root: Path) -> bool:
    manifest = Package.in_folder(root)
    keys = [key for key, value in (manifest.fields | manifest.table("pnpm")).items() if value]
    settings = (path for path in (root / ".npmrc", root / "pnpm-workspace.yaml") if path.is_file())
    written = [
        *keys,
        *(read_text(path) for path in settings),
        *(path.name for path in root.glob(".pnpmfile.*")),
    ]
    return any(map(_OVERRIDES.search, written))


def _resolved(
    siblings: list[Package], package: Package, npm: Callable[[], Manager], scratch: Path
) -> tuple[Dependency, ...]:
    """Returns the dependencies as npm resolves them today.

    The workspace's own packages may be unpublished, so what they need is asked for in their place.
    """
    own = {sibling.name for sibling in siblings}
    found: dict[tuple[str, str], Dependency] = {}
    for manifest in (package, *siblings):
        asked = {
            kind: {name: wanted for name, wanted in manifest.needs(kind).items() if name not in own}
            for kind in (*PRODUCTION, "peerDependencies")
        }
        if not any(asked.values()):
            continue
        (scratch / "package-lock.json").unlink(missing_ok=True)
        (scratch / FILE).write_text(
            json.dumps(asked | {"peerDependenciesMeta": manifest.table("peerDependenciesMeta")}),
            encoding="utf-8",
        )
        if not (done := npm().fetch("install", "--package-lock-only", "--force", cwd=scratch)).ok:
            raise Blocked(
                f"The production dependencies could not be resolved.\n{done.tail(6)}",
                f"{REGISTRY_REMEDY} Or commit a lock.",
            )
        found |= {
            dependency.release: dependency
            for dependency in graph.production(locks.read(scratch / "package-lock.json"), ["."])
        }
    return tuple(found.values())
