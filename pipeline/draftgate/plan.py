"""The whole order of the gate."""

import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from draftgate.advisories.source import Source
from draftgate.checks import (
    audit,
    build,
    changes,
    checkout,
    commands,
    files,
    history,
    reproducible,
    sbom,
    secrets,
    tests,
    version,
    workflows,
)
from draftgate.drafts.manifest import NOTES, SBOM
from draftgate.ecosystems.protocol import Built, Closure, Ecosystem
from draftgate.model import Finding, Outcome
from draftgate.policy.exceptions import AdvisoryException
from draftgate.policy.loading import Policy
from draftgate.runner import Once, Step
from draftgate.scan.redaction import Redactor
from draftgate.source.checkout import Checkout
from draftgate.source.repository import Repository
from draftgate.tools.index import IndexSettings
from draftgate.tools.job import Job


class Subject(NamedTuple):
    """What a run is about. All of it is settled before any work starts."""

    repository: Repository
    commit: str
    tag: str | None
    policy: Policy
    ecosystem: Ecosystem
    indexes: IndexSettings
    advisories: Source
    given: Sequence[Path] = ()
    """Archives that were built elsewhere."""
    previous: Path | str | None = None
    additions: Mapping[str, bytes] | None = None


class Plan:
    def __init__(self, subject: Subject, artifacts: Path, redactor: Redactor) -> None:
        repository, commit, tag, policy, ecosystem, index, advisories, given, previous, additions = subject
        settings = policy.settings
        scanner = secrets.Scanner(settings.scan, redactor)
        auditor = audit.Auditor(ecosystem, settings.audit, advisories)
        self._ecosystem = ecosystem
        self._exceptions = policy.exceptions
        # So that the SBOM lists exactly what was audited.
        self._production: Once[Closure] = Once(
            lambda job: ecosystem.production(job, source.product, built.outcome.product)
        )
        second_build: Once[Outcome[Built]] = Once(
            lambda job: build.run(job, ecosystem, settings, source.product, tag, job.folder("again"))
        )

        source: Step[Checkout] = Step(
            "checkout", lambda job: checkout.run(job, repository, commit, tag, additions=additions)
        )
        built: Step[Built] = Step(
            "build",
            lambda job: build.run(job, ecosystem, settings, source.product, tag, artifacts, given),
            needs=[source],
        )
        notes = Step(
            "version", lambda _: version.run(ecosystem, source.product, built.product, tag), needs=[built]
        )
        installed = Step(
            "install",
            lambda job: ecosystem.check_install(job, built.product),
            needs=[built],
            layer="deterministic",
        )
        audited = Step(
            "audit",
            lambda job: auditor.run(job, self._production(job), lambda: self._afresh(job)),
            needs=[source],
            uses=[built],
        )
        bill = Step(
            "sbom",
            lambda job: sbom.run(job, ecosystem, built.product, self._production(job), self._accepted),
            needs=[built],
        )
        listed = Step(
            "files",
            lambda job: files.run(
                job, ecosystem, source.product, built.product, policy, second_build, redactor
            ),
            needs=[built],
        )
        compared = Step(
            "changes",
            lambda job: changes.run(job, ecosystem, source.product, built.product, previous, redactor),
            needs=[built],
            required=False,
        )
        self.files, self.changes = listed, compared
        self.checkout, self.build, self.notes, self.sbom, self.audit = source, built, notes, bill, audited
        self.steps: list[Step[Any]] = [
            source,
            built,
            notes,
            Step("metadata", lambda job: ecosystem.check_metadata(job, built.product), needs=[built]),
            Step(
                "commands",
                lambda job: commands.run(job, ecosystem, settings, source.product, installed.outcome.product),
                needs=[source],
                uses=[installed] if settings.commands else [],
            ),
            installed,
            Step(
                "tests",
                lambda job: tests.run(job, ecosystem, settings.tests, built.product),
                needs=[built],
                layer="deterministic",
            ),
            audited,
            Step(
                "secrets",
                lambda job: scanner.release(job, source.product, built.outcome.product, self.documents()),
                needs=[source],
                uses=[built],
                after=[notes, bill],
            ),
            Step(
                "history",
                lambda job: history.run(job, source.product, settings.scan, redactor),
                needs=[source],
            ),
            listed,
            bill,
            compared,
            Step(
                "reproducible",
                lambda job: reproducible.run(job, ecosystem, built.product, second_build(job), redactor),
                needs=[built],
                required=False,
            ),
            Step(
                "workflows",
                lambda job: workflows.run(job, source.product, index),
                needs=[source],
                required=False,
            ),
        ]

    def documents(self) -> dict[str, str]:
        """What goes into the draft beside the archives."""
        written = {NOTES: self.notes.outcome.product, SBOM: self.sbom.outcome.product}
        return {name: content for name, content in written.items() if content is not None}

    def _accepted(self) -> list[tuple[Finding, AdvisoryException]]:
        """The SBOM waits for the audit only here, when all else in it is ready."""
        self.audit.awaited()
        today = datetime.date.today()
        covered = ((found, self._exceptions.covering(found, today)) for found in self.audit.outcome.findings)
        return [(found, entry) for found, entry in covered if isinstance(entry, AdvisoryException)]

    def _afresh(self, job: Job) -> Closure:
        return self._ecosystem.production(job, self.checkout.product, self.build.outcome.product, afresh=True)
