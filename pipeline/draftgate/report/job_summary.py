"""What a CI job's summary tells of a failed run. The run's folder is gone by the time someone reads it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from draftgate import text
from draftgate.errors import GateError
from draftgate.model import CheckResult, Finding, Report
from draftgate.report import finding_lines, next_steps, remedies
from draftgate.report.grouping import grouped
from draftgate.report.standing import gravest_first
from draftgate.scan.redaction import mask_message

MOST_CHARACTERS = 200_000
"""GitHub drops a step's whole summary above 1 MiB, and a character may take four bytes."""
_LOG = re.compile(r"\blogs/[\w./-]+\.log\b")
_OWN_LOG = "the log of your own run"


def append(path: Path, lines: Iterable[str]) -> None:
    with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(f"{line}\n" for line in lines)


def without_the_folder(report: Report) -> Report:
    """Returns the report with no pointer to its logs, and no witness, which would need its archives."""

    def finding(found: Finding, check: CheckResult) -> Finding:
        where = check.id if _LOG.fullmatch(found.where) else found.where
        message, remedy = (_LOG.sub(_OWN_LOG, words) for words in (found.message, found.remedy))
        return replace(found, where=where, message=message, remedy=remedy, witness="")

    checks = [replace(one, findings=[finding(found, one) for found in one.findings]) for one in report.checks]
    return replace(report, checks=checks)


def of_error(command: str, error: GateError) -> list[str]:
    words = mask_message(f"{error.message}\n{error.remedy}")
    return [f"## `draftgate {command}` could not run", "", *_quoted(words.split("\n")), ""]


def of_run(report: Report) -> list[str]:
    report = without_the_folder(report)
    origin = report.source.tag or (report.source.commit or "")[:12]
    subject = text.markdown(" at ".join(filter(None, (report.project.name, origin))))
    lines = [f"## `draftgate {report.command}` of {subject}: {report.verdict}", *how_to_repeat(report)]
    stopping = (one.found for one in gravest_first(report) if one.standing in ("error", "gap", "optional"))
    alike = list(grouped(stopping, lambda found: (found.code, found.message, found.detail)).values())
    room = MOST_CHARACTERS
    for number, same in enumerate(alike):
        told = [*_finding(same)]
        if (room := room - sum(map(len, told))) < 0:
            lines += ["", f"There is no room for {len(alike) - number:,} more. The command above shows all."]
            break
        lines += told
    return [*lines, *(line for notice in report.notices for line in ("", _prose(notice))), ""]


def how_to_repeat(report: Report) -> list[str]:
    step = next_steps.repeat_elsewhere(report)
    return ["", step.sentence, "", *_quoted([step.command]), "", " ".join(map(_prose, step.notes))]


def _finding(same: list[Finding]) -> Iterator[str]:
    first, places = same[0], text.some(dict.fromkeys(found.place for found in same), 20)
    yield from ("", f"### {first.level} `{first.code}`: {text.markdown(places)}", "", _prose(first.message))
    if evidence := finding_lines.excerpt(first, verbose=False):
        yield from ("", *_quoted(evidence))
    yield from ("", f"**Remedy.** {_prose(remedies.advice(first))}")
    if entries := remedies.entries(same[:20]):
        yield from ("", f"{remedies.ENTRY_LEAD}:", "", *_quoted("\n\n".join(entries).split("\n")))


def _prose(words: str) -> str:
    """What stands between two backticks stays code, in which Markdown reads nothing."""
    parts = re.split(r"(`[^`\\]+`)", text.one_line(words.replace("\n", " ")))
    return "".join(part if number % 2 else _escaped(part) for number, part in enumerate(parts))


def _escaped(words: str) -> str:
    return " " * words.startswith(" ") + text.markdown(words)


def _quoted(lines: Iterable[str]) -> Iterator[str]:
    """An indented block has no closing mark that its text could forge."""
    return (f"    {text.one_line(line):.1000}" for line in lines)
