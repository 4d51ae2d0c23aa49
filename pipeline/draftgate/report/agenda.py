"""What a review asks a person to decide. The same report always gives the same items."""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from draftgate import text
from draftgate.model import FileChange, Finding, PublishedFile, Report
from draftgate.report import remedies
from draftgate.report.grouping import grouped
from draftgate.report.subjects import Fact, Facts

# These are measured against the previous release, so the same words are about something new.
_OF_CHANGES = ("changes.", "compatibility.")


class Exhibit(NamedTuple):
    title: str
    quoted: str = ""
    """A difference, a list or a document."""
    fact: Fact = frozenset()


class Item(NamedTuple):
    id: str
    """It goes into the public approval, so it names no file."""
    question: str
    entries: list[Exhibit]
    more: Sequence[Exhibit] = ()
    """Shown when the reviewer asks for it."""
    subject: Sequence[Fact] = ()
    """All that the decision rests on. An item that has none is asked at every release."""


def items(report: Report, notes: str) -> list[Item]:
    open_warnings = (found for found in report.findings if found.level == "warning" and not found.excepted)
    warnings = grouped(open_warnings, lambda found: found.code)
    surprises, facts = [code for code in warnings if code.startswith(_OF_CHANGES)], Facts(report)
    return [
        *(_warning(code, warnings[code], facts)._replace(subject=()) for code in surprises),
        *_changes(report),
        _files(report, facts),
        *_generated(report, facts),
        *(_warning(code, found, facts) for code, found in warnings.items() if code not in surprises),
        *_exceptions(report, facts),
        *_limitations(report, facts),
        *_manual_steps(report),
        Item("notes", "Are these the right release notes?", [Exhibit("notes.md", notes.strip())]),
    ]


def _limitations(report: Report, facts: Facts) -> Iterator[Item]:
    excused = {one.message: one.subject for one in report.limitation_records if one.kind == "check"}
    gaps = {check.id: [found for found in check.findings if found.stops_draft] for check in report.checks}
    for number, message in enumerate(report.limitations, 1):
        # A waiver's words stay the same, whatever it comes to cover.
        covered = gaps.get(excused.get(message, ""), [])
        entries = [Exhibit(message, "\n".join(f"{found.place}: {found.message}" for found in covered))]
        expiries = [
            one.expires for one in report.exceptions if one.kind == "waiver" and one.reason in message
        ]
        subject = [facts.of([message], expiries), *facts.of_findings(covered)]
        yield Item(
            f"limitation:{number}", "Can the release go out with this limitation?", entries, (), subject
        )


def _manual_steps(report: Report) -> Iterator[Item]:
    for check in report.checks:
        for number, step in enumerate(check.steps, 1):
            entries = [Exhibit(f"Do: {step.action}"), Exhibit(f"Expect: {step.expect}")]
            yield Item(f"{check.id}:{number}", "Did you do this, and see that?", entries)


def _warning(code: str, findings: list[Finding], facts: Facts) -> Item:
    subject = list(facts.of_findings(findings))
    entries = [
        Exhibit(f"{found.place}: {found.message}", found.detail, fact)
        for found, fact in zip(findings, subject, strict=True)
    ]
    entries.append(Exhibit(remedies.short_advice(findings[0])))
    return Item(f"warning:{code}", "Can the release go out with this warning?", entries, subject=subject)


def _changes(report: Report) -> Iterator[Item]:
    if (comparison := report.comparison) is None:
        return

    def title(file: FileChange) -> str:
        sizes = (text.size(size) for size in (file.size_before, file.size_after) if size is not None)
        return f"{file.change:<8}{file.where} ({' to '.join(sizes)})"

    order = ("changed", "removed", "added")
    files = sorted(
        comparison.files, key=lambda file: (order.index(file.change), file.where.startswith("sdist"))
    )
    counts = collections.Counter(str(file.change) for file in files)
    summary = "".join(f"{counts[kind]:,} {kind}, " for kind in order) + f"{comparison.unchanged:,} the same"
    yield Item(
        "changes",
        f"Are these the changes since {comparison.previous} that you expect?",
        [Exhibit(summary), *(Exhibit(title(file)) for file in files)],
        [Exhibit(title(file), file.diff) for file in files if file.diff],
    )


def _files(report: Report, facts: Facts) -> Item:
    entries, subject = [], []
    left_out = {name for package in report.packages if package.left_out for name in package.archives}
    for asset in (asset for asset in report.artifacts if asset.name not in left_out):
        files = [file for file in report.files if file.archive == asset.name]
        origins = collections.Counter(file.origin or "not examined" for file in files)
        counted = ", ".join(
            f"{number:,} {'from the commit' if origin == 'commit' else origin}"
            for origin, number in origins.items()
        )
        use = ", not for an index" if asset.name in report.other_assets else ""
        title = f"{asset.name} ({text.size(asset.size)}{use}): {counted}"
        subject.append(facts.of([asset.name, use, *sorted(f"{file.where} {file.origin}" for file in files)]))
        entries.append(Exhibit(title, "\n".join(_top_level(files)), subject[-1]))
    for one in (one for one in report.packages if one.left_out):
        subject.append(facts.of([one.left_out], [one.name]))
        entries.append(Exhibit(f"{one.name} {one.version} is left out: {one.left_out}", fact=subject[-1]))
    # An archive that is gone is news too.
    subject.append(facts.of(sorted(asset.name for asset in report.artifacts)))
    if report.comparison is None:
        why = next((check.reason for check in report.checks if check.kind == "changes"), "it was not planned")
        entries.append(Exhibit(f"There is no comparison with an earlier release ({why})."))
        # No other item would show that a file's content has changed.
        subject.append(facts.of([], sorted(file.sha256 for file in report.files)))
    listed = [Exhibit(f"{file.where} ({text.size(file.size)}, {file.origin})") for file in report.files]
    return Item("files", "Should all of this be published?", entries, listed, subject)


def _top_level(files: list[PublishedFile]) -> Iterator[str]:
    folders: dict[str, list[int]] = {}
    loose = []
    for file in files:
        top, slash, _ = file.path.partition("/")
        if slash:
            folders.setdefault(top, []).append(file.size)
        else:
            loose.append(top)
    for top, sizes in sorted(folders.items(), key=lambda pair: -sum(pair[1])):
        yield f"{top}/: {text.count(len(sizes), 'file')}, {text.size(sum(sizes))}"
    if loose:
        yield text.some(loose, 30)


def _generated(report: Report, facts: Facts) -> Iterator[Item]:
    """Yields one item. It shows each text once for both archives, and binary files by what made them."""

    def kind(file: PublishedFile) -> tuple[str, str]:
        excepted = "unexplained, and accepted by an exception"
        return (
            file.sha256 if file.diff else "",
            f"made by {file.made_by}" if file.origin == "generated" else excepted,
        )

    alike = grouped((file for file in report.files if file.origin in ("generated", "unexplained")), kind)
    entries = []
    for (text_digest, maker), files in sorted(alike.items(), key=lambda pair: not pair[0][0]):
        places = list(dict.fromkeys(file.where for file in files))
        fact = facts.of([maker, *places], [file.sha256 for file in files])
        if text_digest:
            entries.append(Exhibit(f"{', '.join(places)}: {maker}", files[0].diff, fact))
        else:
            entries.append(Exhibit(f"{text.count(len(places), 'file')}: {maker}", "\n".join(places), fact))
    if entries:
        question = "These files are not the commit's. Are they what the build should make?"
        yield Item("generated", question, entries, subject=[entry.fact for entry in entries])


def _exceptions(report: Report, facts: Facts) -> Iterator[Item]:
    """Yields an item for each reason. A waiver is asked about as the limitation that it makes."""
    covered = grouped((found for found in report.findings if found.excepted), lambda found: found.exception)
    for number, (reason, findings) in enumerate(covered.items(), 1):
        places = "\n".join(dict.fromkeys(f"{found.code} at {found.place}" for found in findings))
        entries, subject = [Exhibit(f"Reason: {reason}", places)], list(facts.of_findings(findings))
        for entry in report.exceptions:
            if entry.reason == reason and entry.state == "used":
                expiry = f"until {entry.expires}" if entry.expires else "with no expiry"
                subject.append(facts.of([], [entry.kind, entry.subject, entry.expires]))
                entries.append(Exhibit(f"[[{entry.kind}]] {entry.subject}, {expiry}", fact=subject[-1]))
        yield Item(f"exception:{number}", "Does this reason still hold?", entries, subject=subject)
