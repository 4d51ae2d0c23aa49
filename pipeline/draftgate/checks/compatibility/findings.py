"""Tells the breaks: an error for each that the version forbids, and three lists for the reviewer."""

from collections.abc import Iterator, Sequence

from draftgate import text
from draftgate.checks.compatibility.breaks import Break
from draftgate.codes import finding
from draftgate.model import Finding
from draftgate.report.grouping import grouped

MOST_APART = 5


def errors(breaks: Sequence[Break], previous: str, step: str, instead: str) -> Iterator[Finding]:
    """Yields an error for each name, or one for all of a class or module that has many."""
    for kind, mend in (
        ("removed", "Bring it back, if only as an alias"),
        ("changed", "Let the old way work"),
    ):
        remedy = f"{mend}, or release this as {instead}: a {step} release may break nothing."
        own = (found for found in breaks if found.kind == kind)
        for owner, siblings in grouped(own, lambda found: found.owner or found.name).items():
            if len(siblings) <= MOST_APART:
                for found in siblings:
                    message = f"Since {previous}, {found}."
                    yield finding(f"compatibility.{kind}", found.name, message, remedy, witness=found.witness)
                continue
            message = f"Since {previous}, {siblings[0]}. {len(siblings) - 1:,} more in {owner} are {kind}."
            detail, witness = "\n".join(map(str, siblings)), siblings[0].witness
            yield finding(f"compatibility.{kind}", owner, message, remedy, detail=detail, witness=witness)


def warnings(breaks: Sequence[Break], previous: str, where: str) -> Iterator[Finding]:
    certain = [found for found in breaks if not found.doubt]
    lists = {
        "allowed": (
            [found for found in certain if found.is_offered],
            "which this step of the version allows",
            "Say so in the notes.",
        ),
        "unconfirmed": (
            [found for found in breaks if found.doubt and found.is_offered],
            "which no harmless command can confirm",
            "Check that the old use still works.",
        ),
        "unoffered": (
            [found for found in certain if not found.is_offered],
            "in what users could reach but were not offered",
            "If people use it all the same, keep it or say so in the notes.",
        ),
    }
    for code, (listed, which, remedy) in lists.items():
        if listed:
            counted = text.count(len(listed), "possible break" if code == "unconfirmed" else "break")
            message = f"{counted} since {previous}, {which}: {text.some((each.name for each in listed), 3)}."
            lines = (f"{found} ({found.doubt})" if found.doubt else str(found) for found in listed)
            witness = "" if code == "unconfirmed" else listed[0].witness
            yield finding(
                f"compatibility.{code}", where, message, remedy, detail="\n".join(lines), witness=witness
            )
