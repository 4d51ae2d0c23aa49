"""The other assets: where their files came from, and what must not be among them."""

import posixpath

from msgspec.structs import replace

from draftgate.archives import assets
from draftgate.archives.archive import Archive, Member
from draftgate.archives.differences import MAX_COMPARED_BYTES
from draftgate.checks.files import denied, structure
from draftgate.checks.files.given_assets import OwnAssets, Rebuilt
from draftgate.checks.files.origins import Tracer, unexplained
from draftgate.engine import Step
from draftgate.model import Limitation, Outcome, PublishedFile
from draftgate.products import BUILD
from draftgate.products.subject import Subject

_MADE_HERE = "`prepare` or the build, for the `assets` setting"
_MADE_ELSEWHERE = "the build elsewhere, which cannot be repeated here"
# These start a 7z archive, a Debian package and an RPM.
_UNLISTED_FORMATS = (b"7z\xbc\xaf\x27\x1c", b"!<arch>\ndebian-binary", b"\xed\xab\xee\xdb")


def examine(step: Step[Subject], tracer: Tracer) -> Outcome[list[PublishedFile]]:
    built, files, limitations, notices = step[BUILD], [], [], []
    own = OwnAssets(step) if built.elsewhere and built.assets else None
    findings = list(own.missing() if own else ())
    for asset in built.assets:
        name = asset.path.name
        findings += denied.faults(assets.whole(asset))
        if asset.form != "plain":
            findings += [*denied.faults(asset), *structure.faults(asset)]
        elif asset.read(bool)[name].startswith(_UNLISTED_FORMATS):
            notices.append(f"The files inside {name} are not listed, since it is neither a zip nor a tar.")
        traced = _trace(asset, tracer, own.rebuilt(asset) if own else None)
        files += traced.product or []
        findings += traced.findings
        if any(file.made_by == _MADE_ELSEWHERE for file in traced.product or ()):
            # `merge` lifts it only if every run that could not confirm the asset says so in the same words.
            message = f"{name} was built elsewhere, and a build here could not confirm it."
            limitations.append(Limitation(message, "archive", name))
    return Outcome(findings, limitations=limitations, notices=notices, product=files)


def _trace(asset: Archive, tracer: Tracer, rebuilt: Rebuilt | None) -> Outcome[list[PublishedFile]]:
    """Returns the origin of each file. What this run made itself needs no more of an explanation."""
    files, findings = [], list(rebuilt.faults() if rebuilt else ())
    tracked = tracer.tracked_copy(assets.whole(asset).members[0])
    for member, stream in asset.streams():
        file = PublishedFile(asset.where(member.name), member.sha256, member.size, asset.path.name)
        is_ours = rebuilt is None or rebuilt.has(member)
        if is_ours and (source := tracked or _source(tracer, member)):
            files.append(replace(file, origin="commit", source=source))
            continue
        content, original = stream.read(MAX_COMPARED_BYTES), None
        if rebuilt is None or is_ours:
            file = replace(file, origin="generated", made_by=_MADE_HERE)
        elif declared := tracer.declaration(asset, member):
            file = replace(file, origin="generated", made_by=declared.made_by)
        elif rebuilt.excuses(member, content):
            file = replace(file, origin="generated", made_by=_MADE_ELSEWHERE)
        else:
            original = rebuilt.contents.get(member.name)
            file = replace(file, origin="unexplained", made_by="It is not what the commit builds here.")
        files.append(file := replace(file, diff=tracer.diff(file, original, content)))
        if file.origin == "unexplained":
            findings.append(unexplained(file))
        else:
            findings += tracer.builder_paths(file, content, stream, own_only=asset.form != "plain")
    return Outcome(findings, product=files)


def _source(tracer: Tracer, member: Member) -> str | None:
    """Returns the tracked file that the member is a copy of. An empty one must have its name."""
    source = tracer.tracked_copy(member)
    return (
        source if member.size or posixpath.basename(source or "") == posixpath.basename(member.name) else None
    )
