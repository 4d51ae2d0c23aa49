"""What a run's next steps need to know of the repository, which the reader of its report may not have."""

from msgspec.structs import replace
from packaging.version import Version

from draftgate.forges.remote import forge_of
from draftgate.model import Invocation, ProjectRecord, SourceRecord
from draftgate.products.subject import Request
from draftgate.source import tags
from draftgate.source.repository import Repository


def completed(
    request: Request, repository: Repository, project: ProjectRecord, source: SourceRecord
) -> Invocation:
    git, invocation = repository.git, request.invocation
    portable = {"--project": [repository.folder]}
    if request.policy and request.policy.resolve().is_relative_to(git.folder):
        portable["--policy"] = [request.policy.resolve().relative_to(git.folder).as_posix()]
    every_tag = git.lines("tag")
    follows = "--ref" not in invocation.options or request.ref.startswith(("HEAD", "@"))
    return replace(
        invocation,
        options=invocation.options | portable,
        withheld=[name for name in invocation.withheld if name not in portable],
        ref_is_fixed=not follows and not _is_branch(repository, request.ref),
        tag_is_new=source.tag is not None and source.tag not in every_tag,
        proposed_tag="" if source.tag else _free_tag(every_tag, project, repository.prefix),
        forge=forge_of(repository),
    )


def _is_branch(repository: Repository, ref: str) -> bool:
    names = (ref, f"refs/heads/{ref}", f"refs/remotes/{ref}")
    branches = repository.git.lines("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    return any(name in branches for name in names)


def _free_tag(every_tag: list[str], project: ProjectRecord, folder: str) -> str:
    """Returns a tag in the project's own style for its version, or for the next if that one is tagged."""
    version = tags.version_of(project.version or "")
    if version is None:
        return ""
    own = tags.of_project(every_tag, project.name, folder)
    latest = max(own, key=lambda tag: tag.version, default=None)
    written = str(project.version)
    if project.ecosystem != "npm" and (version.is_devrelease or version.local):
        written = version.base_version
    if latest and not any(version.release):
        written = latest.written
    while taken := next((tag.version for tag in own if tag.version == tags.version_of(written)), None):
        written = _after(taken)
    return (latest.name.removesuffix(latest.written) if latest else "v") + written


def _after(version: Version) -> str:
    if version.is_prerelease:
        return version.base_version
    return f"{version.major}.{version.minor}.{version.micro + 1}"
