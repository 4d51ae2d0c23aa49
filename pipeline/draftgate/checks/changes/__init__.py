"""changes: this release against the previous published one."""

import datetime
from collections.abc import Collection, Iterator

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.checks.changes import assets, members, npm, python, still_wanted
from draftgate.codes import RULES, finding
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import Comparison, FileChange, Finding, Limitation, Outcome
from draftgate.products import BUILD, CHECKOUT, COMPARISON, LOSSES, PREVIOUS, PUBLISHED_FILES
from draftgate.products.losses import Losses
from draftgate.products.subject import Subject

# Each gives what users will notice: new dependencies and commands, and names that are gone.
_BY_ROLE = {"wheel": python.compare, "tarball": npm.compare}


def declare(subject: Subject) -> Iterator[Node]:
    # Asked for by itself, this check runs none of the previous release's code, and tells all that it sees.
    uses = [key for key in (LOSSES, PUBLISHED_FILES) if subject.request.selects(key.id)]
    needs = (BUILD, CHECKOUT, PREVIOUS)
    yield Check(COMPARISON.id, Scope.PACKAGE, run, needs=needs, uses=uses, required=False)


def run(step: Step[Subject]) -> Outcome[Comparison]:
    ecosystem, checkout, built, found = step.subject.ecosystem, step[CHECKOUT], step[BUILD], step[PREVIOUS]
    findings, limitations = [], [*map(Limitation, found.limitations)]
    # Of several packages, `packages` leaves such a one out, or refuses it.
    if found.is_published and not step.subject.unit:
        message = f"{built.name} {built.version} is already on the index, which takes a version only once."
        remedy = "Choose a new version, unless you are checking that release again."
        findings.append(finding("changes.published", built.archives[0].role, message, remedy))
    if not found.archives:
        return Outcome(findings, {}, found.why_none, limitations)

    version, earlier = found.archives[0].version, [labelled.archive for labelled in found.archives]
    compared, unchanged = [], 0
    files: list[FileChange] = []
    comparer = members.Comparer(step.subject, checkout, version, _missed_by_files(step))
    for role in sorted({archive.role for archive in built.archives}, reverse=True):
        after = built.archive(role)
        if before := ecosystem.archives.counterpart(after, earlier):
            difference = comparer.compare(before, after)
            findings += [
                *difference.findings,
                *(_noticed(step, before, after, difference.left_out) if role in _BY_ROLE else ()),
                *(_still_wanted(step, before, after, version) if role == "wheel" else ()),
            ]
            files += difference.files
            unchanged += difference.unchanged
            compared.append(before.asset)
        else:
            limitations.append(Limitation(f"{version} has no {role} to compare this one with."))
    notices = []
    if found.assets is not None:
        difference = assets.compare(comparer, found.assets, built.assets, (version, built.version))
        findings += difference.findings
        files += difference.files
        unchanged += difference.unchanged
        compared += [asset.asset for asset in found.assets]
    elif built.assets:
        notices.append(
            f"The assets were not compared with those of {version}. To compare them, get that release "
            "with `draftgate download`, and give its folder to --previous."
        )
    # The list of codes is in order of surprise.
    findings.sort(key=lambda change: list(RULES).index(change.code))
    counts = {kind: sum(file.change == kind for file in files) for kind in ("removed", "added", "changed")}
    summary = f"since {version}: " + ", ".join(f"{number:,} {kind}" for kind, number in counts.items())
    summary += f", of {text.count(len(files) + unchanged, 'file')}"
    comparison = Comparison(version, compared, files, unchanged)
    return Outcome(
        findings, counts | {"unchanged": unchanged}, summary, limitations, notices, product=comparison
    )


def _missed_by_files(step: Step[Subject]) -> set[str]:
    """Returns the files and folders of which `files` has said that they are missing."""
    observed = step.observed(PUBLISHED_FILES) if step.subject.request.selects(PUBLISHED_FILES.id) else ()
    findings = (found for seen in observed for found in seen.outcome.findings)
    missing = (found for found in findings if found.code in ("files.missing", "files.missing-data"))
    return {place for found in missing for place in (found.where, *found.detail.splitlines())}


def _losses(step: Step[Subject]) -> Losses:
    return (step.get(LOSSES) if step.subject.request.selects(LOSSES.id) else None) or Losses()


def _still_wanted(step: Step[Subject], before: Archive, after: Archive, previous: str) -> Iterator[Finding]:
    yield from still_wanted.data(before, after, step[CHECKOUT], previous)
    yield from still_wanted.commands(before, after, step[CHECKOUT], previous, _losses(step).told)


def _noticed(
    step: Step[Subject], before: Archive, after: Archive, left_out: Collection[str]
) -> list[Finding]:
    """Returns what users will notice, but for what is told elsewhere, or disproved by `compatibility`."""
    compare, policy = _BY_ROLE[after.role], step.subject.policy
    losses = _losses(step)
    found = list(compare(before, after, losses, left_out))
    # A level or an exception must not lose its finding because another tells of the same loss.
    if policy.settings.levels or policy.exceptions.finding:
        every = list(compare(before, after, losses, None))
        asked = {each.code for each in every if policy.asks_for(each)}
        found = [each for each in found if each.code not in asked] + [
            each for each in every if each.code in asked
        ]
    if losses.told and policy.exceptions.finding:
        codes = {each.code for each in found}
        untold = (each for each in compare(before, after, Losses(), None) if each.code not in codes)
        found += [each for each in untold if policy.exceptions.covering(each, datetime.date.today())]
    return found
