"""runtimes: the release at the ends of the range of runtimes and dependencies that it declares."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from draftgate import text
from draftgate.checks.runtimes import ends
from draftgate.checks.runtimes.lab import Lab
from draftgate.checks.runtimes.loads import Control
from draftgate.checks.runtimes.suite import Suite
from draftgate.checks.runtimes.visit import Visit
from draftgate.codes import finding
from draftgate.ecosystems.python import loaders
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import PLATFORM, Environment, Finding, Limitation, Outcome
from draftgate.products import BUILD, CASES, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs import runtimes

MOST_AT_ONCE = 3


def declare(subject: Subject) -> Iterator[Node]:
    if not subject.ecosystem.is_source:
        settings = subject.settings.runtimes
        yield Check(
            "runtimes",
            Scope.PACKAGE,
            run,
            needs=[BUILD, RUNTIME],
            uses=[CASES] if settings.tests else [],
            required=settings.strict,
            layer="deterministic",
            gives_way=False,
        )


def run(step: Step[Subject]) -> Outcome[None]:
    settings = step.subject.settings.runtimes
    has_given_wheels = step[BUILD].elsewhere and step.subject.ecosystem.name == "python"
    if settings.versions == [] and not has_given_wheels:
        return Outcome(summary="no other environment was asked for")
    main = runtimes.identify(step.subject.ecosystem.runs_on, step[RUNTIME])
    lab = _lab(step, main)
    chosen, untried = ends.choose(lab.promised, main, settings)
    if settings.versions == "ends":
        branching = filter(lab.branches_on, ends.between(lab.promised, main, chosen))
        chosen += [ends.End(runtime, "newest", is_tested=False) for runtime in branching]
    if has_given_wheels:
        from draftgate.checks.runtimes.python import given

        chosen = given.with_every_wheel(chosen, step[BUILD], main)
    suite = Suite(step, lab) if settings.tests else None
    visits = _visit(step, lab, main, chosen, suite)

    findings = _once([found for visit in visits for found in visit.findings])
    untried += [missed for visit in visits for missed in visit.untried]
    if settings.strict:
        findings += [finding("runtimes.untried", lab.declaration, *missed) for missed in untried]
    tried = [
        Environment(
            main.kind,
            visit.end.runtime.version,
            visit.end.dependencies,
            visit.evidence,
            PLATFORM,
            archive=visit.end.archive,
        )
        for visit in visits
        if visit.evidence
    ]
    missed_wheels = {end.archive for end in chosen} - {
        "",
        *(one.end.archive for one in visits if one.evidence),
    }
    limitations = [] if settings.strict else [Limitation(" ".join(missed)) for missed in untried]
    places = text.some(f"{main.kind.capitalize()} {place.version} ({place.dependencies})" for place in tried)
    return Outcome(
        findings,
        {"environments": len(tried), "tested": sum(place.evidence == "tests" for place in tried)},
        f"also on {places}" if tried else "no environment but the main one",
        [*limitations, *map(loaders.untried, sorted(missed_wheels))],
        [note for visit in visits for note in visit.notes],
        environments=tried,
    )


def _lab(step: Step[Subject], main: runtimes.Runtime) -> Lab:
    if main.kind == "node":
        from draftgate.checks.runtimes.npm import NpmLab

        return NpmLab(step, main)
    from draftgate.checks.runtimes.python import PythonLab

    return PythonLab(step, main)


def _visit(
    step: Step[Subject], lab: Lab, main: runtimes.Runtime, chosen: list[ends.End], suite: Suite | None
) -> list[Visit]:
    """Tries the ends side by side."""
    settings = step.subject.settings.runtimes
    jobs = [step.job.part(f"end-{number}") for number in range(len(chosen) + 1)]
    for job in jobs:
        job.log = []
    control = Control(lab, jobs[-1], main)
    visits = [
        Visit(end, job, lab, main, control, settings.strict) for end, job in zip(chosen, jobs, strict=False)
    ]
    try:
        with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
            list(pool.map(lambda visit: visit.run(suite), visits))
    finally:
        step.job.log += [line for job in jobs for line in job.log]
    return visits


def _wheel_of(found: Finding) -> str:
    """Two wheels that fail at one place are two faults, and only the message tells them apart."""
    return found.message if found.code == "runtimes.wheel-failed" else ""


def _once(findings: list[Finding]) -> list[Finding]:
    """Returns each fault once, though several ends may have met it, or a load and a test."""
    errors = {found.place for found in findings if found.level == "error"}
    bounds = {
        found.remedy
        for found in findings
        if found.code == "runtimes.import-failed" and found.remedy.startswith("Require")
    }
    kept = (
        found
        for found in findings
        if (found.level == "error" or found.place not in errors)
        and not (found.code == "runtimes.test-failed" and found.remedy in bounds)
    )
    return list(
        {
            (found.code, found.place, found.remedy, found.level, _wheel_of(found)): found for found in kept
        }.values()
    )
