"""audit: no known vulnerability in the production dependencies, beyond the accepted ones."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from draftgate import text
from draftgate.advisories.knowledge import Knowledge
from draftgate.advisories.source import Source
from draftgate.checks.audit import findings as say
from draftgate.ecosystems.protocol import Closure, Dependency, Ecosystem
from draftgate.errors import Blocked
from draftgate.model import AuditedPackage, AuditRecord, Finding, Outcome, Release
from draftgate.policy.settings import AuditSettings
from draftgate.tools.job import Job


class Auditor(NamedTuple):
    ecosystem: Ecosystem
    settings: AuditSettings
    source: Source

    def run(
        self, job: Job, closure: Closure, afresh: Callable[[], Closure] | None = None
    ) -> Outcome[AuditRecord]:
        """`afresh` gives what a user who has no lock would get."""
        private = [each for each in closure.dependencies if self._is_private(each.name)]
        public = [each for each in closure.dependencies if each not in private]
        auditable = {each: self._release(each) for each in public if not self._obstacle(each)}
        findings = [say.stale(closure)] if closure.staleness else []
        findings += [
            say.unauditable(each, closure, self._obstacle(each)) for each in public if each not in auditable
        ]
        findings += map(say.unread, closure.unread)
        limitations = list(closure.limitations)
        if private:
            limitations.append(f"{text.count(len(private), 'private package')} could not be audited.")

        data = None
        try:
            if auditable:
                knowledge, disagreement = self._examine(job, closure, sorted(set(auditable.values())))
                data = knowledge.answer.data
                limitations += knowledge.answer.limitations
                findings += [say.unreadable(*each) for each in dict(knowledge.answer.unreadable).items()]
                findings += [*self._vulnerable(job, closure, auditable, knowledge, afresh), *disagreement]
                findings += self._low_bounds(closure, auditable, knowledge)
        except Blocked as error:
            findings.append(say.incomplete(closure, error))

        packages = [
            AuditedPackage(
                each.name,
                each.version or None,
                each.via,
                each.marker or None,
                bool(data) and each in auditable,
            )
            for each in closure.dependencies
        ]
        audited = sum(package.audited for package in packages)
        origin = closure.source if closure.upgrade_command else "a fresh resolution"
        summary = (
            f"{text.count(audited, 'package')} from {origin}" if packages else "no production dependencies"
        )
        if data:
            summary += (
                f", against {data.source} ({text.count(data.records, 'record')}, {data.date or 'undated'})"
            )
        job.note(
            "\n".join(
                [
                    summary,
                    *closure.notes,
                    *(f"{each.name} {each.version}: {' > '.join(each.via)}" for each in packages),
                ]
            )
        )
        record = AuditRecord(
            closure.source if closure.upgrade_command else "resolve",
            packages,
            data,
            notes=list(closure.notes),
        )
        return Outcome(
            findings,
            {"packages": audited, "records": data.records if data else 0},
            summary,
            limitations,
            product=record,
        )

    def _is_private(self, name: str) -> bool:
        return any(
            text.matches(self.ecosystem.registry.normalize(pattern), name)
            for pattern in self.settings.private
        )

    def _release(self, dependency: Dependency) -> Release:
        return dependency.name, self.ecosystem.registry.public_version(dependency.version)

    def _obstacle(self, dependency: Dependency) -> str:
        try:
            if not dependency.unauditable:
                self.ecosystem.registry.parse_version(dependency.version)
        except ValueError:
            return f"`{dependency.version}` is no valid version"
        return dependency.unauditable

    def _examine(
        self, job: Job, closure: Closure, releases: list[Release]
    ) -> tuple[Knowledge, list[Finding]]:
        """The audit tool must see exactly these packages, and report each vulnerability."""
        if self.ecosystem.audit_tool is None:
            return Knowledge(self.source, self.ecosystem.registry, releases), []
        expected: Future[dict[Release, list[str]]] = Future()
        # The tool starts while the advisories are fetched, and waits for them.
        with ThreadPoolExecutor(1) as background:
            tool = background.submit(self.ecosystem.audit_tool, job, releases, expected)
            try:
                knowledge = Knowledge(self.source, self.ecosystem.registry, releases)
                expected.set_result(
                    {release: [each.ids[0] for each in knowledge.of[release]] for release in releases}
                )
            finally:
                expected.cancel()
        try:
            reported = tool.result()
            if differing := [
                " ".join(each) for each, ids in expected.result().items() if reported.get(each) != set(ids)
            ]:
                raise Blocked(
                    f"The audit tool did not account for {text.some(differing)}.", "Read logs/audit.log."
                )
        except Blocked as error:
            return knowledge, [say.incomplete(closure, error)]
        return knowledge, []

    def _vulnerable(
        self,
        job: Job,
        closure: Closure,
        auditable: dict[Dependency, Release],
        knowledge: Knowledge,
        afresh: Callable[[], Closure] | None,
    ) -> Iterator[Finding]:
        affected = {each: release for each, release in auditable.items() if knowledge.of[release]}
        upgrades: dict[Release, str] = {}
        fresh: list[Release] | None = None
        # What follows only makes the remedies better, so it may fail.
        try:
            upgrades = knowledge.clear_versions(affected.values())
            if affected and afresh and closure.is_published and closure.upgrade_command:
                names = {each.name for each in affected}
                resolved = [
                    self._release(each)
                    for each in afresh().dependencies
                    if each.name in names and not self._obstacle(each)
                ]
                knowledge.learn(resolved)
                fresh = resolved
        except Blocked as error:
            job.note(f"The remedies may be less exact: {error.message}")
        for dependency, release in affected.items():
            for vulnerability in knowledge.of[release]:
                in_fresh = (
                    each
                    for other in fresh or ()
                    if other[0] == dependency.name
                    for each in knowledge.of[other]
                )
                lock_only = fresh is not None and not any(
                    set(each.ids) & set(vulnerability.ids) for each in in_fresh
                )
                yield say.vulnerable(
                    dependency,
                    vulnerability,
                    closure,
                    self.settings.fail_on,
                    upgrades.get(release),
                    lock_only,
                )

    def _low_bounds(
        self, closure: Closure, auditable: dict[Dependency, Release], knowledge: Knowledge
    ) -> list[Finding]:
        parse = self.ecosystem.registry.parse_version
        admitted = {
            floor: [
                (floor.name, each)
                for each in sorted({floor.lowest, *knowledge.first_affected(floor.name)}, key=parse)
                if floor.admits(each)
            ]
            for floor in closure.floors
            if any(name == floor.name for name, _ in auditable.values())
        }
        knowledge.learn(release for releases in admitted.values() for release in releases)
        # What the audited version has is a finding already.
        told = {
            (release[0], name)
            for release in auditable.values()
            for each in knowledge.of[release]
            for name in each.ids
        }
        vulnerable = {
            floor: [
                each
                for each in releases
                if any((floor.name, found.ids[0]) not in told for found in knowledge.of[each])
            ]
            for floor, releases in admitted.items()
        }
        bounds = knowledge.clear_versions(releases[-1] for releases in vulnerable.values() if releases)
        return [
            say.low_bound(floor, releases[0], knowledge.of[releases[0]], bounds.get(releases[-1]))
            for floor, releases in vulnerable.items()
            if releases
        ]
