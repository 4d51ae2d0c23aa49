"""The wheel beside its dependencies: files that both install, and extras that it asks of them."""

import ast
import base64
import difflib
import json
import re
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.checks.install.python.packages import Fetcher, Packages, recorded
from draftgate.checks.install.python.witnesses import Witnesses
from draftgate.codes import finding
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.syntax import parse_python
from draftgate.layout import Role
from draftgate.model import Finding, Limitation

_DECLARES_A_NAMESPACE = re.compile(r"\b(?:extend_path|declare_namespace|pkgutil|pkg_resources)\b")


def overwritten(
    wheel: Archive, installed: Packages, fetcher: Fetcher, shown: Witnesses, plain: Packages
) -> Iterator[Finding]:
    """Yields a finding for each dependency that installs other bytes under one of the wheel's paths."""
    own = canonicalize_name(distribution.declared_by(wheel).name)
    members = {path: member for member in wheel.members if (path := distribution.installed_path(member.name))}
    for name, package in installed.items():
        shared = {
            path: members[path].name
            for path, digest in (recorded(package) if name != own else {}).items()
            if path in members and digest.rstrip("=") != _as_recorded(members[path].sha256)
        }
        paths = sorted(shared.keys() - _namespaces(wheel, shared, package, fetcher))
        if not paths:
            continue
        used = [path for path in paths if _is_used(path)]
        first, pinned = (used or paths)[0], f"{name}=={package.version}"
        code = (
            f'from importlib.metadata import files; both = files("{own}") + files("{name}"); '
            f"hashes = {{file.hash.value for file in both if file.as_posix() == {json.dumps(first)}}}; "
            'assert len(hashes) == 1, "one file has replaced the other"'
        )
        yield finding(
            "install.overwrite",
            wheel.where(shared[first]),
            f"The dependency {name} {package.version} installs {text.some(used or paths, 3)} too, with other "
            "content. Whichever is installed last replaces the other's.",
            "Leave that out of the wheel, or move it into your own package.",
            level=None if used else "warning",
            detail="\n".join(paths) if paths[1:] else "",
            witness=shown.running(code, beside=() if name in plain else [pinned]),
        )


def _as_recorded(sha256: str) -> str:
    return "sha256=" + base64.urlsafe_b64encode(bytes.fromhex(sha256)).decode().rstrip("=")


def _is_used(path: str) -> bool:
    """A README at the top of site-packages, or a stray folder of tests, is nothing that either runs."""
    top, slash, _ = path.partition("/")
    if slash:
        return not layout.is_named(top, Role.SUITE, Role.DOCS, Role.EXAMPLES, Role.BENCHMARKS)
    return bool(distribution.modules([path]))


def _namespaces(
    wheel: Archive, shared: dict[str, str], package: metadata.Distribution, fetcher: Fetcher
) -> set[str]:
    """Returns the `__init__.py` files that in both packages do no more than make a folder to share."""
    ours = wheel.read(
        {member for path, member in shared.items() if path.endswith("/__init__.py")}.__contains__
    )
    bare = {path for path, member in shared.items() if member in ours and _is_bare(ours[member])}
    # The environment has only one of the two files.
    fetched = fetcher.fetch(f"{package.name}=={package.version}") if bare else None
    theirs = next(iter((fetched or {}).values()), package)
    files = {path: Path(str(theirs.locate_file(path))) for path in bare}
    return {path for path, file in files.items() if not file.is_file() or _is_bare(file.read_bytes())}


def _is_bare(source: bytes) -> bool:
    tree = parse_python(source)
    return tree is not None and all(
        isinstance(statement, ast.Pass)
        or (isinstance(getattr(statement, "value", None), ast.Constant) and isinstance(statement, ast.Expr))
        or _DECLARES_A_NAMESPACE.search(ast.unparse(statement))
        for statement in tree.body
    )


def unknown_extras(
    wheel: Archive,
    installed: Packages,
    fetcher: Fetcher,
    shown: Witnesses,
    previous: Callable[[], Archive | None],
) -> Iterator[Finding | Limitation]:
    project = distribution.declared_by(wheel)
    for needed in {str(needed): needed for needed in _requirements(project) if needed.extras}.values():
        name = canonicalize_name(needed.name)
        is_at_hand = project.is_self(needed) or (needed in project.dependencies and not needed.marker)
        found = installed if is_at_hand else fetcher.fetch(str(needed))
        if found is None:
            yield Limitation(f"No wheel could be had for {needed}, so its extras were not looked up.")
        if not found or name not in found:
            continue
        offered = _extras_of(found[name])
        for extra in sorted(set(map(canonicalize_name, needed.extras)) - offered):
            # An extra that the dependency has given up, as its packages became obligatory, harms nobody.
            is_dropped = not project.is_self(needed) and _was_offered(needed, extra, fetcher, previous)
            alike = difflib.get_close_matches(extra, offered, 1)
            code = (
                f'from importlib.metadata import metadata; fields = metadata("{name}"); '
                f'extras = fields.get_all("Provides-Extra", []); assert "{extra}" in extras, extras'
            )
            pinned = () if is_at_hand else [f"{name}=={found[name].version}"]
            yield finding(
                "install.unknown-extra",
                wheel.where(f"{distribution.dist_info(wheel)}/METADATA"),
                f"The wheel requires {needed}, but {name} {found[name].version} has no extra `{extra}`. "
                "Installers go on without it.",
                f"Write `{alike[0]}`."
                if alike
                else "Remove the extra, and declare the packages that you need.",
                level="warning" if is_dropped else None,
                detail=f"Its extras: {', '.join(sorted(offered)) or 'none'}",
                witness=shown.running(code, beside=pinned),
            )


def _requirements(project: Declared) -> list[Requirement]:
    extras = (needed for extra in project.feature_extras() for needed in project.extras[extra])
    return [*project.dependencies, *extras]


def _extras_of(package: metadata.Distribution) -> set[str]:
    named = package.metadata.get_all("Provides-Extra", [])
    return set(Declared.from_metadata("", "", package.requires or (), named).extras)


def _was_offered(
    needed: Requirement, extra: str, fetcher: Fetcher, previous: Callable[[], Archive | None]
) -> bool:
    """Returns whether the oldest admitted version has the extra, or the previous release asked for it too."""
    oldest = fetcher.fetch(str(needed), "--resolution", "lowest-direct") or {}
    if any(extra in _extras_of(package) for package in oldest.values()):
        return True
    before = previous()
    return before is not None and any(
        canonicalize_name(earlier.name) == canonicalize_name(needed.name)
        and extra in set(map(canonicalize_name, earlier.extras))
        for earlier in _requirements(distribution.declared_by(before))
    )
