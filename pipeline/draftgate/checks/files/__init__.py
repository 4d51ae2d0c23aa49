"""files: every published byte is explained, nothing is there that should not be, and nothing is missing."""

import collections
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import get_args

from msgspec.structs import replace

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.checks.files import approved, assets, denied, hidden, npm, origins, python, structure
from draftgate.checks.files.provenance import Copies, Provenance
from draftgate.checks.files.python import given_sdist
from draftgate.checks.files.python.origins import PythonProvenance
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import Finding, Origin, Outcome, PublishedFile
from draftgate.policy import file_list
from draftgate.policy.settings import FileSettings
from draftgate.products import BUILD, CHECKOUT, PUBLISHED_FILES, SECOND_BUILD
from draftgate.products.subject import Subject
from draftgate.source.copying import in_turn

_WORDS = {origin: origin for origin in get_args(Origin)} | {"commit": "from the commit"}
_FAULTS: dict[str, Callable[[Built, list[str] | None], Iterable[Finding]]] = {
    "python": python.faults,
    "npm": npm.faults,
    "source": lambda *_: (),
}
_PROVENANCES: dict[str, Callable[[Built, Archive, Archive | None], Provenance]] = {
    "python": PythonProvenance,
    "npm": npm.NpmProvenance,
    "source": lambda *_: Copies(),
}


def declare(subject: Subject) -> Iterator[Node]:
    yield Check(PUBLISHED_FILES.id, Scope.PACKAGE, run, needs=[BUILD, CHECKOUT], uses=[SECOND_BUILD])


def run(step: Step[Subject]) -> Outcome[list[PublishedFile]]:
    built, ecosystem, policy = step[BUILD], step.subject.ecosystem, step.subject.policy
    settings = policy.settings.files
    tracer, files = origins.Tracer(step), []
    own, findings = _own_archives(step) if built.elsewhere else ((), [])
    if built.elsewhere and ecosystem.name == "python":
        findings += given_sdist.faults(step, built, own)
    for archive in built.archives:
        reference = ecosystem.archives.counterpart(archive, own) if built.elsewhere else archive
        provenance = _PROVENANCES[ecosystem.name](built, archive, reference)
        with in_turn(archive.asset.size):
            traced, faults = tracer.trace(archive, reference, provenance)
        files += traced
        findings += [*faults, *denied.faults(archive), *structure.faults(archive), *hidden.faults(archive)]
        findings += _too_large(archive, settings)
    others = assets.examine(step, tracer)
    files += others.product or []
    findings += others.findings
    findings += _FAULTS[ecosystem.name](built, settings.allowed_dependencies)
    if policy.file_list is not None:
        findings = [*map(approved.with_reminder, findings), *approved.faults(built, policy.file_list)]

    by_origin = collections.Counter(str(file.origin) for file in files)
    parts = (f"{by_origin[origin]:,} {words}" for origin, words in _WORDS.items() if by_origin[origin])
    summary = f"{text.count(len(files), 'published file')}: {', '.join(parts)}"
    summary += "" if policy.file_list is None else f", as in {file_list.FILE}"
    by_role = collections.Counter(file.where.partition("!")[0] for file in files)
    examined = {"files": len(files), **by_role, **by_origin}
    return Outcome(_told_once(findings), examined, summary, others.limitations, others.notices, product=files)


def _told_once(findings: list[Finding]) -> list[Finding]:
    """Several wheels of one release share most of their faults, and two rules may find the same one."""
    errors = {(found.code, found.where) for found in findings if found.level == "error"}
    unique: dict[Finding, Finding] = {}
    witnesses: set[str] = set()
    for found in findings:
        if found.witness not in witnesses and (
            found.level == "error" or (found.code, found.where) not in errors
        ):
            unique.setdefault(replace(found, witness=""), found)
        witnesses |= {found.witness} - {""}
    return list(unique.values())


def _own_archives(step: Step[Subject]) -> tuple[Sequence[Archive], list[Finding]]:
    """Returns our own build's archives, which alone show what the backend writes, or else a gap."""
    outcome = step.observed(SECOND_BUILD)[0].outcome
    if outcome.product:
        return outcome.product.archives, []
    why = "\n".join(f"{found.message}\n{found.detail}".strip() for found in outcome.findings)
    message = "The commit cannot be built here, so the given archives' metadata was compared with nothing."
    remedy = "Install what the build needs."
    return (), [finding("files.unverified", "artifacts/", message, remedy, detail=why)]


def _too_large(archive: Archive, settings: FileSettings) -> Iterator[Finding]:
    if archive.asset.size > settings.max_mb * 2**20:
        largest = sorted(archive.members, key=lambda member: -member.size)[:5]
        yield finding(
            "files.too-large",
            archive.role,
            f"{archive.path.name} has {text.size(archive.asset.size)}, past the limit of "
            f"{settings.max_mb:g} MiB.",
            "Leave large files out. If the index has granted a higher limit, set `files.max_mb` to it.",
            detail="\n".join(f"{member.name}: {text.size(member.size)}" for member in largest),
        )
