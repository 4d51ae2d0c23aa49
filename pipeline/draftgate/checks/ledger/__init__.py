"""ledger: every requirement is listed once, and each claimed pass has evidence of its layer in this run."""

import collections
import datetime
import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems import evidence
from draftgate.ecosystems.evidence import Ending
from draftgate.engine import Check, Key, Node, Scope, Step
from draftgate.errors import Blocked, suggest
from draftgate.model import CheckResult, Finding, Layer, Limitation, Observation, Outcome
from draftgate.policy.ledger import Requirement
from draftgate.policy.settings import LedgerSettings
from draftgate.policy.verdict import Judge
from draftgate.products import CHECKOUT
from draftgate.products.subject import Subject
from draftgate.source.checkout import Checkout

MAX_DOCUMENT_BYTES = 32 << 20


class Evidence(NamedTuple):
    result: CheckResult
    cases: list[Mapping[str, Ending]]


def declare(subject: Subject) -> Iterator[Node]:
    if settings := subject.settings.ledger:
        work = functools.partial(run, settings=settings)
        yield Check("ledger", Scope.PACKAGE, work, needs=[CHECKOUT], uses=_sources(subject))


def _sources(subject: Subject) -> list[Key[Any]]:
    """Returns the checks that the ledger names, and those whose cases it may name."""
    ledger = subject.policy.ledger
    named = [name for requirement in ledger for name in requirement.checks if name != "ledger"]
    layers = {requirement.layer for requirement in ledger if requirement.cases}
    named += [name for name, layer in _with_cases(subject).items() if layer in layers]
    return [*map(Key, named)]


def _with_cases(subject: Subject) -> dict[str, Layer]:
    """Returns the layer of each check whose product is how its cases ended."""
    lanes = {f"lane:{name}": lane.layer for name, lane in subject.settings.lanes.items()}
    return {"tests": "deterministic", **lanes}


def run(step: Step[Subject], settings: LedgerSettings) -> Outcome[None]:
    subject, checkout, ledger = step.subject, step[CHECKOUT], step.subject.policy.ledger
    judge, with_cases = Judge(subject.policy, datetime.date.today()), _with_cases(subject)
    planned = [name for name in dict.fromkeys(step.checks) if name != "ledger"]
    seen = {
        key.id: _evidence(judge, step.observed(key), has_cases=key.id in with_cases)
        for key in _sources(subject)
        if key.id in planned and step.observed(key)
    }
    times = collections.Counter(requirement.id.lower() for requirement in ledger)
    remedy = f"Add it to {settings.file}."
    findings = [
        finding("ledger.omitted", where, f"{name} is required, but is not in the ledger.", remedy, line=line)
        for name, (where, line) in _required(checkout, settings).items()
        if name.strip().lower() not in times
    ]
    if not ledger and not findings:
        raise Blocked(f"{settings.file} lists no requirement.", "Add a [[requirement]] entry.")
    for requirement in ledger:
        where = f"{checkout.prefix}{settings.file}!{requirement.id}"
        if times[requirement.id.lower()] > 1:
            message = "This requirement is listed more than once."
            findings.append(finding("ledger.duplicate", where, message, "Keep one entry."))
        findings += _judge(requirement, where, seen, planned)
    still_open = [requirement.id for requirement in ledger if requirement.status == "open"]
    examined = {"requirements": len(ledger), "open": len(still_open)}
    summary = f"{text.count(len(ledger), 'requirement')}, {len(still_open):,} of them open"
    limitation = Limitation(f"The ledger has {text.count(len(still_open), 'open requirement')}.")
    return Outcome(list(dict.fromkeys(findings)), examined, summary, [limitation] if still_open else [])


def _evidence(judge: Judge, observed: list[Observation], *, has_cases: bool) -> Evidence:
    """The root's ledger takes a check of several packages by its worst result, with the cases of all."""
    worst = min(map(judge.check, observed), key=lambda result: result.status == "PASS")
    return Evidence(worst, [seen.outcome.product or {} for seen in observed if has_cases])


def _required(checkout: Checkout, settings: LedgerSettings) -> dict[str, tuple[str, int | None]]:
    found: dict[str, tuple[str, int | None]] = dict.fromkeys(
        settings.ids, (checkout.prefix + settings.file, None)
    )
    for pattern in settings.documents:
        named = [
            (name[0], checkout.prefix + path, number)
            for path in checkout.project_files()
            if text.matches_path(pattern, path) and (checkout.project / path).is_file()
            for number, line in enumerate(_lines(checkout, path), 1)
            for name in re.finditer(settings.pattern, line)
        ]
        if not named:
            remedy = "Mend `documents` or `pattern` under [tool.draftgate.ledger]."
            raise Blocked(f"No requirement's id is in {pattern}.", remedy)
        for name, path, number in named:
            found.setdefault(name, (path, number))
    return found


def _lines(checkout: Checkout, path: str) -> list[str]:
    try:
        return text.read(checkout.project / path, MAX_DOCUMENT_BYTES).split("\n")
    except ValueError as error:
        raise Blocked(
            f"{path} cannot be read: {error}.", "Leave it out of `documents` under [tool.draftgate.ledger]."
        ) from error


def _judge(
    requirement: Requirement, where: str, seen: Mapping[str, Evidence], planned: list[str]
) -> Iterator[Finding]:
    if requirement.status == "open":
        message = "This requirement is not claimed to be met."
        yield finding("ledger.open", where, message, "Meet it, or release without it.")
    elif not requirement.checks and not requirement.cases:
        remedy = 'Name its `checks` or `cases`, or set `status = "open"`.'
        yield finding("ledger.unproven", where, "It is tied to no check and no case.", remedy)
    else:
        remedy = 'Supply that evidence, or set `status = "open"`.'
        for why in _lacks(requirement, seen, planned):
            yield finding("ledger.unproven", where, f"It is claimed to pass, but {why}", remedy)


def _lacks(requirement: Requirement, seen: Mapping[str, Evidence], planned: list[str]) -> Iterator[str]:
    layer = requirement.layer
    for name in requirement.checks:
        if name not in seen:
            yield f"there is no check `{name}`. {suggest(name, planned)}"
        elif seen[name].result.layer != layer:
            yield f"`{name}` is {seen[name].result.layer} evidence, not {layer}."
        elif seen[name].result.status != "PASS":
            yield f"`{name}` is {seen[name].result.status} in this run."
        elif name == "upgrade" and not seen[name].result.examined:
            yield "`upgrade` had no release to upgrade from."
    sources = [
        cases
        for name, source in seen.items()
        if source.result.layer == layer and name in (requirement.checks or seen)
        for cases in source.cases
    ]
    for pattern in requirement.cases:
        if (ending := evidence.ending_of(pattern, *sources)) != "passed":
            was = "failed" if ending == "failed" else f"was {ending}"
            yield f"the case {pattern} {was} in this run's {layer} layer."
