"""The production graph of package-lock.json, npm-shrinkwrap.json or pnpm-lock.yaml. It needs no Node."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from draftgate import text
from draftgate.ecosystems.npm.locks import npm_format, pnpm_format
from draftgate.ecosystems.npm.locks.graph import NpmLock
from draftgate.ecosystems.npm.manifest import PRODUCTION, Package, Workspace
from draftgate.errors import Blocked
from draftgate.policy import parsing

PNPM = "pnpm-lock.yaml"
NAMES = (PNPM, "npm-shrinkwrap.json", "package-lock.json")
UNSUPPORTED = {"yarn.lock": "Yarn", "bun.lock": "Bun", "bun.lockb": "Bun"}
MAX_BYTES = 256 << 20


def find(folder: Path, named: Collection[Path] = ()) -> Path | None:
    """Returns the folder's lock file. Of several, it is that of `packageManager`, or the `named` one."""
    present = [folder / name for name in (*NAMES, *UNSUPPORTED) if (folder / name).is_file()]
    readable = [path for path in present if path.name in NAMES]
    manager = Package.in_folder(folder).manager.partition("@")[0]
    if manager in ("npm", "pnpm"):
        return next((path for path in readable if (path.name == PNPM) == (manager == "pnpm")), None)
    if len(present) == 1 or not readable:
        return next(iter(readable), None)
    if chosen := next((path for path in readable if path.resolve() in named), None):
        return chosen
    raise Blocked(
        f"The project has several locks: {text.some(path.name for path in present)}.",
        "Delete those that you do not use, or set `packageManager` in the package.json beside them. Or set "
        f'`audit.source` to the path of one from the project\'s folder, such as "{readable[0].name}".',
    )


def of_workspace(workspace: Workspace, sources: Iterable[str]) -> Path | None:
    """Returns the lock file to install from. `sources` is the `audit.source` setting."""
    return find(workspace.root, [(workspace.project / source).resolve() for source in sources])


def refresh(manager: str) -> str:
    """Returns the command that writes the lock, whatever .npmrc says and in CI too."""
    return (
        "`pnpm install --lockfile --no-frozen-lockfile`"
        if manager == "pnpm"
        else "`npm install --package-lock`"
    )


def is_one(path: Path) -> bool:
    """Returns whether the file is a lock file. Its content counts too, since a copy may have any name."""
    return path.name in (*NAMES, *UNSUPPORTED) or bool(
        re.search(r"""(?m)^\s*"?lockfileVersion"?:|"lockfileVersion":""", _start(path))
    )


def is_old_pnpm(path: Path) -> bool:
    return bool(re.match(r"lockfileVersion: '?6", _start(path)))


def _start(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(4096).decode("utf-8-sig", "replace")


def read(path: Path) -> NpmLock:
    if path.name in UNSUPPORTED:
        raise Blocked(f"{UNSUPPORTED[path.name]}'s lock cannot be read.", "Give a lock of npm or pnpm.")
    try:
        content = text.read_bytes(path, MAX_BYTES).decode("utf-8-sig")
        if content.lstrip().startswith("{"):
            return npm_format.read(content, Package.in_folder(path.parent))
        return pnpm_format.read(content)
    except parsing.MALFORMED as error:
        raise Blocked(
            f"{path.name} cannot be read: {parsing.why(error)}.", "Write it again with a current npm or pnpm."
        ) from error


def differences(lock: NpmLock, member: str, package: Package, *, production_only: bool = False) -> list[str]:
    """Returns each way in which the lock file disagrees with this package.json."""
    kinds = PRODUCTION if production_only else (*PRODUCTION, "devDependencies")
    wanted, importer = package.needs(*kinds), lock.importers.get(member)
    if importer is None:
        return [f"it does not know the package in {member}"] if wanted else []
    recorded = importer.specifiers
    found = [
        f"it lacks {name}"
        for name in wanted
        if name not in recorded and name not in package.needs("optionalDependencies")
    ]
    # An override is recorded in place of what package.json asks for.
    found += [
        f"it has {name} {recorded[name]}, not {asked}"
        for name, asked in wanted.items()
        if recorded.get(name) not in (None, asked, package.needs("devDependencies").get(name))
        and name not in lock.overridden
    ]
    known = package.needs(*PRODUCTION, "devDependencies", "peerDependencies")
    return found + [
        f"it still has {name}"
        for name in (importer.edges if production_only else recorded)
        if name not in known and recorded.get(name)
    ]
