"""audit: no known vulnerability in the production dependencies, beyond the accepted ones."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from draftgate import text
from draftgate.advisories.knowledge import Knowledge
from draftgate.advisories.matching import PYPI, Registry
from draftgate.advisories.source import Source
from draftgate.checks.audit import findings as say
from draftgate.checks.audit import second_opinion
from draftgate.ecosystems.protocol import Dependency, DependencySet, Production
from draftgate.engine import Check, Key, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.model import AdvisoryData, AuditedPackage, AuditRecord, Finding, Limitation, Outcome, Release
from draftgate.policy.settings import RESOLVE, AuditSettings
from draftgate.products import AUDIT, BUILD, CHECKOUT, DEPENDENCIES, PLAIN_INSTALL
from draftgate.products.subject import Subject
from draftgate.programs.job import Job

_Afresh = Callable[[], DependencySet | None]
"""Gives what a user who has no lock file would get."""


def declare(subject: Subject) -> Iterator[Node]:
    work = functools.partial(run, Auditor(subject.settings.audit, subject.advisories))
    # An audit on its own builds first only if nothing else can tell the dependencies.
    built = [BUILD] if subject.command == "audit" and subject.builds_first else []
    needs: list[Key[Any]] = [CHECKOUT, *built, DEPENDENCIES]
    yield Check(AUDIT.id, Scope.PACKAGE, work, needs=needs, uses=[BUILD, PLAIN_INSTALL], gives_way=False)


def run(auditor: "Auditor", step: Step[Subject]) -> Outcome[AuditRecord]:
    job, ecosystem, production = step.job, step.subject.ecosystem, step[DEPENDENCIES]
    built = step.get(BUILD) if step.subject.builds_first else None

    def afresh() -> DependencySet | None:
        return production.fresh or ecosystem.dependencies.production(job, step[CHECKOUT], built, RESOLVE)

    folders = second_opinion.installed_folders(step, built) if built and ecosystem.name == "python" else []
    return auditor.audit(job, production, folders, afresh)


class Auditor(NamedTuple):
    settings: AuditSettings
    source: Source

    def audit(
        self, job: Job, production: Production, folders: Sequence[Path] = (), afresh: _Afresh = lambda: None
    ) -> Outcome[AuditRecord]:
        """Audits the production dependencies, and the plain install in `folders` if there is one."""
        sets = production.sets
        findings = [say.unread(listed) for listed in production.lists if listed.state == "gap"]
        findings += [found for dependency_set in sets for found in self._gaps(dependency_set)]
        limitations = [limitation for dependency_set in sets for limitation in dependency_set.limitations]
        if private := {
            found.release
            for dependency_set in sets
            for found in dependency_set.dependencies
            if self._is_private(dependency_set.registry, found.name)
        }:
            limitations.append(f"{text.count(len(private), 'private package')} could not be audited.")
        answered: dict[Registry, AdvisoryData] = {}
        registries = dict.fromkeys(dependency_set.registry for dependency_set in sets)
        for registry in registries:
            alike = [other for other in (*sets, *production.unlisted) if other.registry == registry]
            try:
                knowledge, installed, disagreement = self._examine(
                    job, alike, folders if registry == PYPI else []
                )
                if knowledge is None:
                    continue
                answered[registry] = knowledge.answer.data
                whose = f"For {registry.osv_name}: " if len(registries) > 1 else ""
                limitations += (whose + limitation for limitation in knowledge.answer.limitations)
                findings += itertools.starmap(say.unreadable, dict(knowledge.answer.unreadable).items())
                for dependency_set in (*alike, *installed):
                    findings += self._vulnerable(job, dependency_set, knowledge, afresh)
                    findings += self._low_bounds(dependency_set, knowledge)
                findings += disagreement
            except Blocked as error:
                findings.append(say.incomplete(alike[0], error))
        record = self._record(production, answered)
        audited, data = sum(package.audited for package in record.packages), record.advisories
        summary = say.summary(production, record)
        job.note("\n".join([summary, *say.account(record)]))
        examined = {"packages": audited, "records": data.records if data else 0}
        return Outcome(
            list(dict.fromkeys(findings)), examined, summary, [*map(Limitation, limitations)], product=record
        )

    def _record(self, production: Production, answered: dict[Registry, AdvisoryData]) -> AuditRecord:
        packages: dict[tuple[Registry, Release, str], AuditedPackage] = {}
        for dependency_set in production.sets:
            auditable = self._auditable(dependency_set) if dependency_set.registry in answered else {}
            for found in dependency_set.dependencies:
                version, marker, is_audited = found.version or None, found.marker or None, found in auditable
                package = AuditedPackage(
                    found.name, version, found.via, marker, is_audited, dependency_set.source
                )
                packages.setdefault((dependency_set.registry, found.release, found.unauditable), package)
        first, data = next(iter(production.sets), None), next(iter(answered.values()), None)
        return AuditRecord(
            first.source if first and first.upgrade_command else RESOLVE,
            list(packages.values()),
            data and replace(data, records=sum(other.records for other in answered.values())),
            notes=[note for dependency_set in production.sets for note in dependency_set.notes],
            lists=production.lists,
        )

    def _gaps(self, dependency_set: DependencySet) -> Iterator[Finding]:
        if dependency_set.staleness:
            yield say.stale(dependency_set)
        if dependency_set.incomplete:
            yield say.direct_only(dependency_set)
        for found in dependency_set.dependencies:
            why = _obstacle(dependency_set.registry, found)
            if why and not self._is_private(dependency_set.registry, found.name):
                yield say.unauditable(found, dependency_set, why)

    def _is_private(self, registry: Registry, name: str) -> bool:
        return any(text.matches(registry.normalize(pattern), name) for pattern in self.settings.private)

    def _auditable(self, dependency_set: DependencySet) -> dict[Dependency, Release]:
        registry = dependency_set.registry
        return {
            found: (found.name, registry.public_version(found.version))
            for found in dependency_set.dependencies
            if not self._is_private(registry, found.name) and not _obstacle(registry, found)
        }

    def _examine(
        self, job: Job, sets: list[DependencySet], folders: Sequence[Path]
    ) -> tuple[Knowledge | None, list[DependencySet], list[Finding]]:
        """Returns the advisories, what only pip-audit found installed, and where it disagrees with us."""
        registry, first = sets[0].registry, sets[0]
        releases = sorted(
            {release for dependency_set in sets for release in self._auditable(dependency_set).values()}
        )
        if not releases and not folders:
            return None, [], []
        if registry != PYPI:
            return Knowledge(self.source, registry, releases), [], []
        unknowable = {first.package} | {found.name for found in first.dependencies if found.unauditable}

        def is_public(name: str) -> bool:
            return name not in unknowable and not self._is_private(registry, name)

        ready: Future[Knowledge] = Future()
        # The tool starts while the advisories are fetched, and waits for them.
        with ThreadPoolExecutor(1) as background:
            if folders:
                tool = background.submit(
                    second_opinion.of_install, job, folders, self.source, ready, is_public
                )
            else:
                tool = background.submit(second_opinion.of_pins, job, releases, ready)
            try:
                ready.set_result(knowledge := Knowledge(self.source, registry, releases))
            finally:
                ready.cancel()
        try:
            opinion = tool.result()
        except Blocked as error:
            return knowledge, [], [say.incomplete(first, error)]
        known = {(name, registry.parse_version(version)) for name, version in releases}
        others = [
            Dependency(name, version, (name,))
            for name, version in opinion.reported
            if (name, registry.parse_version(version)) not in known
        ]
        knowledge.learn(found.release for found in others)
        job.note(f"pip-audit took stock of {text.count(len(opinion.reported), 'package')}.")
        installed = DependencySet(registry, "wheel", tuple(others), is_beyond_the_lock=True)
        return (
            knowledge,
            [installed],
            [say.disagreement(first, why) for why in opinion.differences(knowledge)],
        )

    def _vulnerable(
        self, job: Job, dependency_set: DependencySet, knowledge: Knowledge, afresh: _Afresh
    ) -> Iterator[Finding]:
        affected = {
            dependency: release
            for dependency, release in self._auditable(dependency_set).items()
            if knowledge.of[release]
        }
        upgrades: dict[Release, str] = {}
        fresh: list[Release] | None = None
        # What follows only makes the remedies better, so it may fail.
        try:
            upgrades = knowledge.clear_versions(affected.values())
            has_unlocked_users = dependency_set.is_published and dependency_set.upgrade_command
            if affected and has_unlocked_users and (users := afresh()):
                names = {dependency.name for dependency in affected}
                resolved = [release for release in self._auditable(users).values() if release[0] in names]
                knowledge.learn(resolved)
                fresh = resolved
        except Blocked as error:
            job.note(f"The remedies may be less exact: {error.message}")
        for dependency, release in affected.items():
            alike = (other for other in fresh or () if other[0] == dependency.name)
            in_fresh = {name for other in alike for found in knowledge.of[other] for name in found.ids}
            threshold, upgrade = self.settings.fail_on, upgrades.get(release)
            for vulnerability in knowledge.of[release]:
                lock_only = fresh is not None and in_fresh.isdisjoint(vulnerability.ids)
                is_held_back = fresh is not None and not lock_only
                yield say.vulnerable(
                    dependency, vulnerability, dependency_set, threshold, upgrade, lock_only, is_held_back
                )

    def _low_bounds(self, dependency_set: DependencySet, knowledge: Knowledge) -> list[Finding]:
        parse, audited = dependency_set.registry.parse_version, self._auditable(dependency_set).values()
        admitted = {
            floor: [
                (floor.name, version)
                for version in sorted({floor.lowest, *knowledge.first_affected(floor.name)}, key=parse)
                if floor.admits(version)
            ]
            for floor in dependency_set.floors
            if any(name == floor.name for name, _ in audited)
        }
        knowledge.learn(release for releases in admitted.values() for release in releases)
        # What the audited version has is a finding already.
        told = {
            (release[0], name)
            for release in audited
            for vulnerability in knowledge.of[release]
            for name in vulnerability.ids
        }
        vulnerable = {
            floor: [
                release
                for release in releases
                if any((floor.name, found.ids[0]) not in told for found in knowledge.of[release])
            ]
            for floor, releases in admitted.items()
        }
        bounds = knowledge.clear_versions(releases[-1] for releases in vulnerable.values() if releases)
        return [
            say.low_bound(floor, releases[0], knowledge.of[releases[0]], bounds.get(releases[-1]))
            for floor, releases in vulnerable.items()
            if releases
        ]


def _obstacle(registry: Registry, dependency: Dependency) -> str:
    """Returns why no advisory can be looked up for a dependency, if that is so."""
    try:
        if not dependency.unauditable:
            registry.parse_version(dependency.version)
    except ValueError:
        return f"`{dependency.version}` is no valid version"
    return dependency.unauditable
