"""summary.md: an audit, for a CI job's summary."""

from collections.abc import Iterable, Iterator

from draftgate import places, text
from draftgate.model import Finding, Report
from draftgate.report import job_summary, remedies
from draftgate.report.sections import sections


def render(report: Report) -> str:
    report = job_summary.without_the_folder(report)
    ending = () if report.validated else job_summary.how_to_repeat(report)
    return "\n".join([*_lines(report), *ending]) + "\n"


def _lines(report: Report) -> Iterator[str]:
    origin = report.source.tag or (report.source.commit or "")[:12]
    subject = " at ".join(filter(None, (report.project.name, origin)))
    yield f"## Audit of {text.markdown(subject)}: {report.verdict}"
    for check in (check for check in report.checks if check.kind == "audit"):
        unit = places.unit_of(check.id)
        yield from ("", text.markdown(f"{unit}: {check.reason}" if unit else check.reason))
    vulnerable = [found for found in report.findings if found.ids]
    yield from _table("What blocks", [found for found in vulnerable if found.stops_draft])
    yield from _table("Everything, without exclusions", vulnerable)
    others = (found for found in report.findings if not found.ids and not found.excepted)
    told = (f"{found.level}: {found.message} {remedies.short_advice(found)}" for found in others)
    yield from _list("Other findings", told)
    for title, items in sections(report):
        yield from _list(title, items)


def _table(title: str, findings: list[Finding]) -> Iterator[str]:
    yield from ("", f"### {title}", "")
    header = "| Package | Advisory | Severity | Through | State | Remedy |\n|---|---|---|---|---|---|"
    yield header if findings else "Nothing."
    for found in findings:
        state = "accepted" if found.excepted else "blocks" if found.stops_draft else "below the threshold"
        through = " > ".join(filter(None, (found.unit, *(found.via or ())[:-1])))
        package, ids = f"{found.package} {found.version}", ", ".join(found.ids or ())
        cells = (package, ids, found.severity or "", through, state, remedies.short_advice(found))
        yield f"| {' | '.join(map(text.markdown, cells))} |"


def _list(title: str, items: Iterable[str]) -> Iterator[str]:
    if lines := [f"- {text.markdown(item)}" for item in items]:
        yield from ("", f"### {title}", "", *lines)
