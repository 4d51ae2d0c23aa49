"""secrets: no token or private key in the commit, the archives, or anything else in the draft."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from draftgate import text
from draftgate.codes import finding
from draftgate.drafts import manifest
from draftgate.engine import Check, Key, Node, Scope, Step
from draftgate.model import Finding, Limitation, Outcome
from draftgate.places import as_a_name, qualified
from draftgate.policy.settings import ScanSettings
from draftgate.products import BUILD, CHECKOUT, NOTES, SBOM, SCANNED
from draftgate.products.subject import Subject
from draftgate.programs.job import Job
from draftgate.scan import baseline, pool
from draftgate.scan.baseline import Baseline
from draftgate.scan.detector import Secret
from draftgate.scan.reader import Gap
from draftgate.scan.sources import InputListing, ScanInput, scan_files
from draftgate.source.checkout import Checkout

MOST_GUESS_FINDINGS = 5
_DOCUMENTS = {NOTES: manifest.NOTES, SBOM: manifest.SBOM}


def declare(subject: Subject) -> Iterator[Node]:
    scanner = Scanner(subject.settings.scan)
    if subject.command == "scan":
        yield Check(
            SCANNED.id, Scope.COMMIT, lambda step: scanner.commit(step.job, step[CHECKOUT]), needs=[CHECKOUT]
        )
    else:
        documents = [key for key in _DOCUMENTS if subject.request.selects(key.id)]
        work = partial(scanner.release, documents=documents)
        yield Check(SCANNED.id, Scope.COMMIT, work, needs=[CHECKOUT], uses=[BUILD, *documents])


class Scanner(NamedTuple):
    limits: ScanSettings

    def release(self, step: Step[Subject], documents: Iterable[Key[str]]) -> Outcome[pool.Scanned]:
        """Scans all that would be drafted and, unless only a part is exported, the commit."""
        from draftgate.archives.archive import stable_name

        job, builds = step.job, step.by_package(BUILD)
        # An archive is several times its size when it is expanded.
        more = [
            ScanInput(
                qualified(archive.place, unit),
                str(archive.path),
                4 * archive.asset.size,
                partial(stable_name, archive.role),
            )
            for unit, built in builds.items()
            for archive in built.artifacts
        ]
        for name, contents in ((_DOCUMENTS[key], step.by_package(key)) for key in documents):
            for unit, content in contents.items():
                (path := job.folder(as_a_name(unit)) / name).write_bytes(content.encode())
                more.append(ScanInput(qualified(f"draft!{name}", unit), str(path), len(content)))
        if step.subject.ecosystem.is_source and not step.subject.is_the_whole:
            return self.files(job, InputListing(more, [], []), Baseline(None))
        outcome = self.commit(job, step[CHECKOUT], more)
        message = "The commit was scanned, but no archives were built to scan."
        lacking = [unit for unit in step.subject.members if unit not in builds]
        message += f" That is so for {text.some(lacking)}." if any(lacking) else ""
        unbuilt = [finding("secrets.incomplete", "artifacts/", message, "Mend the build.")] if lacking else []
        return replace(outcome, findings=[*outcome.findings, *unbuilt])

    def commit(self, job: Job, checkout: Checkout, more: Iterable[ScanInput] = ()) -> Outcome[pool.Scanned]:
        """Scans the commit's files and `more`.

        There is a product if the files were read as git objects, which `history` need not read again.
        """
        names = (checkout.prefix + baseline.FILE, baseline.FILE)
        stored = {entry.path: entry.object_id for entry in checkout.files if entry.path in names}
        baselines = (checkout.git.raw("cat-file", "blob", stored[name]) for name in names if name in stored)
        quiet = Baseline(next(baselines, None))
        sources = [
            ScanInput(
                entry.path,
                f"{checkout.root}/{entry.path}" if checkout.has_files else entry.object_id,
                entry.size,
            )
            for entry in checkout.files
        ]
        feed = None if checkout.has_files else pool.objects_of(checkout.git)
        return self.files(job, InputListing([*sources, *more], [], []), quiet, feed)

    def files(
        self, job: Job, listing: InputListing, quiet: Baseline, feed: pool.Feed | None = None
    ) -> Outcome[pool.Scanned]:
        if not listing.sources and not listing.gaps:
            remedy = "Name a folder that holds files."
            return Outcome([finding("secrets.incomplete", ".", "There is no file to scan.", remedy)])
        results = scan_files(job, listing.sources, self.limits, feed)

        findings = [_found(where, secret) for where, secret in results.secrets if secret.fingerprint]
        findings += [_unreadable(where, gap) for where, gap in (*listing.gaps, *results.gaps)]
        guesses = [(where, secret) for where, secret in results.secrets if not secret.fingerprint]
        findings += _guesses([(where, secret) for where, secret in guesses if not quiet.quiets(secret)])
        examined = results.examined
        files, members = text.count(examined["files"], "file"), text.count(examined["members"], "member")
        summary = f"{files}, with {members} inside"
        hint = "`draftgate scan` without a path reads a repository's history."
        limitations = [
            Limitation(f"The history in {folder} was not read. {hint}") for folder in listing.repositories
        ]
        links = text.count(examined["links"], "symbolic link")
        job.note(f"{links}: their targets' names were scanned, and none was followed.")
        return Outcome(findings, examined, summary, limitations, product=results.scanned if feed else None)


def _unreadable(where: str, gap: Gap) -> Finding:
    remedy = "Raise that limit, or remove the file." if gap.is_past_limit else "Mend or remove the file."
    return finding("secrets.unreadable", where, f"It was not scanned in full, because {gap.why}.", remedy)


def _found(where: str, secret: Secret) -> Finding:
    encoded = f", as {secret.encoding}" if secret.encoding else ""
    return finding(
        "secrets.found",
        where,
        f"{text.article(secret.kind)} is in this {'file' if secret.line else 'name'}{encoded}.",
        f"{secret.revoke}, then take it out of the project.",
        line=secret.line or None,
        fingerprint=secret.fingerprint,
    )


def _guesses(guesses: list[tuple[str, Secret]]) -> Iterator[Finding]:
    """Yields a finding for each of the first files, and one for all the others. A value counts once."""
    by_place: dict[str, list[Secret]] = {}
    seen = set()
    for where, secret in guesses:
        if secret.value not in seen:
            seen.add(secret.value)
            by_place.setdefault(where, []).append(secret)
    groups = [[place] for place in by_place]
    if len(groups) > MOST_GUESS_FINDINGS:
        groups[MOST_GUESS_FINDINGS - 1 :] = [list(by_place)[MOST_GUESS_FINDINGS - 1 :]]
    for places in groups:
        members = [(place, secret) for place in places for secret in by_place[place]]
        kinds = ", ".join(dict.fromkeys(secret.kind for _, secret in members))
        spread = f", here and in {text.count(len(places) - 1, 'more file')}" if len(places) > 1 else ""
        message = f"{text.count(len(members), 'value')} may be secret{spread} ({kinds})."
        remedy = "If one is real, revoke it and take it out. If not, no action is needed."
        detail = "\n".join(f"{place}:{secret.line}" for place, secret in members) if members[1:] else ""
        line = members[0][1].line or None
        yield finding("secrets.possible", places[0], message, remedy, line=line, detail=detail)
