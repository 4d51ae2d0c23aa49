"""compatibility: what users of the previous release would lose."""

import importlib
from collections.abc import Iterator

from packaging.version import Version

from draftgate import text
from draftgate.checks.compatibility import documentation, findings, steps
from draftgate.checks.compatibility.breaks import Compared
from draftgate.engine import Check, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.model import Limitation, Outcome
from draftgate.products import BUILD, CHECKOUT, COMPARISON, LOSSES, PLAIN_INSTALL, PREVIOUS, RUNTIME
from draftgate.products.losses import Losses
from draftgate.products.subject import Subject
from draftgate.source import tags

_ROLES = {"python": "wheel", "npm": "tarball"}


def declare(subject: Subject) -> Iterator[Node]:
    if subject.ecosystem.name in _ROLES:
        needs, uses = (BUILD, CHECKOUT, PREVIOUS), (RUNTIME, PLAIN_INSTALL)
        yield Check(
            LOSSES.id, Scope.PACKAGE, run, needs=needs, uses=uses, required=False, layer="deterministic"
        )


def run(step: Step[Subject]) -> Outcome[Losses]:
    subject, built, found = step.subject, step[BUILD], step[PREVIOUS]
    with_changes, role = subject.request.selects(COMPARISON.id), _ROLES[subject.ecosystem.name]
    limitations = [] if with_changes else [*map(Limitation, found.limitations)]
    if not found.archives:
        return Outcome(summary=found.why_none, limitations=limitations)
    installed = step.get(PLAIN_INSTALL)
    if installed is None or installed.refusal is not None:
        raise Blocked("This release could not be installed, so it was not compared.", "Mend `install` first.")

    previous, earlier = found.archives[0].version, [labelled.archive for labelled in found.archives]
    old, new = (tags.version_of(written) or Version("0") for written in (previous, built.version))
    size, breaks_in = steps.size(old, new), subject.settings.compatibility.breaks_in
    is_strict = not steps.may_break(size, breaks_in)
    pages = documentation.pages(step[CHECKOUT], built.name, previous, earlier)
    # Only now, since griffe is slow to load and a first release has no use for it.
    ecosystem = importlib.import_module(f"{__name__}.{subject.ecosystem.name}")
    compared: Compared = ecosystem.compare(step, pages, is_strict=is_strict)

    breaks = sorted(compared.breaks, key=lambda each: each.name)
    forbidden = [each for each in breaks if is_strict and each.is_offered and not each.doubt]
    others = [each for each in breaks if not is_strict or not each.is_offered or each.doubt]
    has_a_code = with_changes and any(archive.role == role for archive in earlier)
    left = [each for each in others if has_a_code and each.in_changes and not each.doubt]
    listed = [each for each in others if not (has_a_code and each.in_changes and not each.doubt)]
    names = {
        name: each.file
        for each in left
        if each.in_changes == "name"
        for name in (each.listed_as or each.name).split("\n")
    }
    counted = [text.count(number, noun[:-1]) for noun, number in compared.examined.items() if number]
    kind = f", a {size} step" if size else ""
    summary = (
        f"since {previous}{kind}: {text.count(len(breaks), 'break')} in {', '.join(counted) or 'nothing'}"
    )
    return Outcome(
        [
            *findings.errors(forbidden, previous, str(size), steps.next_that_may_break(old, breaks_in)),
            *findings.warnings(listed, previous, role),
        ],
        compared.examined | {"breaks": len(breaks)},
        summary,
        [*limitations, *map(Limitation, compared.limitations)],
        product=Losses(compared.tried, names, {each.name for each in forbidden}),
    )
