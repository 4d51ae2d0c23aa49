"""Exports the commit's chosen files as a snapshot."""

from collections.abc import Sequence
from pathlib import Path

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built, Labelled
from draftgate.ecosystems.source_release import export
from draftgate.model import Outcome
from draftgate.products.subject import Subject
from draftgate.programs.job import Job
from draftgate.source import snapshot, tags
from draftgate.source.checkout import Checkout


def build(
    job: Job, subject: Subject, source: Checkout, into: Path, *, to_compare: bool = False
) -> Outcome[Built]:
    project, chosen = subject.ecosystem.project, subject.settings.snapshot
    name = str(project.declared_name(source))
    tagged = tags.parse(subject.request.tag or tags.of_release(source, name, None) or "")
    fallback = str(tagged.version) if tagged else f"0+g{source.commit:.12}"
    is_from_the_tag = tagged and subject.settings.version_from == "tag"
    version = fallback if is_from_the_tag else project.declared_version(source) or fallback
    findings, exportable = [], snapshot.select(source, ["*"], [])
    selections = {"include": (chosen.include, exportable), "exclude": (chosen.exclude, source.files)}
    for key, (patterns, entries) in selections.items():
        paths = [entry.path.removeprefix(source.prefix) for entry in entries]
        for pattern in patterns:
            if not any(text.matches_path(pattern, path) for path in paths):
                message = f"`{pattern}` matches no file that could be exported."
                remedy = "Mend the pattern, or remove it."
                findings.append(finding("build.unmatched", f"snapshot.{key}", message, remedy))
    archive = export(source, chosen, name, version, into)
    if not (exported := len(archive.members)):
        remedy = "Mend `snapshot.include` and `snapshot.exclude`."
        return Outcome([finding("build.failed", "snapshot", "The snapshot would be empty.", remedy)])
    unpacked = snapshot.unpack(archive.path, job.folder("snapshot", "project"), source.commit_time)
    return Outcome(
        findings,
        {"archives": 1, "files": exported, "left_out": len(source.files) - exported},
        f"{archive.path.name}, with {exported:,} of {text.count(len(source.files), 'file')}",
        product=Built(name, version, (archive,), unpacked, workplaces=(unpacked.project,)),
    )


def adopt(job: Job, subject: Subject, source: Checkout, given: Sequence[Labelled]) -> Outcome[Built]:
    """Takes the given archive only if it is ours, since a snapshot has only one right content."""
    own = build(job, subject, source, job.folder("own"))
    if own.product is None:
        return own
    archives = tuple(labelled.archive for labelled in given)
    if [sorted(archive.members) for archive in archives] != [sorted(own.product.archives[0].members)]:
        name, message = archives[0].path.name, "The given archives are not this commit's snapshot."
        return Outcome([finding("build.other-project", name, message, "Make it with `draftgate build`.")])
    return Outcome(own.findings, product=own.product._replace(archives=archives, elsewhere=True))
