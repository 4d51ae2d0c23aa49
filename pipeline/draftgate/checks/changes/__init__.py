"""changes: this release against the previous published one."""

import datetime
from collections.abc import Iterator

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.checks.changes import members, npm, python
from draftgate.codes import RULES, finding
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import Comparison, FileChange, Finding, Limitation, Outcome
from draftgate.products import BUILD, CHECKOUT, COMPARISON, LOSSES, PREVIOUS
from draftgate.products.losses import Losses
from draftgate.products.subject import Subject

# Each gives what users will notice: new dependencies and commands, and names that are gone.
_BY_ROLE = {"wheel": python.compare, "tarball": npm.compare}


def declare(subject: Subject) -> Iterator[Node]:
    # Asked for by itself, this check runs none of the previous release's code.
    uses = [LOSSES] if subject.request.selects(LOSSES.id) else []
    needs = (BUILD, CHECKOUT, PREVIOUS)
    yield Check(COMPARISON.id, Scope.PACKAGE, run, needs=needs, uses=uses, required=False)


def run(step: Step[Subject]) -> Outcome[Comparison]:
    ecosystem, checkout, built, found = step.subject.ecosystem, step[CHECKOUT], step[BUILD], step[PREVIOUS]
    findings, limitations = [], [*map(Limitation, found.limitations)]
    if found.is_published:
        message = f"{built.name} {built.version} is already on the index, which takes a version only once."
        remedy = "Choose a new version, unless you are checking that release again."
        findings.append(finding("changes.published", built.archives[0].role, message, remedy))
    if not found.archives:
        return Outcome(findings, {}, found.why_none, limitations)

    version, earlier = found.archives[0].version, [labelled.archive for labelled in found.archives]
    compared, unchanged = [], 0
    files: list[FileChange] = []
    comparer = members.Comparer(ecosystem, checkout, version)
    for role in sorted({archive.role for archive in built.archives}, reverse=True):
        after = built.archive(role)
        if before := ecosystem.archives.counterpart(after, earlier):
            difference = comparer.compare(before, after)
            findings += [*difference.findings, *(_noticed(step, before, after) if role in _BY_ROLE else ())]
            files += difference.files
            unchanged += difference.unchanged
            compared.append(before.asset)
        else:
            limitations.append(Limitation(f"{version} has no {role} to compare this one with."))
    # The list of codes is in order of surprise.
    findings.sort(key=lambda change: list(RULES).index(change.code))
    counts = {kind: sum(file.change == kind for file in files) for kind in ("removed", "added", "changed")}
    summary = f"since {version}: " + ", ".join(f"{number:,} {kind}" for kind, number in counts.items())
    summary += f", of {text.count(len(files) + unchanged, 'file')}"
    comparison = Comparison(version, compared, files, unchanged)
    return Outcome(findings, counts | {"unchanged": unchanged}, summary, limitations, product=comparison)


def _noticed(step: Step[Subject], before: Archive, after: Archive) -> list[Finding]:
    """Returns what users will notice, but for what `compatibility` has told or disproved."""
    compare = _BY_ROLE[after.role]
    losses = step.get(LOSSES) if step.subject.request.selects(LOSSES.id) else None
    found = list(compare(before, after, losses or Losses()))
    exceptions, codes = step.subject.policy.exceptions, {each.code for each in found}
    if losses and losses.told and exceptions.finding:
        # An exception for one of these must not go stale because another check tells of the same loss.
        untold = (each for each in compare(before, after, Losses()) if each.code not in codes)
        found += [each for each in untold if exceptions.covering(each, datetime.date.today())]
    return found
