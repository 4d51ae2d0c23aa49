"""From a repository, its packages and their settings to what its workflows must do."""

import re
from collections.abc import Iterator

from draftgate.adoption import fit, workflows, workspace
from draftgate.adoption.pin import GatePin
from draftgate.ecosystems import detection
from draftgate.ecosystems.protocol import Automation
from draftgate.forges import DEFAULT, FORGES
from draftgate.forges.protocol import Forge
from draftgate.policy.loading import folder_reader
from draftgate.products.subject import Subject
from draftgate.source import tags
from draftgate.source.repository import Repository


def automations(subject: Subject) -> list[Automation]:
    root, members = subject.repository.git.folder, subject.members.values()
    return [member.ecosystem.project.automation(root / member.repository.prefix) for member in members]


def setup(subject: Subject, pinned: GatePin, to: str | None, *, publish: bool) -> workflows.Setup:
    repository, root = subject.repository, subject.repository.git.folder
    members, each = list(subject.members.values()), automations(subject)
    settings = (subject.family.policy if subject.family else subject.policy).settings
    forge, fitted = FORGES[to] if to else _forge_of(repository), fit.of(members, each, settings)
    wheels = tuple(
        build._replace(folder=member.repository.folder)
        for member, own in zip(members, each, strict=True)
        for build in own.wheels
    )
    usual = ["linux"] if fitted.demands_namespace else workflows.usual_platforms(forge, wheels, root)
    attributes = root / ".gitattributes"
    return workflows.Setup(
        forge.name,
        str(pinned),
        list(dict.fromkeys(settings.platforms or usual)),
        fitted.pythons_with_the_gate,
        repository.folder,
        workspace.tag_prefixes(subject) if subject.family else _tag_prefixes(repository),
        submodules=(root / ".gitmodules").is_file(),
        lfs=attributes.is_file() and b"filter=lfs" in attributes.read_bytes(),
        publish=publish and each[0].upload_to is not None,
        require_approval=settings.require_approval,
        node=fitted.nodes[-1] if fitted.nodes else None,
        has_siblings=each[0].has_siblings and not subject.family,
        wheels=wheels,
        indexes=tuple(dict.fromkeys(str(one.upload_to) for one in each)) if subject.family else (),
        fit=fitted,
    )


def notes(written: workflows.Setup) -> Iterator[str]:
    """Yields what the maintainer must know of new workflows, or set on the forge."""
    forge = FORGES[written.forge]
    yield from written.fit.notes
    if "attest" in forge.actions:
        yield "For a build provenance attestation, set the repository's variable DRAFTGATE_ATTEST to true."
    if not forge.heeds_permissions:
        yield "This forge may ignore `permissions`, so that every job's token can write and publish releases."
    if written.fit.demands_namespace and not forge.has_machines:
        yield '`isolation = "namespace"` needs a runner whose jobs may make user namespaces.'


def own_tags(repository: Repository) -> list[tags.VersionTag]:
    return tags.of_project(repository.git.lines("tag"), _name(repository), repository.prefix)


def _forge_of(repository: Repository) -> Forge:
    """Returns the forge whose folder the repository has, or that its remote suggests, or else the default."""
    remote = repository.git.config("remote.origin.url")
    for forge in (forge for forge in FORGES.values() if forge is not DEFAULT):
        has_folder = (repository.git.folder / forge.workflow_folder).parent.is_dir()
        if has_folder or any(word in remote for word in forge.remote_words):
            return forge
    return DEFAULT


def _name(repository: Repository) -> str:
    return (
        detection.declared_name(folder_reader(repository.git.folder / repository.prefix)) or repository.label
    )


def _tag_prefixes(repository: Repository) -> tuple[str, ...]:
    """Returns what stands before the version in this project's tags."""
    newest = max(own_tags(repository), key=lambda tag: tag.version, default=None)
    # Until it has tags, a subfolder's are taken to carry its name. Plain ones may be another project's.
    if newest is None and repository.prefix:
        # git refuses a name that starts with a dash or a dot, or has two dots in a row.
        name = re.sub(r"[^\w.-]+|\.{2,}", "-", _name(repository), flags=re.ASCII).strip("-.")
        return (f"{name}-v".lstrip("-"),)
    return (named,) if (named := newest and tags.prefix_of(newest)) else ("v", "")
