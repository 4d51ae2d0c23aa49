"""`version_from = "tag"`: writes the release's version into a copy of the clone."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from draftgate.archives.archive import Unreadable
from draftgate.ecosystems.version_marks import MARK
from draftgate.products.subject import Subject
from draftgate.programs.job import Job
from draftgate.source import tags
from draftgate.source.checkout import Checkout, Stamp
from draftgate.source.clone import LINK_MODE

_UNTAGGED = "0.0.0"


def stamped(job: Job, subject: Subject, source: Checkout, given: Sequence[Path]) -> Checkout:
    """Returns a copy that has the version, or `source` itself if there is nothing to write."""
    ecosystem = subject.ecosystem
    name = ecosystem.project.declared_name(source) or subject.repository.label
    tag = tags.parse(subject.request.tag or tags.of_release(source, name, None) or "")
    # Given archives are held against our own build, and `version` holds them against the tag.
    wanted = _version_of(subject, given) or (tag and tag.written)
    if not wanted and ecosystem.versioning.spelt(ecosystem.versioning.stated(source.project) or ""):
        return source
    if (version := ecosystem.versioning.spelt(wanted or _UNTAGGED)) is None:
        return source
    is_shared = not (tag and tags.is_named_after(tag, name, source.prefix))
    marked = ecosystem.versioning.marked(source, with_siblings=is_shared)
    root, tracked = source.root.resolve(), {each.path for each in source.files if each.mode != LINK_MODE}
    # A path in the settings, or a link, may lead anywhere.
    inside = {path.resolve(): content for path, content in marked.items() if MARK in content}
    stamp = Stamp(
        version, {path: tuple(inside[root / path].split(MARK)) for path in tracked if root / path in inside}
    )
    if not stamp.around:
        return source
    copy = source.copy(job.folder("versioned"))._replace(stamp=stamp)
    for path in stamp.around:
        (copy.root / path).write_bytes(stamp.content(path))
    # A command that asks git for changes means those that it made itself.
    copy.git("update-index", "--assume-unchanged", "--", *stamp.around, ok=(0, 128))
    job.note(f"Wrote the version {version} into {', '.join(sorted(stamp.around))}.")
    return copy


def _version_of(subject: Subject, given: Sequence[Path]) -> str | None:
    for path in given:
        with contextlib.suppress(Unreadable):
            return subject.ecosystem.archives.open_archive(path).version
    return None
