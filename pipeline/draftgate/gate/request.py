"""What the user asked for, checked before any work."""

import functools
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from msgspec.structs import replace

from draftgate import places
from draftgate.errors import UsageError
from draftgate.gate import follow_ups
from draftgate.model import Limitation
from draftgate.policy import unread
from draftgate.policy.exceptions import Waiver, check_waivable
from draftgate.policy.loading import Policy, folder_reader, load_policy, most_bytes
from draftgate.products.subject import Request
from draftgate.source.repository import Repository


class Settled(NamedTuple):
    repository: Repository
    commit: str
    policy: Policy
    limitations: list[Limitation]


def settle(request: Request) -> Settled:
    waivers = [_waiver(argument) for argument in request.waive]
    repository = Repository.open(request.project)
    # Once, so that a branch that moves during the run changes nothing.
    commit = repository.resolve(request.ref)
    if request.tag is not None:
        repository.check_tag(request.tag, commit)
    if not repository.names(commit):
        raise UsageError(
            f"Commit {commit:.12} has nothing in {repository.prefix or 'it'}.",
            "Commit the project: only committed files are checked.",
        )

    if request.policy:
        coming = {
            name.removeprefix(repository.prefix): data for name, data in (request.additions or {}).items()
        }
        policy, limitations = folder_policy(request, coming)
        notices = policy.notices
    else:
        committed = _committed(repository, commit)
        policy, limitations = load_policy(committed.read), []
        notices = _unread(repository, committed, policy)
    repository = repository._replace(unread=notices)
    exceptions = replace(policy.exceptions, waiver=[*waivers, *policy.exceptions.waiver])
    policy = policy._replace(exceptions=exceptions, follow_ups=follow_ups.FollowUps(repository).of)
    return Settled(repository, commit, policy, limitations)


def folder_policy(
    request: Request, coming: Mapping[str, bytes] = MappingProxyType({})
) -> tuple[Policy, list[Limitation]]:
    """Returns the policy as it is on disk, with a limitation if it is not the project's own.

    `coming` has files that are about to be written there.
    """
    files = _on_disk(request.policy or request.project)
    policy = load_policy(lambda name: coming.get(name) or files.read(name))._replace(
        notices=tuple(unread.misplaced(files))
    )
    limitation = f"Settings and exceptions came from outside the commit ({policy.digest})."
    return policy, [Limitation(limitation, "policy")] if request.policy else []


def _unread(repository: Repository, committed: unread.Files, policy: Policy) -> tuple[str, ...]:
    disk = _on_disk(repository.git.folder / repository.prefix)
    notices = [*unread.uncommitted(disk, committed, policy.settings), *unread.misplaced(disk)]
    notices += unread.misplaced(committed)
    if repository.prefix:
        notices += unread.above(_on_disk(repository.git.folder), committed)
    return tuple(dict.fromkeys(notices))


def _committed(repository: Repository, commit: str) -> unread.Files:
    return unread.Files(
        lambda folder: repository._replace(prefix=repository.prefix + folder).names(commit),
        functools.cache(lambda name: repository.read(commit, name, most_bytes(name))),
    )


def _on_disk(project: Path) -> unread.Files:
    def names(folder: str) -> list[str]:
        try:
            return sorted(path.name for path in (project / folder).iterdir())
        except OSError:
            return []

    return unread.Files(names, folder_reader(project))


def _waiver(argument: str) -> Waiver:
    check, _, reason = argument.partition("=")
    check_waivable(places.kind_of(check), "--waive")
    if not reason.strip():
        raise UsageError(
            f"--waive {check} has no reason.", f"Write it as --waive '{check}=why this is safe'."
        )
    return Waiver(check=places.kind_of(check), unit=places.unit_of(check) or None, reason=reason.strip())
