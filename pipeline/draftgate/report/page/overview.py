"""The first screen: the figures of the release, and what a reviewer must not overlook."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from draftgate import text
from draftgate.model import Report
from draftgate.report.page import checks, exceptions, formats
from draftgate.report.page.files import FileListing
from draftgate.report.page.findings import Findings, Group
from draftgate.report.page.verdict import TONES

MOST_OF_A_KIND = 5
MOST_IN_THE_BANNER = 3
MOST_MESSAGE_CHARACTERS = 240


class Figure(NamedTuple):
    anchor: str
    tone: str
    value: str
    label: str


class Pointer(NamedTuple):
    anchor: str
    tone: str
    label: str
    words: str
    note: str = ""


def figures(report: Report) -> Iterator[Figure]:
    passed = sum(check.status == "PASS" for check in report.checks)
    tone = "plain" if passed == len(report.checks) else "bad" if report.verdict == "FAILED" else "warn"
    yield Figure("checks", tone, f"{passed} of {len(report.checks)}", "checks passed")
    if comparison := report.comparison:
        counts = Counter(file.change for file in comparison.files)
        rest = f"since {comparison.previous}; {counts['added']:,} added, {counts['changed']:,} changed"
        tone = "bad" if counts["removed"] else "plain"
        yield Figure("changes", tone, f"{counts['removed']:,} removed", rest)
    if report.files:
        total = text.size(sum(file.size for file in report.files))
        yield Figure("files", "plain", text.count(len(report.files), "file"), f"{total} unpacked")
    audit = report.audit
    if audit and (audit.without_exclusions or not checks.shortfall(checks.find(report, "audit"))):
        known = text.count(len(audit.without_exclusions), "known vulnerability", "known vulnerabilities")
        tone = "bad" if audit.blocking else "warn" if audit.without_exclusions else "plain"
        packages = text.count(len(audit.packages), "dependency", "dependencies")
        yield Figure("dependencies", tone, f"{len(audit.blocking):,} blocking", f"{known} in {packages}")


def pointers(
    report: Report, findings: Findings, listings: list[FileListing], expiries: list[exceptions.ExceptionRow]
) -> Iterator[Pointer]:
    """Yields what to look at, what stops the draft first. `listings` are of the changes and the origins."""
    by_kind = {listing.kind: listing for listing in listings}
    yield from _groups(findings.of_kind("error"), "Error", "findings")
    yield from _groups(findings.of_kind("gap"), "Gap", "findings")
    yield from _not_run(report, required=True)
    yield from _changes(report, findings, listings)
    yield from _groups(findings.of_kind("optional"), "Gap", "findings")
    for origin in ("unexplained", "generated"):
        if listing := by_kind.get(origin):
            words = f"The release has {text.count(listing.total, f'{origin} file')}."
            places = text.some((entry.where for entry in listing.entries[:3]), 3)
            note = places if listing.total <= 3 else listing.types
            yield Pointer(f"list-{origin}", TONES[origin], origin.capitalize(), words, note)
    yield from _not_run(report, required=False)
    yield from _groups(findings.of_kind("warning"), "Warning", "findings")
    if due := [row.entry.subject for row in expiries if row.standing in ("Expired", "Expires soon")]:
        words = f"{text.count(len(due), 'exception has', 'exceptions have')} expired, or will soon."
        yield Pointer("exceptions", "warn", "Expiry", words, text.some(due, 3))
    for check in (check for check in report.checks if check.waiver is not None):
        yield Pointer("checks", "plain", "Waived", f"`{check.id}` did not finish.", check.waiver or "")
    if accepted := findings.of_kind("accepted"):
        words = f"Exceptions cover {text.count(sum(group.total for group in accepted), 'finding')}."
        codes = text.some(group.code for group in accepted)
        yield Pointer(accepted[0].anchor, "plain", "Accepted", words, codes)
    if report.limitations:
        words = f"This run has {text.count(len(report.limitations), 'limitation')}."
        yield Pointer("limits", "plain", "Limits", words, _shortened(report.limitations[0]))


def caution(report: Report, findings: Findings, listings: list[FileListing]) -> Pointer | None:
    """Returns the greatest surprises, with the number of all."""
    first = next(_changes(report, findings, listings), None)
    said = list(dict.fromkeys(case.first.message for group in findings.changes for case in group.cases))
    if first is None or not said:
        return first
    words = " ".join(map(_shortened, said[:MOST_IN_THE_BANNER]))
    rest = f" These are {MOST_IN_THE_BANNER} of {len(said):,} changes." if said[MOST_IN_THE_BANNER:] else ""
    return first._replace(words=words + rest)


def _not_run(report: Report, *, required: bool) -> Iterator[Pointer]:
    idle = (check for check in report.checks if check.status == "NOT_RUN" and check.waiver is None)
    if ids := [check.id for check in idle if check.required == required]:
        words = f"{text.count(len(ids), 'required check' if required else 'optional check')} did not run."
        yield Pointer("checks", "warn", "Not run", words, text.some(ids, 12))


def _changes(report: Report, findings: Findings, listings: list[FileListing]) -> Iterator[Pointer]:
    yield from _groups(findings.changes, "Change", "changes")
    removed = next((listing for listing in listings if listing.kind == "removed"), None)
    if removed and report.comparison and not findings.changes:
        words = f"{text.count(removed.total, 'file')} of {report.comparison.previous} would be gone."
        yield Pointer("list-removed", "bad", "Removed", words, removed.types)


def _groups(groups: list[Group], label: str, section: str) -> Iterator[Pointer]:
    for group in groups[:MOST_OF_A_KIND]:
        first = group.cases[0].first
        more = f" and {group.total - 1:,} more" if group.total > 1 else ""
        note = f"{group.code} · {formats.name(first.place)}{more}"
        yield Pointer(group.anchor, TONES[group.kind], label, _shortened(first.message), note)
    if rest := groups[MOST_OF_A_KIND:]:
        words = f"And {text.count(sum(group.total for group in rest), 'more finding')}."
        yield Pointer(section, TONES[rest[0].kind], label, words, text.some(group.code for group in rest))


def _shortened(message: str) -> str:
    line = message.partition("\n")[0]
    if len(line) <= MOST_MESSAGE_CHARACTERS:
        return line
    start = line[:MOST_MESSAGE_CHARACTERS]
    # The cut may fall inside code.
    return f"{start}…{'`' * (start.count('`') % 2)}"
