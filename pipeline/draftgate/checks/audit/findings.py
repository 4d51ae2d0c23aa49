"""The audit's findings, in words."""

from draftgate import text
from draftgate.advisories.matching import NPM
from draftgate.advisories.severity import reaches
from draftgate.advisories.vulnerabilities import Vulnerability
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Dependency, DependencySet, Floor, Production
from draftgate.errors import Blocked
from draftgate.model import AuditRecord, DependencyList, Finding, Release, Severity


def _explained(code: str, where: str, explanation: str, remedy: str) -> Finding:
    """Returns a finding whose message is the explanation's first line, and whose detail is the rest."""
    message, _, detail = explanation.partition("\n")
    return finding(code, where, message, remedy, detail=detail)


def incomplete(dependency_set: DependencySet, error: Blocked) -> Finding:
    return _explained("audit.incomplete", dependency_set.source, error.message, error.remedy)


def stale(dependency_set: DependencySet) -> Finding:
    message = f"The lock may not be the production set: {dependency_set.staleness}."
    remedy = "Write the lock again with the tool that wrote it, and commit it."
    return finding("audit.stale-lock", dependency_set.source, message, remedy)


def unread(listed: DependencyList) -> Finding:
    return _explained(
        "audit.unauditable",
        listed.path,
        f"The dependencies that this file declares were not audited. {listed.reason}",
        "Commit a Python or npm lock for them, and name it in `source` under [tool.draftgate.audit]. If they "
        "are not for production, or another tool audits them in `commands`, say so in an exception.",
    )


def direct_only(dependency_set: DependencySet) -> Finding:
    return _explained(
        "audit.unauditable",
        dependency_set.source,
        "Only the packages that this file names were audited, and not what they need. "
        f"{dependency_set.incomplete}",
        "Pin everything, with `uv pip compile` or `pip-compile`. If the file is complete as it is, say so in "
        "an exception.",
    )


def disagreement(dependency_set: DependencySet, message: str) -> Finding:
    remedy = "Read logs/audit.log. If the advisories changed during the run, run it again."
    return finding("audit.incomplete", dependency_set.source, message, remedy)


def summary(production: Production, record: AuditRecord) -> str:
    if not record.packages:
        has_gaps = any(listed.state == "gap" for listed in record.lists)
        return "no package was audited" if has_gaps else "no production dependencies"
    origins = dict.fromkeys(
        filled.source if filled.upgrade_command or production.sets[1:] else "a fresh resolution"
        for filled in production.sets
        if filled.dependencies
    )
    audited, data = sum(package.audited for package in record.packages), record.advisories
    said = f"{text.count(audited, 'package')} from {text.some(origins, 3)}"
    if data:
        said += f", against {data.source} ({text.count(data.records, 'record')}, {data.date or 'undated'})"
    return said


def account(record: AuditRecord) -> list[str]:
    """Returns the lines of the log: each dependency list, and each package with its path."""
    return [
        *record.notes,
        *(f"{listed.path}: {listed.state} {listed.reason}".strip() for listed in record.lists),
        *(f"{package.name} {package.version}: {' > '.join(package.via)}" for package in record.packages),
    ]


def unreadable(record: str, why: str) -> Finding:
    message = f"This advisory may concern a dependency, but cannot be read: {why}."
    return finding(
        "audit.unreadable-record", record, message, "Fetch the record again, or judge it yourself."
    )


def unauditable(dependency: Dependency, dependency_set: DependencySet, why: str) -> Finding:
    return finding(
        "audit.unauditable",
        f"{dependency_set.source}!{dependency.name}",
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
    dependency_set: DependencySet,
    threshold: Severity,
    upgrade: str | None,
    lock_only: bool,
    is_held_back: bool,
) -> Finding:
    name, is_malicious = dependency.name, vulnerability.is_malicious
    rating = "malicious" if is_malicious else vulnerability.severity.replace("unknown", "unknown severity")
    message = f"{name} {dependency.version} has {vulnerability.ids[0]} ({rating})"
    message += f": {' '.join(vulnerability.summary.split()).rstrip('.')}." if vulnerability.summary else "."
    if dependency.via[1:]:
        message += f" It comes through {' > '.join(dependency.via[:-1])}."
    if dependency.included_from:
        message += f" The requirement is at {dependency.included_from}."
    if dependency_set.is_beyond_the_lock:
        message += (
            " A plain install of the release gets this version: locks and overrides do not reach users."
        )
    command = dependency_set.upgrade_command.format(name=name)
    how = f"with {command}" if command else "by allowing it in the requirements"
    if is_malicious:
        remedy = "Remove this release, and treat every machine that installed it as compromised."
    elif vulnerability.fixed_in:
        fixed = upgrade or vulnerability.fixed_in[0]
        remedy, releasing = f"Upgrade {name} to {fixed} or later", _release(dependency, dependency_set, fixed)
        if lock_only:
            remedy += f", {how}."
        elif command and not is_held_back:
            remedy += f", {how}. If it stays, a requirement holds it back. {releasing}"
        else:
            remedy += f". {releasing}"
    elif lock_only:
        remedy = f"Refresh the lock {how}."
    else:
        remedy = "No fix is known. Replace the package, or check that you do not use the faulty part."
    if lock_only:
        message += " Only the lock has this: a fresh resolution, which is what users get, does not."
        if not is_malicious:
            remedy += ' Or audit what users get: set `source = "resolve"` under [tool.draftgate.audit].'
    return finding(
        "audit.malicious" if is_malicious else "audit.vulnerable",
        f"{dependency_set.source}!{name}",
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


def _release(dependency: Dependency, dependency_set: DependencySet, fixed: str) -> str:
    """Returns how to change the requirements that keep a package from its fixed version."""
    name = dependency.name
    if dependency.via[1:]:
        return f"Require `{dependency.via[0]}` in a version that allows it, or replace that package."
    wanted = f'"{name}": "^{fixed}"' if dependency_set.registry == NPM else f"{name}>={fixed}"
    return f"Require `{wanted}` in place of today's requirement."


def low_bound(floor: Floor, admitted: Release, found: list[Vulnerability], bound: str | None) -> Finding:
    return finding(
        "audit.lower-bound",
        f"{floor.source}!{floor.name}",
        f"`{floor.requirement}` still admits {' '.join(admitted)}, which has "
        f"{text.some((known.ids[0] for known in found), 3)}.",
        f"Require `{floor.name}>={bound}`." if bound else "No fix is known. Exclude the affected versions.",
        line=floor.line,
        package=floor.name,
    )
