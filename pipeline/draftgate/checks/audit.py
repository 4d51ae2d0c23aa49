"""audit: no known vulnerability in the production dependencies, beyond the accepted ones."""

from collections.abc import Iterator

from draftgate import text
from draftgate.advisories import vulnerabilities
from draftgate.advisories.matching import Registry
from draftgate.advisories.severity import reaches
from draftgate.advisories.source import Source
from draftgate.advisories.vulnerabilities import Vulnerability
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Closure, Dependency, Ecosystem
from draftgate.errors import Blocked
from draftgate.model import Finding, Outcome, Release
from draftgate.policy.settings import AuditSettings
from draftgate.tools.job import Job


def run(
    job: Job, ecosystem: Ecosystem, settings: AuditSettings, closure: Closure, source: Source
) -> Outcome[None]:
    registry = ecosystem.registry
    job.note(
        "\n".join(
            [f"From {closure.source}:", *(f"{each.name} {each.version}" for each in closure.dependencies)]
        )
    )
    if not closure.dependencies:
        return Outcome(examined={"packages": 0}, summary="no production dependencies")
    auditable = {
        each: (each.name, registry.public_version(each.version))
        for each in closure.dependencies
        if not _obstacle(each, registry)
    }
    findings = [
        _unauditable(each, closure, registry) for each in closure.dependencies if each not in auditable
    ]
    if not auditable:
        return Outcome(findings, {"packages": 0}, "no dependency could be audited")
    try:
        answer = source.look_up(registry, sorted(set(auditable.values())))
        known = {
            release: vulnerabilities.group(records, answer.related.get(release[0], ()), registry, *release)
            for release, records in answer.affecting.items()
        }
    except Blocked as error:
        return Outcome([*findings, finding("audit.incomplete", closure.source, error.message, error.remedy)])

    for dependency, release in auditable.items():
        findings += _vulnerable(dependency, known[release], closure, registry, settings)
    findings += [
        finding(
            "audit.unreadable-record",
            record,
            f"This advisory may concern a dependency, but cannot be read: {why}.",
            "Fetch the record again, or judge it yourself.",
        )
        for record, why in dict(answer.unreadable).items()
    ]
    try:
        _confirm(job, ecosystem, known)
    except Blocked as error:
        findings.append(finding("audit.incomplete", closure.source, error.message, error.remedy))
    origin = closure.source if closure.upgrade_command else "a fresh resolution"
    summary = f"{text.count(len(auditable), 'package')} from {origin}, against {answer.description}"
    return Outcome(
        findings, {"packages": len(auditable), "records": answer.records}, summary, answer.limitations
    )


def _obstacle(dependency: Dependency, registry: Registry) -> str:
    try:
        if not dependency.unauditable:
            registry.parse_version(dependency.version)
    except ValueError:
        return f"`{dependency.version}` is no valid version"
    return dependency.unauditable


def _unauditable(dependency: Dependency, closure: Closure, registry: Registry) -> Finding:
    return finding(
        "audit.unauditable",
        f"{closure.source}!{dependency.name}",
        f"{dependency.name} was not audited, because {_obstacle(dependency, registry)}.",
        "Depend on one released version of it, and bring the lock up to date.",
        package=dependency.name,
        via=dependency.via,
    )


def _confirm(job: Job, ecosystem: Ecosystem, known: dict[Release, list[Vulnerability]]) -> None:
    """The audit tool must have seen exactly these packages, and report each vulnerability."""
    expected = {release: [each.ids[0] for each in found] for release, found in known.items()}
    reported = ecosystem.audit(job, expected)
    differing = [" ".join(release) for release in expected if reported.get(release) != set(expected[release])]
    if differing:
        raise Blocked(f"The audit tool did not account for {text.some(differing)}.", "Read logs/audit.log.")


def _vulnerable(
    dependency: Dependency,
    found: list[Vulnerability],
    closure: Closure,
    registry: Registry,
    settings: AuditSettings,
) -> Iterator[Finding]:
    name = dependency.name
    upgrade = vulnerabilities.smallest_upgrade(found, registry, name)
    for vulnerability in found:
        path = f" It comes through {' > '.join(dependency.via[:-1])}." if dependency.via[1:] else ""
        title = f": {vulnerability.summary.rstrip('.')}" if vulnerability.summary else ""
        if vulnerability.is_malicious:
            remedy = "Remove this release, and treat every machine that installed it as compromised."
        elif not vulnerability.fixed_in:
            remedy = "No fix is known. Replace the package, or check that you do not use the faulty part."
        else:
            how = (
                f"with {closure.upgrade_command.format(name=name)}"
                if closure.upgrade_command
                else "by allowing it in the requirements"
            )
            remedy = f"Upgrade {name} to {upgrade or vulnerability.fixed_in[0]} or later, {how}."
        fails = vulnerability.is_malicious or reaches(vulnerability.severity, settings.fail_on)
        rating = (
            "malicious"
            if vulnerability.is_malicious
            else vulnerability.severity.replace("unknown", "unknown severity")
        )
        yield finding(
            "audit.malicious" if vulnerability.is_malicious else "audit.vulnerable",
            f"{closure.source}!{name}",
            f"{name} {dependency.version} has {vulnerability.ids[0]} ({rating}){title}.{path}",
            remedy,
            level="error" if fails else "warning",
            package=name,
            version=dependency.version,
            ids=vulnerability.ids,
            severity=vulnerability.severity,
            fixed_in=vulnerability.fixed_in,
            via=dependency.via,
        )
