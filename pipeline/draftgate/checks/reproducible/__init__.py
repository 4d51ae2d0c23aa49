"""reproducible: a second build, in another folder, gives the same bytes."""

import os
from collections.abc import Iterator

from draftgate import text
from draftgate.archives import causes, differences
from draftgate.archives.archive import Archive
from draftgate.archives.differences import MAX_COMPARED_BYTES
from draftgate.codes import finding
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import Finding, Limitation, Outcome
from draftgate.products import BUILD, SECOND_BUILD
from draftgate.products.subject import Subject

MOST_MEMBERS = 20
_REPACK = "Sort the members, and give them and any gzip header the time in SOURCE_DATE_EPOCH."
_UNDETERMINED = "it holds something that the commit does not determine, such as a random value"
_NOT_OURS = (
    "it is not what the commit builds here",
    "Read the difference. Unless another version of a build tool explains it, do not release.",
)


def declare(subject: Subject) -> Iterator[Node]:
    yield Check("reproducible", Scope.PACKAGE, run, needs=[BUILD, SECOND_BUILD], required=False)


def run(step: Step[Subject]) -> Outcome[None]:
    built, again = step[BUILD], step[SECOND_BUILD]
    findings, same, repacked, limitations = [], 0, 0, []
    for first in built.artifacts:
        second = next((other for other in again.artifacts if other.place == first.place), None)
        if second is None and first.is_other_asset and not built.elsewhere:
            message = "The second build made no such asset."
            findings.append(_differs(first.place, message, "Give what the build writes fixed names."))
        elif second is None or _tag(second) != _tag(first):
            message = f"{first.path.name} was not built again, so it is not known to repeat."
            limitations.append(Limitation(message, "archive", first.path.name))
        elif first.asset.sha256 == second.asset.sha256:
            same += 1
        elif faults := list(_differences(step, first, second)):
            findings += faults
        elif built.elsewhere:
            repacked += 1
        elif first.is_other_asset:
            message = "Every member is the same in the second build, but their times, order or modes are not."
            findings.append(_differs(first.place, message, _REPACK))
        else:
            message = (
                "Every member is the same in the second build, but the lists of them, or their modes, are "
                "not."
            )
            findings.append(_differs(first.role, message, "Read logs/second-build.log."))
    counted = text.count(len(built.artifacts), "archive") + (" and assets" if built.assets else "")
    summary = f"{same} of {counted} came out the same again"
    if repacked:
        summary += f", and {repacked} the same but for times, order or compression"
    examined = {"archives": len(built.artifacts) - len(limitations), "identical": same}
    return Outcome(findings, examined, summary, limitations)


def _tag(archive: Archive) -> list[str]:
    """Returns the ABI and platform that a wheel is for. Other archives have none."""
    return archive.path.stem.split("-")[-2:] if archive.role == "wheel" else []


def _differs(where: str, message: str, remedy: str, detail: str = "") -> Finding:
    return finding("reproducible.differs", where, message, remedy, detail=detail)


def _differences(step: Step[Subject], first: Archive, second: Archive) -> Iterator[Finding]:

    def comparable(name: str) -> str:
        return name if first.is_other_asset else step.subject.ecosystem.archives.comparable_name(name)

    scratch = step.job.workspace.root
    old = {comparable(member.name): member for member in first.members}
    new = {comparable(member.name): member for member in second.members}
    same = {name for name in old.keys() & new.keys() if old[name].sha256 == new[name].sha256}
    # These only list the others.
    names = [
        name for name in old | new if name not in same and not name.endswith(("/RECORD", "/SOURCES.txt"))
    ]
    shown = names[:MOST_MEMBERS]
    before = first.read({old[name].name for name in shown if name in old}.__contains__, MAX_COMPARED_BYTES)
    after = second.read({new[name].name for name in shown if name in new}.__contains__, MAX_COMPARED_BYTES)
    for name in shown:
        where = first.where((old.get(name) or new[name]).name)
        if name in old and name in new:
            one, other = before[old[name].name], after[new[name].name]
            unknown = _NOT_OURS if step[BUILD].elsewhere else (_UNDETERMINED, causes.FROM_THE_COMMIT)
            cause, remedy = causes.of(one, other, os.fsencode(scratch)) or unknown
            detail = differences.show(one, other, ("this release", "the second build"), [old[name].name])
            yield _differs(where, f"It differs in a second build: {cause}.", remedy, detail)
        else:
            message = f"Only {'this release' if name in old else 'the second build'} has this file."
            yield _differs(where, message, "Give what the build writes fixed names.")
    if rest := names[MOST_MEMBERS:]:
        message = f"{text.count(len(rest), 'more member')} differ in a second build."
        yield _differs(first.role, message, "Mend the others first.", "\n".join(rest))
