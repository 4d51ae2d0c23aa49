"""The audit as the report holds it: what blocks, everything without exclusions, and what has changed."""

from collections.abc import Sequence

from msgspec.structs import replace

from draftgate.model import AuditChanges, AuditRecord, CheckResult, KnownVulnerability, Report

_WEIGHT = {"set-aside": 0, "audited": 1, "gap": 2}


def joined(records: Sequence[AuditRecord]) -> AuditRecord | None:
    """Returns the audits of several packages, or of several platforms, as one."""
    if len(records) < 2:
        return next(iter(records), None)
    # A list that one package sets aside may be the one that another audits.
    lists = sorted(
        (listed for record in records for listed in record.lists), key=lambda listed: _WEIGHT[listed.state]
    )
    return replace(
        records[0],
        source=", ".join(dict.fromkeys(record.source for record in records)),
        packages=list(dict.fromkeys(package for record in records for package in record.packages)),
        advisories=next((record.advisories for record in records if record.advisories), None),
        notes=list(dict.fromkeys(note for record in records for note in record.notes)),
        lists=sorted({listed.path: listed for listed in lists}.values(), key=lambda listed: listed.path),
    )


def complete(record: AuditRecord, checks: Sequence[CheckResult], earlier: Report | None) -> AuditRecord:
    findings = [found for check in checks if check.kind == "audit" for found in check.findings]
    known = {
        found: KnownVulnerability(
            found.package or "", found.version or "", found.ids, found.severity or "unknown"
        )
        for found in findings
        if found.ids
    }
    record = replace(
        record,
        blocking=list(dict.fromkeys(entry for found, entry in known.items() if found.stops_draft)),
        without_exclusions=list(dict.fromkeys(known.values())),
    )
    if earlier is None or earlier.audit is None:
        return record
    before = earlier.audit.without_exclusions
    # What was not looked at this time is not fixed.
    unknown = {package.name for package in record.packages if not package.audited}
    changes = AuditChanges(
        earlier.created,
        new=_not_in(record.without_exclusions, before),
        fixed=[entry for entry in _not_in(before, record.without_exclusions) if entry.package not in unknown],
        expiring=[
            found.message
            for found in findings
            if found.code.endswith((".exception-expiring", ".exception-expired"))
        ],
    )
    return replace(record, changes=changes)


def _not_in(these: list[KnownVulnerability], those: list[KnownVulnerability]) -> list[KnownVulnerability]:
    """Returns `these` without `those`. Any alias matches, since a record's preferred name may change."""
    names = {(known.package, name) for known in those for name in known.ids}
    return [known for known in these if not any((known.package, name) in names for name in known.ids)]
