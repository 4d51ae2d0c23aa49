"""secrets: no token or private key in the commit, the archives, or anything else in the draft."""

from collections.abc import Mapping, Sequence
from functools import partial

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems.archive import stable_name
from draftgate.ecosystems.protocol import Built
from draftgate.errors import Blocked
from draftgate.model import Finding, Outcome
from draftgate.policy.settings import ScanSettings
from draftgate.scan.detector import Secret
from draftgate.scan.redaction import Redactor
from draftgate.scan.sources import Source, scan_files
from draftgate.source.checkout import Checkout
from draftgate.tools.job import Job

MOST_GUESS_FINDINGS = 5


def of_release(
    job: Job,
    checkout: Checkout,
    built: Built | None,
    documents: Mapping[str, str],
    limits: ScanSettings,
    redactor: Redactor,
) -> Outcome[None]:
    sources = [Source(entry.path, checkout.root / entry.path) for entry in checkout.files]
    sources += [
        Source(each.role, each.path, partial(stable_name, each.role))
        for each in (built.archives if built else ())
    ]
    for name, content in documents.items():
        (job.folder() / name).write_bytes(content.encode())
        sources.append(Source(f"draft!{name}", job.folder() / name))
    outcome = of_files(sources, limits, redactor)
    if built is None:
        outcome.findings.append(
            finding(
                "secrets.incomplete",
                "artifacts/",
                "The commit was scanned, but no archives were built to scan.",
                "Mend the build.",
            )
        )
    return outcome


def of_files(sources: Sequence[Source], limits: ScanSettings, redactor: Redactor) -> Outcome[None]:
    if not sources:
        raise Blocked("There is no file to scan.", "Check the folder or the commit that you named.")
    results = scan_files(sources, limits)
    redactor.learn(secret.value for _, secret in results.secrets)
    findings = [_found(where, secret) for where, secret in results.secrets if secret.fingerprint]
    findings += [
        finding(
            "secrets.unreadable",
            where,
            f"It was not scanned in full, because {why}.",
            "Mend or remove the file, or raise the limit if one is named.",
        )
        for where, why in results.gaps
    ]
    findings += _guesses([(where, secret) for where, secret in results.secrets if not secret.fingerprint])
    examined = results.examined
    summary = (
        f"{text.count(examined['files'], 'file')}, with {text.count(examined['members'], 'member')} inside"
    )
    return Outcome(findings, examined, summary)


def _found(where: str, secret: Secret) -> Finding:
    return finding(
        "secrets.found",
        where,
        f"{text.article(secret.kind)} is in this {'file' if secret.line else 'name'}.",
        f"{secret.revoke}, then take it out of the project.",
        line=secret.line or None,
        fingerprint=secret.fingerprint,
    )


def _guesses(guesses: list[tuple[str, Secret]]) -> list[Finding]:
    """One finding for each of the first files, and one for all the others. A value counts once."""
    by_place: dict[str, list[Secret]] = {}
    seen = set()
    for where, secret in guesses:
        if secret.value not in seen:
            seen.add(secret.value)
            by_place.setdefault(where, []).append(secret)
    groups = [[place] for place in by_place]
    if len(groups) > MOST_GUESS_FINDINGS:
        groups[MOST_GUESS_FINDINGS - 1 :] = [list(by_place)[MOST_GUESS_FINDINGS - 1 :]]
    findings = []
    for places in groups:
        members = [(place, secret) for place in places for secret in by_place[place]]
        kinds = ", ".join(dict.fromkeys(secret.kind for _, secret in members))
        spread = f", here and in {text.count(len(places) - 1, 'more file')}" if len(places) > 1 else ""
        findings.append(
            finding(
                "secrets.possible",
                places[0],
                f"{text.count(len(members), 'value')} may be secret{spread} ({kinds}).",
                "If one is real, revoke it and take it out. If not, no action is needed.",
                line=members[0][1].line or None,
                detail="\n".join(f"{place}:{secret.line}" for place, secret in members)
                if members[1:]
                else "",
            )
        )
    return findings
