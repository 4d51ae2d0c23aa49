"""The verdict in a sentence, and the colour of each result."""

from draftgate import text
from draftgate.model import Report
from draftgate.report.next_steps import is_release

TONES = {
    **dict.fromkeys(("PASS", "VALIDATED", "VALIDATED_WITH_LIMITATIONS"), "good"),
    **dict.fromkeys(("FAIL", "FAILED", "error", "critical", "high", "removed", "unexplained"), "bad"),
    **dict.fromkeys(
        ("BLOCKED", "INCOMPLETE", "gap", "optional", "warning", "moderate", "unknown", "generated"), "warn"
    ),
    **dict.fromkeys(("NOT_RUN", "accepted", "waived", "low", "added", "changed", "metadata"), "plain"),
}


def sentence(report: Report) -> str:
    if report.validated:
        waived = [check.id for check in report.checks if check.waiver is not None]
        result = f"Every required check passed{', or was waived' if waived else ''}."
    elif report.verdict == "FAILED":
        result = f"{_listed([check.id for check in report.checks if check.status == 'FAIL'])} failed."
    else:
        required = (check for check in report.checks if check.required and check.waiver is None)
        unfinished = [check.id for check in required if check.status != "PASS"]
        result = f"{_listed(unfinished)} did not finish." if unfinished else "Not all of the gate was run."
    if not is_release(report):
        return f"{result} `draftgate {report.command}` makes no draft."
    draft = "A local draft is ready." if report.validated else "There is no draft."
    return f"{result} {draft} Nothing was published."


def _listed(ids: list[str]) -> str:
    return f"{text.count(len(ids), 'check')} ({text.some(ids)})"
