"""The verdict in a sentence, and what to do next."""

from typing import NamedTuple

from draftgate import text
from draftgate.model import Report

TONES = {
    **dict.fromkeys(("PASS", "VALIDATED", "VALIDATED_WITH_LIMITATIONS"), "good"),
    **dict.fromkeys(("FAIL", "FAILED", "error", "critical", "high", "removed", "unexplained"), "bad"),
    **dict.fromkeys(("BLOCKED", "INCOMPLETE", "gap", "warning", "moderate", "unknown", "generated"), "warn"),
    **dict.fromkeys(("NOT_RUN", "accepted", "low", "added", "changed", "metadata"), "plain"),
}


class Step(NamedTuple):
    words: str
    command: str = ""


def is_release(report: Report) -> bool:
    return report.command in ("check", "merge")


def is_rehearsal(report: Report) -> bool:
    return is_release(report) and report.source.tag is None


def sentence(report: Report) -> str:
    if report.validated:
        waived = [check.id for check in report.checks if check.waiver is not None]
        result = f"Every required check passed{', or was waived' if waived else ''}."
    elif report.verdict == "FAILED":
        result = f"{_listed([check.id for check in report.checks if check.status == 'FAIL'])} failed."
    else:
        unfinished = _unfinished(report)
        result = f"{_listed(unfinished)} did not finish." if unfinished else "Not all of the gate was run."
    if not is_release(report):
        return f"{result} `draftgate {report.command}` makes no draft."
    draft = "A local draft is ready." if report.validated else "There is no draft."
    return f"{result} {draft} Nothing was published."


def next_steps(report: Report) -> list[Step]:
    if not report.validated:
        return [_repair(report), _again(report)]
    if report.command == "build":
        return [Step("Check these archives on each platform.", "draftgate check --artifacts RUN/artifacts")]
    if not is_release(report):
        return [Step("Nothing here stops a release. Before one, run the whole gate.", "draftgate check")]
    if is_rehearsal(report):
        words = "This run has no tag, so it is a rehearsal, which `draftgate draft` refuses. To release, run:"
        return [Step(words, "draftgate check --tag TAG")]
    return [
        Step("Read this page, and record your review.", "draftgate review RUN"),
        Step("Upload it. This only makes a draft.", "draftgate draft RUN --to github"),
        Step("Publish the draft yourself."),
    ]


def _repair(report: Report) -> Step:
    if report.verdict == "FAILED":
        return Step(f"Mend the errors{', and commit' if report.source.commit else ''}. Each has its remedy.")
    return Step("Let every required check finish. Each one that did not says why.")


def _again(report: Report) -> Step:
    if report.command == "merge":
        return Step("Check each platform again, and join the runs.", "draftgate merge RUN...")
    return Step("Run it again, with the same options.", f"draftgate {report.command}")


def _unfinished(report: Report) -> list[str]:
    return [
        check.id
        for check in report.checks
        if check.required and check.status != "PASS" and check.waiver is None
    ]


def _listed(ids: list[str]) -> str:
    return f"{text.count(len(ids), 'check')} ({text.some(ids)})"
