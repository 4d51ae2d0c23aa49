"""All that the templates show, worked out beforehand: Python is quicker to load than a template."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from draftgate.model import Report
from draftgate.report import next_steps
from draftgate.report.page import (
    checks,
    dependencies,
    exceptions,
    files,
    findings,
    limits,
    overview,
    release,
    verdict,
)


class Section(NamedTuple):
    id: str
    """Also its template's name. The template of a section that is left out is never compiled."""
    short_title: str
    title: str
    total: int | None = None
    shortfall: str = ""


def page(report: Report, logs: Mapping[str, str], run: next_steps.RunState) -> dict[str, object]:
    gathered = findings.gather(report)
    changed = list(files.changed(report.comparison)) if report.comparison else []
    not_from_commit = list(files.not_from_commit(report.files))
    expiries = exceptions.rows(report)
    return {
        "tones": verdict.TONES,
        "title": " ".join(filter(None, (report.project.name, report.project.version))),
        "sentence": verdict.sentence(report),
        "is_rehearsal": next_steps.is_release(report) and report.source.tag is None,
        "steps": next_steps.after_run(report, run),
        # A green verdict invites publishing, so the greatest surprise goes inside it.
        "caution": overview.caution(report, gathered, changed) if report.validated else None,
        "figures": list(overview.figures(report)),
        "pointers": list(overview.pointers(report, gathered, changed + not_from_commit, expiries)),
        "sections": list(_sections(report, gathered)),
        "findings": gathered,
        "changed": changed,
        "changes_check": checks.find(report, "changes"),
        "interface_checks": [check for check in report.checks if check.kind == "compatibility"],
        "packages": release.packages(report),
        "grid": release.grid(report),
        "timelines": checks.timelines(report, logs),
        "not_from_commit": not_from_commit,
        "origins": files.origin_counts(report.files),
        "tree": files.tree_data(report.files),
        "dependencies": report.audit and dependencies.gather(report.audit, report.findings),
        "exceptions": expiries,
        "limits": limits.of_this_run(report),
        "standing_limits": limits.standing(report),
    }


def _sections(report: Report, gathered: findings.Findings) -> Iterator[Section]:
    changes, origins, audit = (checks.find(report, name) for name in ("changes", "files", "audit"))
    leading = []
    if gathered.by_kind:
        total = sum(group.total for _, groups in gathered.by_kind for group in groups)
        leading.append(Section("findings", "Findings", "Findings", total))
    if comparison := report.comparison:
        title = f"Changes since {comparison.previous}"
        leading.append(Section("changes", "Changes", title, len(comparison.files), checks.shortfall(changes)))
    elif changes:
        title = "Changes since the last release"
        leading.append(Section("changes", "Changes", title, None, checks.shortfall(changes)))
    # With nothing to mend, what has changed is what the reviewer came for.
    yield from reversed(leading) if report.validated and comparison else leading
    if interface := checks.find(report, "compatibility"):
        total, shortfall = sum(group.total for group in gathered.interface), checks.shortfall(interface)
        yield Section("interface", "Interface", "Changes to the interface", total or None, shortfall)
    if report.packages:
        yield Section("packages", "Packages", "The packages of this release", len(report.packages))
    if report.environments:
        shortfall = checks.shortfall(checks.find(report, "runtimes"))
        yield Section("tried", "Tried in", "Where it was tried", len(report.environments), shortfall)
    yield Section("checks", "Checks", "Checks", len(report.checks))
    if report.files or report.artifacts or origins:
        count = len(report.files) or None
        yield Section("files", "Files", "Published files", count, checks.shortfall(origins))
    if report.audit or audit:
        count = len(report.audit.packages) if report.audit else None
        yield Section("dependencies", "Dependencies", "Dependencies", count, checks.shortfall(audit))
    if report.exceptions:
        yield Section("exceptions", "Exceptions", "Exceptions and waivers", len(report.exceptions))
    yield Section("limits", "Limits", "What this run does not establish")
