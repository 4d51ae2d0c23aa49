"""Which versions of the dependencies an end gets."""

import collections
import functools
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import nodesemver

from draftgate.ecosystems.npm import production
from draftgate.ecosystems.npm.manifest import Package
from draftgate.errors import Blocked

MOST_RETRIES = 3
_NUMBERS = re.compile(r"(\d+)(?:\.(\d+)(?:\.(\d+)(-[\w.-]+)?)?)?")
_IN_ORDER = functools.cmp_to_key(lambda one, other: nodesemver.compare(one, other, True))


def from_the_registry(package: Package, siblings: Collection[str]) -> dict[str, str]:
    """Returns the range of each direct dependency that a user's installer chooses a version of."""
    return {
        name: wanted or "*"
        for name, wanted in package.needs("peerDependencies", "dependencies").items()
        if name not in siblings and name not in package.needs("optionalDependencies")
        if not package.bundles(name) and nodesemver.valid_range(wanted or "*", True)
    }


def has_lower_bound(wanted: str) -> bool:
    return not _admits(wanted, "0.0.0") and not nodesemver.valid(wanted, True)


def written_bound(wanted: str) -> str:
    """Returns the lowest version that a range both spells out and admits, or an empty string."""
    spelt = (
        f"{major}.{minor or 0}.{patch or 0}{rest}" for major, minor, patch, rest in _NUMBERS.findall(wanted)
    )
    return min((version for version in spelt if _admits(wanted, version)), key=_IN_ORDER, default="")


def between(published: Iterable[str], first: str, last: str, wanted: str) -> list[str]:
    """Returns the admitted versions between two, in their order. An empty string leaves that side open."""
    is_falling = bool(first and last) and bool(nodesemver.gt(first, last, True))
    low, high = (last, first) if is_falling else (first, last)
    inside = f"{f'>{low}' if low else ''} {f'<{high}' if high else ''}".strip() or "*"
    found = (version for version in published if _admits(wanted, version) and _admits(inside, version))
    return sorted(found, key=_IN_ORDER, reverse=is_falling)


def narrowed(wanted: str, operator: str, version: str) -> str:
    """Returns the range with a new lower or upper bound."""
    kept = []
    for part in map(str.strip, wanted.split("||")):
        floor = written_bound(part) or "0.0.0"
        if not _admits(part, version):
            kept += [part] if _admits(f"{operator}{version}", floor) else []
        elif operator == "<":
            kept += [f">={floor} <{version}"] if floor != version else []
        elif re.fullmatch(r"(?:[\^~]|>=)\s*\S+", part):
            kept.append(re.sub(r"\d.*", version, part))
        else:
            kept.append(f"{part} >={version}".removeprefix("* "))
    return " || ".join(kept) or f"{operator}{version}"


def locked(lock: Path | None) -> dict[str, str]:
    """Returns the lock's version of each production dependency that it has in one version, or directly."""
    try:
        every = production.of_lock(lock, lock.name).dependencies if lock else ()
    except Blocked:
        return {}
    times = collections.Counter(name for name, _ in {one.release for one in every})
    return {
        one.name: one.version for one in every if (one.direct or times[one.name] == 1) and not one.unauditable
    }


def installed(folder: Path, own_name: str) -> dict[str, str]:
    """Returns each package's version. Of several, it is the one nearest to the release."""
    found: dict[str, str] = {}
    waiting = [folder / "node_modules" / own_name, folder]
    for holder in waiting:
        manifests = [
            *holder.glob("node_modules/[!@.]*/package.json"),
            *holder.glob("node_modules/@*/*/package.json"),
        ]
        for path in sorted(manifests):
            name = path.parent.relative_to(holder / "node_modules").as_posix()
            if name != own_name and not path.parent.is_symlink():
                found.setdefault(name, Package.in_folder(path.parent).version)
                waiting.append(path.parent)
    return found


def _admits(wanted: str, version: str) -> bool:
    return bool(nodesemver.satisfies(version, wanted, True))
