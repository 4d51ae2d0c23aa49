"""The audit's findings, in words."""

from draftgate import text
from draftgate.advisories.severity import reaches
from draftgate.advisories.vulnerabilities import Vulnerability
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Closure, Dependency, Floor
from draftgate.errors import Blocked
from draftgate.model import Finding, Release, Severity


def incomplete(closure: Closure, error: Blocked) -> Finding:
    message, _, detail = error.message.partition("\n")
    return finding("audit.incomplete", closure.source, message, error.remedy, detail=detail)


def stale(closure: Closure) -> Finding:
    message = f"The lock may not be the production set: {closure.staleness}."
    return finding(
        "audit.stale-lock", closure.source, message, 'Bring it up to date, or set `source = "resolve"`.'
    )


def unread(path: str) -> Finding:
    message = "This file names dependencies that are not among those that were audited."
    return finding(
        "audit.unauditable",
        path,
        message,
        "Audit them in `commands`, with `draftgate audit --lock` or another tool.",
    )


def unreadable(record: str, why: str) -> Finding:
    message = f"This advisory may concern a dependency, but cannot be read: {why}."
    return finding(
        "audit.unreadable-record", record, message, "Fetch the record again, or judge it yourself."
    )


def unauditable(dependency: Dependency, closure: Closure, why: str) -> Finding:
    return finding(
        "audit.unauditable",
        f"{closure.source}!{dependency.name}",
        f"{dependency.name} was not audited, because {why}.",
        "Depend on one released version of it. If it is your own, list it in `private` under "
        "[tool.draftgate.audit].",
        line=dependency.line,
        package=dependency.name,
        via=dependency.via,
    )


def vulnerable(
    dependency: Dependency,
    vulnerability: Vulnerability,
    closure: Closure,
    threshold: Severity,
    upgrade: str | None,
    lock_only: bool,
) -> Finding:
    name, is_malicious = dependency.name, vulnerability.is_malicious
    rating = "malicious" if is_malicious else vulnerability.severity.replace("unknown", "unknown severity")
    message = f"{name} {dependency.version} has {vulnerability.ids[0]} ({rating})"
    message += f": {' '.join(vulnerability.summary.split()).rstrip('.')}." if vulnerability.summary else "."
    if dependency.via[1:]:
        message += f" It comes through {' > '.join(dependency.via[:-1])}."
    how = (
        f"with {closure.upgrade_command.format(name=name)}"
        if closure.upgrade_command
        else "by allowing it in the requirements"
    )
    if is_malicious:
        remedy = "Remove this release, and treat every machine that installed it as compromised."
    elif vulnerability.fixed_in:
        remedy = f"Upgrade {name} to {upgrade or vulnerability.fixed_in[0]} or later, {how}."
    elif lock_only:
        remedy = f"Refresh the lock {how}."
    else:
        remedy = "No fix is known. Replace the package, or check that you do not use the faulty part."
    if lock_only:
        message += " Only the lock has this: a fresh resolution, which is what users get, does not."
        remedy += (
            ""
            if is_malicious
            else ' Or audit what users get: set `source = "resolve"` under [tool.draftgate.audit].'
        )
    return finding(
        "audit.malicious" if is_malicious else "audit.vulnerable",
        f"{closure.source}!{name}",
        message,
        remedy,
        level="error" if is_malicious or reaches(vulnerability.severity, threshold) else "warning",
        line=dependency.line,
        package=name,
        version=dependency.version,
        ids=vulnerability.ids,
        severity=vulnerability.severity,
        fixed_in=vulnerability.fixed_in,
        via=dependency.via,
    )


def low_bound(floor: Floor, admitted: Release, found: list[Vulnerability], bound: str | None) -> Finding:
    return finding(
        "audit.lower-bound",
        f"{floor.source}!{floor.name}",
        f"`{floor.requirement}` still admits {' '.join(admitted)}, which has "
        f"{text.some((each.ids[0] for each in found), 3)}.",
        f"Require `{floor.name}>={bound}`." if bound else "No fix is known. Exclude the affected versions.",
        line=floor.line,
        package=floor.name,
    )
