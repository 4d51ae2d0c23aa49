"""Exceptions and waivers, with their expiry as it stood on the day of the run."""

import datetime
from typing import NamedTuple

from draftgate import text
from draftgate.model import ExceptionRecord, Report
from draftgate.policy.verdict import EXPIRY_WARNING_DAYS

_STANDINGS = {"expired": "Expired", "unused": "Unused", "unjudged": "Not judged", "used": "In use"}
_TONES = {
    "Expired": "bad",
    "Expires soon": "warn",
    "Unused": "warn",
    "Not judged": "plain",
    "In use": "plain",
}


class ExceptionRow(NamedTuple):
    entry: ExceptionRecord
    standing: str
    tone: str
    time_left: str


def rows(report: Report) -> list[ExceptionRow]:
    """Returns a row for each entry, the most urgent first."""
    listed = (_row(entry, _days_between(report.created, entry.expires)) for entry in report.exceptions)
    return sorted(listed, key=lambda row: (list(_TONES).index(row.standing), row.entry.expires or "never"))


def _row(entry: ExceptionRecord, days: int | None) -> ExceptionRow:
    standing = _STANDINGS[entry.state]
    if entry.state == "used" and days is not None and days <= EXPIRY_WARNING_DAYS:
        standing = "Expires soon"
    if days is None:
        time_left = ""
    elif days == 0:
        time_left = "the day of the run"
    else:
        time_left = f"{text.count(abs(days), 'day')} {'after' if days > 0 else 'before'} the run"
    return ExceptionRow(entry, standing, _TONES[standing], time_left)


def _days_between(created: str, expires: str | None) -> int | None:
    try:
        return (datetime.date.fromisoformat(expires or "") - datetime.date.fromisoformat(created[:10])).days
    except ValueError:
        return None
