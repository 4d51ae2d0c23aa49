"""What the terminal and the summary tell beside the open findings."""

from draftgate import text
from draftgate.model import Finding, Report
from draftgate.report.check_table import folded
from draftgate.report.grouping import grouped

TRIED_IN = "Tried in"
TO_PUBLISH = "To publish, in this order"
UNFINISHED = "Not checked"


def sections(report: Report) -> list[tuple[str, list[str]]]:
    """Returns what a reader must know beside the open findings, by heading. No section is empty."""
    excepted = grouped((found for found in report.findings if found.excepted), lambda found: found.exception)
    accepted = [
        f"{text.some(dict.fromkeys(map(_subject, same)), 3)}: {why}" for why, same in excepted.items()
    ]
    unfinished = [f"{check.id}: {check.reason}" for check in report.checks if check.status == "BLOCKED"]
    if not_run := [check.id for check in folded(report.checks) if check.status == "NOT_RUN"]:
        unfinished.append(f"{', '.join(not_run)}: not run")
    every = [
        (TO_PUBLISH, _to_publish(report)),
        ("Accepted by an exception", accepted),
        *_changes(report),
        (TRIED_IN, [*map(str, report.environments)]),
        (UNFINISHED, unfinished),
        ("Limitations", report.limitations),
        ("Notices", report.notices),
    ]
    return [(heading, items) for heading, items in every if items]


def _to_publish(report: Report) -> list[str]:
    released = [f"{package.name} {package.version}" for package in report.packages if not package.left_out]
    return (
        [", ".join(released)]
        if released and report.validated and report.command in ("check", "merge")
        else []
    )


def _subject(found: Finding) -> str:
    return (
        f"{found.ids[0]} in {found.package} {found.version} ({found.severity})" if found.ids else found.where
    )


def _changes(report: Report) -> list[tuple[str, list[str]]]:
    changes = report.audit.changes if report.audit else None
    if changes is None:
        return []
    lines = [*(f"New: {known}" for known in changes.new), *(f"Fixed: {known}" for known in changes.fixed)]
    lines += [f"Expiring: {entry}" for entry in changes.expiring]
    return [(f"Since {changes.since[:10]}", lines or ["Nothing is new, fixed or about to expire."])]
