"""tests: the project's own tests, against what is released."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from draftgate import text
from draftgate.checks.tests import lacking
from draftgate.codes import finding
from draftgate.ecosystems.evidence import Cases
from draftgate.ecosystems.failed_setup import SetupFailed
from draftgate.ecosystems.junit import clear_junit, with_junit
from draftgate.ecosystems.protocol import ImportOrigins, TestRun
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import PLATFORM, Environment, Finding, Isolation, Limitation, Outcome
from draftgate.policy import shell_syntax
from draftgate.products import BUILD, CASES, RUNTIME, attempts
from draftgate.products.attempts import Tried
from draftgate.products.subject import Subject
from draftgate.programs import isolation, runtimes
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job

_UNUSED = "The tests imported no module of the wheel."
_SETTINGS = attempts.SETTINGS


def declare(subject: Subject) -> Iterator[Node]:
    # The tests are the longest path.
    yield Check(CASES.id, Scope.ENVIRONMENT, run, needs=[BUILD, RUNTIME], layer="deterministic", priority=1)


def run(step: Step[Subject]) -> Outcome[Cases]:
    """Runs the tests as often as was asked. The product is how each test ended."""
    settings, repeat = step.subject.settings, step.subject.request.repeat
    for command in (*settings.tests.setup, settings.tests.command):
        shell_syntax.refuse(command)
    network = isolation.choose(settings.isolation) if settings.tests.isolated else None
    tries, repeated = attempts.repeated(step.job, "tests", repeat, lambda job: _try(step, job, network))
    worst = min(tries, key=lambda tried: (_failure(tried.result) is None, tried.counts.passed))
    counts, result = worst.counts, worst.result
    examined = {
        "tests": counts.passed + len(counts.failed) + counts.skipped,
        "passed": counts.passed,
        "failed": len(counts.failed),
        "skipped": counts.skipped,
    }
    if counts.deselected:
        examined["deselected"] = counts.deselected
    if origins := result.origins:
        examined["modules_from_wheel"] = origins.from_wheel
        examined["modules_from_checkout"] = len(origins.replacing) + len(origins.beside)
    subject = "the unpacked snapshot" if step[BUILD].is_snapshot else result.subject
    summary = f"{counts.passed:,} passed, {counts.skipped:,} skipped, against {subject}"
    summary += f", by `{result.command}`" if result.is_a_session else ""
    summary += attempts.circumstances(counts.deselected, repeat, network)
    limitations = [] if _failure(result) else [*map(Limitation, _limitations(result))]
    cases = Cases(repeated.product or {})
    cases.were_run_by_a_session = result.is_a_session
    outcome = Outcome(
        repeated.findings,
        examined,
        summary,
        limitations,
        list(result.notices),
        cases,
        attempts=repeated.attempts,
        isolation=network,
    )
    if not counts.passed and not counts.failed:
        return outcome
    runtime = runtimes.identify(step.subject.ecosystem.runs_on, step[RUNTIME])
    place = Environment(
        runtime.kind, runtime.version, "locked" if result.is_locked else "newest", "tests", PLATFORM
    )
    return replace(outcome, environments=[place])


def _try(step: Step[Subject], job: Job, network: Isolation | None) -> Tried:
    source, settings = step[BUILD].source, step.subject.settings.tests
    workplace = source.copy(job.folder())
    junit = workplace.project / settings.junit if settings.junit else None
    if junit:
        clear_junit(junit, workplace.root)
    boundary = Boundary(network) if network else None
    try:
        result = attempts.run_tests(step, job, workplace, settings, boundary, step.under_way)
    except SetupFailed as error:
        return Tried([_setup_failure(step, error)], error.run, {})
    result = result._replace(counts=with_junit(result.counts, junit))
    failure = _failure(result)
    is_failed = failure is not None and failure.code == "tests.failed"
    if failure and is_failed and (hint := lacking.remedy(result.command, result.done.output, settings)):
        # Once some tests pass, the words may be those of a test that is about such an error.
        is_sure = not (result.counts and result.counts.passed)
        failure = replace(failure, remedy=hint if is_sure else f"{failure.remedy} {hint}")
    if failure and result.others:
        theirs = text.some((f"`{command}`" for command in result.others), 8)
        remedy = (
            f"{failure.remedy} The project's own ways to test, each of which can be the `command`: {theirs}."
        )
        failure = replace(failure, remedy=remedy)
    findings = [failure] if failure else []
    if result.origins:
        findings += [found for found in _origins(result.origins) if not failure or found.level == "error"]
    message = f"The tests{' or their setup' if settings.setup else ''} changed or deleted this tracked file."
    remedy = "Let them write to a temporary folder, stop tracking the file, or commit it as they leave it."
    changed = (path for path in workplace.differences(source) if workplace.root / path != junit)
    findings += [finding("tests.altered-files", path, message, remedy) for path in changed]
    return Tried(findings, result, result.counts.cases if result.counts else {})


def _setup_failure(step: Step[Subject], error: SetupFailed) -> Finding:
    subject, remedy = step.subject, error.remedy
    if error.has_a_status:
        needs = "`env` or `dependencies`" if subject.ecosystem.language == "python" else "`env`"
        remedy = f"Read {step.job.log_name}, and mend the command. "
        remedy += f"What it lacks goes in {needs} under {_SETTINGS}."
        remedy = lacking.remedy(error.run.command, error.run.done.output, subject.settings.tests) or remedy
        if subject.request.repeat > 1:
            remedy += (
                " It runs before every attempt, so it must work on a database that it has set up before."
            )
    code = "tests.setup-failed" if error.has_a_status else "tests.setup-incomplete"
    message = f"{error.message} No test was run."
    return finding(code, error.run.command, message, remedy, detail=error.run.done.tail(8))


def _origins(origins: ImportOrigins) -> Iterator[Finding]:
    """Yields what speaks against the wheel having been tested."""
    yield from attempts.source_imported("tests", origins.replacing)
    yield from attempts.source_imported("tests", origins.beside, "warning")
    if origins.has_modules and not origins.was_recorded:
        message = (
            "No Python of the test environment ran to its end, so nothing shows that the wheel was tested."
        )
        remedy = (
            "Let `tests.command` be the runner or the session itself, and let that use the `python` on PATH."
        )
        yield finding("tests.no-evidence", "wheel", message, remedy)
    elif _is_unused(origins):
        yield finding("tests.wheel-unused", "wheel", _UNUSED, "Add a test that uses the package.")


def _is_unused(origins: ImportOrigins) -> bool:
    ran_something = origins.from_wheel or origins.replacing or origins.beside
    return origins.has_modules and origins.was_recorded and not ran_something


def _limitations(result: TestRun) -> Sequence[str]:
    if result.origins and result.origins.replacing:
        return ["The tests ran some code from the checkout in place of the wheel."]
    return [_UNUSED] if result.origins and _is_unused(result.origins) else result.limitations


def _failure(result: TestRun) -> Finding | None:
    """Returns why the run is no pass, or None if it is one."""
    done, command, counts = result.done, result.command, result.counts
    ended = f"The test command {done.describe()}."
    if counts and counts.failed:
        failed, names = f"{text.count(len(counts.failed), 'test')} failed", text.some(counts.failed, 3)
        # Passes are counted at the end of a run, so one that was cut short may show none.
        if done.exit_code is None:
            message = f"{failed}: {names}. {ended}"
        elif counts.unfinished and not counts.passed:
            message = f"{failed}: {names}. The tests did not run to the end: {counts.unfinished}."
        else:
            message = f"{failed} and {counts.passed:,} passed: {names}"
        remedy = (
            "Read logs/tests.log. If they pass in your working tree, the archive or the commit lacks "
            f"something, or they need {result.needs} under {_SETTINGS}."
        )
        return finding("tests.failed", counts.failed[0], message, remedy, detail=done.tail(8))
    if done.exit_code is None:
        remedy = f"Find the test that hangs, or raise `timeout` under {_SETTINGS}."
        return finding("tests.incomplete", command, ended, remedy, detail=done.tail(4))
    if not done.ok and re.search(r"Required test coverage|Coverage failure", done.output):
        message = "The tests missed their coverage threshold."
        remedy = (
            "Coverage may be measuring the checkout, not the wheel. Give pytest `--cov-fail-under=0`, in "
            f"`command` under {_SETTINGS}, or in the session that it names."
        )
        return finding("tests.failed", command, message, remedy, detail=done.tail(8))
    if not done.ok and not result.found_no_tests:
        remedy = f"Read logs/tests.log. If something is missing, set {result.needs} under {_SETTINGS}."
        return finding("tests.failed", command, ended, remedy, detail=done.tail(8))
    if counts is None:
        message = "The test command exited with status 0, but no test runner that we know gave a result."
        remedy = (
            f"{result.to_start} in `command` under {_SETTINGS}. Or let the runner write JUnit XML, and name "
            f"it in `junit` under {_SETTINGS}."
        )
    elif counts.unfinished:
        message = f"The tests did not run to the end: {counts.unfinished}."
        remedy = (
            "Read logs/tests.log for where they stopped. If they did not, let the runner print its usual "
            f"summary, or name its JUnit XML in `junit` under {_SETTINGS}."
        )
    elif not counts.passed:
        left_out, how = (counts.skipped, "skipped") if counts.skipped else (counts.deselected, "deselected")
        message = f"All {text.count(left_out, 'test')} were {how}." if left_out else "No test was found."
        remedy = (
            f"Say how to run the tests with `command`, and what they need with {result.needs}, under "
            f"{_SETTINGS}. A project without tests can waive this check, as with `--waive 'tests=WHY'`."
        )
    else:
        return None
    return finding("tests.no-evidence", command, message, remedy, detail=done.tail(4))
