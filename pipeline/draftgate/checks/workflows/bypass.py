"""The jobs of the project's own workflows that upload it to an index, whatever the gate says."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from draftgate.checks.workflows.reading import jobs, node_tools
from draftgate.checks.workflows.reading.deeds import Build, Gate, Upload
from draftgate.checks.workflows.reading.jobs import Act, Job
from draftgate.checks.workflows.reading.tree import Tree, joined
from draftgate.codes import finding
from draftgate.model import Finding
from draftgate.products.subject import Subject
from draftgate.programs import shell

INDEXES = {"pypi": "PyPI", "npm": "npm"}
BY_HAND = (
    "Start that job when a release is published, and let it upload only what `draftgate download` has "
    "fetched and `draftgate verify` has passed."
)


class Released(NamedTuple):
    folder: str
    registry: str
    is_source: bool = False


class Bypass(NamedTuple):
    job: Job
    acts: list[Act]
    """Its uploads of this project. There is one at least."""
    obstacle: str
    """Why our own upload job cannot take its place, or nothing."""

    @property
    def uploads(self) -> list[Upload]:
        return [act.deed for act in self.acts if isinstance(act.deed, Upload)]

    @property
    def message(self) -> str:
        upload, way = self.uploads[0], self.acts[0].way
        where = INDEXES[upload.registry] if upload.is_public else "an index"
        through = f" in {way[-1]}" if way else ""
        verb = "seems to upload" if upload.is_a_guess else "uploads"
        return (
            f"The job `{self.job.name}` {verb} to {where} with `{upload.tool}`{through}, so it can publish "
            "what the gate has not passed."
        )


def released(subject: Subject) -> list[Released]:
    ecosystems = ((member.repository.folder, member.ecosystem) for member in subject.members.values())
    return [
        Released(folder, "npm" if ecosystem.language == "npm" else "pypi", ecosystem.is_source)
        for folder, ecosystem in ecosystems
    ]


def find(tree: Tree, ours: list[Released]) -> list[Bypass]:
    found: dict[tuple[str, str], Bypass] = {}
    for job in jobs.of_repository(tree):
        acts, obstacles = [], []
        for act, upload, before in _uploads(job):
            packages = _packages(upload, before, tree)
            own = {one.folder for one in ours if one.registry == upload.registry}
            if not _is_gated(job, act, upload, before) and (not packages or packages & own):
                acts.append(act)
                obstacles.append(_obstacle(upload, packages - own, ours, tree))
        if acts:
            found.setdefault((job.path, job.name), Bypass(job, acts, next(filter(None, obstacles), "")))
    return list(found.values())


def findings(subject: Subject, tree: Tree) -> Iterator[Finding]:
    folder = subject.repository.folder
    command = shell.join(["draftgate", "init", *(["--project", folder] if folder != "." else [])])
    place = " in the repository's top folder" if folder != "." else ""
    for bypass in find(tree, released(subject)):
        remedy = (
            f"Run `{command} --take-over`{place}, which hands the upload over to the gate. With --dry-run"
        )
        remedy = f"{bypass.obstacle} {BY_HAND}" if bypass.obstacle else f"{remedy} it only shows the change."
        yield finding("workflows.bypass", bypass.job.path, bypass.message, remedy, line=bypass.acts[0].line)


def _uploads(job: Job) -> Iterator[tuple[Act, Upload, list[Act]]]:
    """Yields each real upload, with what has happened before it."""
    for at, act in enumerate(job.acts):
        if isinstance(act.deed, Upload) and not act.deed.is_a_trial:
            yield act, act.deed, [*job.earlier, *job.acts[:at]]


def _is_gated(job: Job, act: Act, upload: Upload, before: list[Act]) -> bool:
    """Returns whether a failure of the gate stops it, and it takes the archives that the gate has passed."""
    heeded = before[len(job.earlier) :] if job.despite_failure else before
    gates = [one.deed for one in heeded if isinstance(one.deed, Gate)]
    if not gates or act.despite_failure or upload.builds:
        return False
    passed = {posixpath.basename(gate.folder.rstrip("/")) for gate in gates} - {""}
    names_them = any(passed & set(file.split("/")) for file in upload.files or ["dist"])
    return names_them or not any(isinstance(one.deed, Build) for one in before)


def _packages(upload: Upload, before: list[Act], tree: Tree) -> set[str]:
    """Returns the folders of the packages that it uploads, or none if that cannot be told."""
    index = upload.registry
    builds = [one.deed for one in before if isinstance(one.deed, Build) and one.deed.registry == index]
    paths = [joined(upload.folder, file) for file in upload.files if "$" not in file] or [upload.folder]
    named = {tree.owner(path, index) for path in paths}
    # Archives in the top folder's `dist` may have been built anywhere.
    if not upload.members and (upload.builds or not builds or named - {".", None}):
        return {folder for folder in named if folder}
    packages: set[str] = set()
    sources: list[Upload | Build] = [upload] if upload.members else [*builds]
    for source in sources:
        if source.members:
            packages.update(node_tools.folders_of(source.members, source.folder, tree, index))
        elif owner := tree.owner(source.folder, index):
            packages.add(owner)
        else:
            return set()
    return packages


def _obstacle(upload: Upload, others: set[str], ours: list[Released], tree: Tree) -> str:
    if not upload.is_public:
        return "draftgate's own upload job cannot take its place, because it goes to another index."
    if not any(one.registry == upload.registry and not one.is_source for one in ours):
        return (
            f"The gate drafts no package for {INDEXES[upload.registry]} here, so name that package "
            "first, with the `packages` setting or with --project."
        )
    if any(upload.registry == "pypi" or tree.package(folder).publishes for folder in others):
        return "It uploads other packages too, so name them all in the `packages` setting first."
    return ""
