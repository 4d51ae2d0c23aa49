"""The policy of each package of a release: the root's, with the package's own files laid over it."""

import hashlib
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from draftgate import places, text
from draftgate.errors import UsageError
from draftgate.policy import exceptions, file_list, folder_patterns
from draftgate.policy.exceptions import Exceptions
from draftgate.policy.file_list import ListedFile
from draftgate.policy.loading import Policy, Reader, load_policy
from draftgate.policy.settings import RESOLVE, Settings

# These describe the folder whose settings have them. All others say how a package is checked.
_NOT_INHERITED = (
    *("packages", "kind", "ecosystem", "snapshot"),
    *("prepare", "commands", "assets", "checks", "docs", "fixtures", "ledger"),
)
# One folder may hold a package of each ecosystem.
_OF_THE_OTHER = {"python": ("tarball!",), "npm": ("wheel!", "sdist!")}


def inherited_by(root: Policy, read: Reader, folder: str) -> Policy:
    """Returns what a package's own files say, over the root's settings. `folder` is from the root."""
    if folder == places.ROOT:
        return root._replace(settings=replace(root.settings, packages=[]))
    table: dict[str, Any] = {key: value for key, value in root.table.items() if key not in _NOT_INHERITED}
    table["audit"] = {key: value for key, value in table.get("audit", {}).items() if key != "source"}
    try:
        own = load_policy(read, table)
    except UsageError as error:
        raise UsageError(f"In {folder}: {error.message}", error.remedy) from None
    if own.settings.packages:
        raise UsageError(
            f"{folder} is one of the `packages`, and names `packages` of its own.",
            "Name them all in the settings of the root.",
        )
    return own._replace(settings=_with_the_roots_files(own.settings, root.settings, folder))


def _with_the_roots_files(own: Settings, root: Settings, folder: str) -> Settings:
    """Returns the settings with the root's own checks and dependency lists, as the package finds them."""
    names = {reference.rpartition(":")[2] for reference in own.checks}
    checks = (reference for reference in root.checks if reference.rpartition(":")[2] not in names)
    sources = [
        source if source == RESOLVE else posixpath.relpath(source, folder)
        for source in root.audit.sources
        if source == RESOLVE or posixpath.normpath(source).startswith(f"{folder}/")
    ]
    return replace(
        own,
        checks=[*(posixpath.relpath(reference, folder) for reference in checks), *own.checks],
        audit=replace(own.audit, source=own.audit.source or sources or None),
    )


def assets_by_folder(root: Settings, folders: Sequence[str]) -> dict[str, list[str]]:
    """Returns the root's patterns as each package's build finds them, since they may name what that makes.

    One that leads into no package's folder goes to the root's own package, or else to the first.
    """
    found: dict[str, list[str]] = {}
    for pattern in root.assets:
        parts = pattern.split("/")
        inside = {
            folder: "/".join(parts[depth:])
            for folder in folders
            if parts[(depth := folder.count("/") + 1) :]
            and "**" not in parts[:depth]
            and folder_patterns.matches("/".join(parts[:depth]), folder)
        }
        carrier = places.ROOT if places.ROOT in folders else folders[0]
        for folder, rest in (inside or {carrier: posixpath.relpath(pattern, carrier)}).items():
            found.setdefault(folder, []).append(rest)
    return found


def of_member(root: Policy, own: Policy, unit: str, language: str, *, is_root: bool) -> Policy:
    """Returns the policy as the package's checks read it, with no package named in any place."""
    entries = [*root.exceptions.entries, *([] if is_root else own.exceptions.entries)]
    has_its_own_list = own.file_list is not None and not is_root
    listed = own.file_list if has_its_own_list else root.file_list
    return own._replace(
        exceptions=Exceptions.of(filter(None, (entry.within(unit) for entry in entries))),
        file_list=listed and lines_for(listed, unit, language, is_its_folder=has_its_own_list or is_root),
        has_its_own_list=has_its_own_list,
    )


def lines_for(
    listed: Sequence[ListedFile], unit: str, language: str, *, is_its_folder: bool
) -> list[ListedFile]:
    """Returns a package's lines of a list. One that names no package is for that in the list's own folder."""
    return [
        line._replace(pattern=places.unqualified(line.pattern))
        for line in listed
        if places.unit_in(line.pattern) == unit
        or (
            is_its_folder
            and not places.unit_in(line.pattern)
            and not line.pattern.startswith(_OF_THE_OTHER[language])
        )
    ]


def of_the_whole(root: Policy, own: Mapping[str, Policy]) -> Policy:
    """Returns the policy by which the run is judged. `own` has the files of each folder below the root."""
    files = {
        replace(entry, unit=entry.unit or folder): f"{folder}/{exceptions.FILE}"
        for folder, policy in own.items()
        for entry in policy.exceptions.entries
    }
    every = [root.settings, *(policy.settings for policy in own.values())]
    digests = "\n".join([root.digest, *(f"{folder} {policy.digest}" for folder, policy in own.items())])
    return root._replace(
        settings=replace(
            root.settings,
            platforms=list(dict.fromkeys(name for settings in every for name in settings.platforms)),
            require_approval=any(settings.require_approval for settings in every),
        ),
        exceptions=Exceptions.of([*root.exceptions.entries, *files]),
        exception_files=files,
        digest=f"sha256:{hashlib.sha256(digests.encode('utf-8', 'replace')).hexdigest()}",
    )


def stray_lines(root: Policy, each: Iterable[Policy]) -> list[str]:
    """Returns a notice if the root's list has lines that none of the packages reads."""
    read = {line.line for own in each if not own.has_its_own_list for line in own.file_list or ()}
    stray = [str(line.line) for line in root.file_list or () if line.line not in read]
    notice = (
        f"{file_list.FILE} has lines for no package of this release ({text.some(stray)}). "
        "`draftgate files --write` removes them."
    )
    return [notice] if stray else []
