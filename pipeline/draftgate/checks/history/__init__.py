"""history: no token or private key in anything that the commit, a tag or a branch reaches."""

from collections.abc import Iterator

from msgspec.structs import replace

from draftgate import text
from draftgate.codes import finding
from draftgate.engine import Check, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.model import Finding, Outcome
from draftgate.products import CHECKOUT, SCANNED
from draftgate.products.subject import Subject
from draftgate.scan.history import PastObject, scan_history


def declare(subject: Subject) -> Iterator[Node]:
    # In a scan, the commit's files are read as git objects, which need not be read again.
    scanned = [SCANNED] if subject.command == "scan" else []
    yield Check("history", Scope.COMMIT, run, needs=[CHECKOUT], uses=scanned)


def run(step: Step[Subject]) -> Outcome[None]:
    job, checkout, subject, settings = step.job, step[CHECKOUT], step.subject, step.subject.settings
    is_scan = subject.command == "scan"
    history = scan_history(job, checkout, settings.scan, lambda: step.get(SCANNED) if is_scan else None)
    job.note("\n".join(["Read from these refs:", checkout.commit, *history.refs]))

    findings = []
    if not checkout.whole_history:
        message = "The repository is a shallow or partial clone, so part of its history was not scanned."
        remedy = "Run `git fetch --unshallow`. In GitHub Actions set `fetch-depth: 0`."
        if subject.repository.git.is_partial():
            remedy = (
                "Clone it again, without `--filter` and `--depth`. In GitHub Actions set `fetch-depth: 0`, "
                "and no `filter` or `sparse-checkout`."
            )
        findings.append(finding("history.truncated", ".git", message, remedy))
    elif history.missing:
        lacking = f"{text.count(len(history.missing), 'object')} of its history"
        message = f"The repository lacks {lacking}: {text.some(history.missing, 2)}."
        findings.append(finding("history.truncated", ".git", message, "Clone it again."))
    # The sort is stable, so a secret is told by its oldest commit, and by a shared one if it has one.
    objects = sorted(history.objects, key=lambda past: not past.shared)
    findings += _secrets(objects, {entry.object_id for entry in checkout.files})
    findings += _gaps(objects)
    is_snapshot = not (is_scan or subject.is_the_whole) and subject.ecosystem.is_source
    if is_snapshot and settings.snapshot.private_history:
        findings = [replace(found, level="warning") for found in findings]
    examined = history.examined
    if not examined["commits"]:
        raise Blocked(
            "git listed no commit, so nothing of the history was scanned.", "Check the git on PATH."
        )
    summary = f"{text.count(examined['commits'], 'commit')} from {text.count(examined['refs'], 'ref')}"
    return Outcome(findings, examined, summary, refs=history.refs)


def _secrets(objects: list[PastObject], tracked: set[str]) -> Iterator[Finding]:
    current = {
        secret.fingerprint for past in objects if past.id in tracked for _, secret in past.reading.secrets
    }
    told = set()
    for past in objects:
        for steps, secret in past.reading.secrets:
            where = "!".join((past.where, *steps))
            if (where, secret.fingerprint) in told:
                continue
            told.add((where, secret.fingerprint))
            message = text.article(secret.kind)
            message += f" came in with commit {past.commit:.12}." if past.commit else " is in the history."
            if secret.fingerprint in current:
                message += " It is still in the commit under release."
            elif past.shared:
                message += " It is not in the released files, but every clone has it."
            else:
                message += " Only another local branch has it, which may never have been pushed."
            yield finding(
                "history.found",
                where,
                message,
                f"{secret.revoke}: deleting it does not take it out of the history.",
                level=None if past.shared else "warning",
                line=secret.line or None,
                fingerprint=secret.fingerprint,
            )


def _gaps(objects: list[PastObject]) -> Iterator[Finding]:
    told = set()
    for past in objects:
        for steps, why, is_past_limit in past.reading.gaps:
            where = "!".join((past.where, *steps))
            if where not in told:
                told.add(where)
                version = f"Its version from commit {past.commit:.12}" if past.commit else "It"
                yield finding(
                    "history.unreadable",
                    where,
                    f"{version} was not scanned in full, because {why}.",
                    "Raise that limit, or look at it yourself." if is_past_limit else "Look at it yourself.",
                    level=None if past.shared else "warning",
                )
