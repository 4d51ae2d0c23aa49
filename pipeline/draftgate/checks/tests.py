"""tests: the project's own tests, against the installed archive."""

import re
from collections.abc import Iterator

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems.evidence import TestCounts, read_junit
from draftgate.ecosystems.protocol import Built, Ecosystem, TestRun
from draftgate.model import Finding, Outcome
from draftgate.policy.settings import TestSettings
from draftgate.tools.job import Job

_NO_TESTS_COLLECTED = 5
_SETTINGS = "[tool.draftgate.tests]"


def run(job: Job, ecosystem: Ecosystem, settings: TestSettings, built: Built) -> Outcome[None]:
    workplace = built.source.copy(job.folder())
    junit = workplace.project / settings.junit if settings.junit else None
    # Results that were committed are no evidence of this run.
    if junit and junit.is_file() and junit.resolve().is_relative_to(workplace.root):
        junit.unlink(missing_ok=True)
    result = ecosystem.run_tests(job, built, workplace)
    counts = result.counts
    if junit:
        recorded = read_junit(junit)
        counts = counts if counts and (counts.failed or counts.unfinished) else recorded

    findings = list(_result(result, counts))
    ran = not findings
    findings += [found for found in result.provenance.findings if ran or found.level == "error"]
    changed = [path for path in workplace.differences(built.source) if workplace.root / path != junit]
    findings += [
        finding(
            "tests.altered-files",
            path,
            "The tests changed or deleted this tracked file.",
            "Let them write to a temporary folder, or commit the file as they leave it.",
        )
        for path in changed
    ]
    counts = counts or TestCounts(0, (), 0)
    return Outcome(
        findings,
        {
            "tests": counts.passed + len(counts.failed) + counts.skipped,
            "passed": counts.passed,
            "failed": len(counts.failed),
            "skipped": counts.skipped,
            **result.provenance.examined,
        },
        f"{counts.passed:,} passed, {counts.skipped:,} skipped, against the installed wheel",
        result.provenance.limitations if ran else [],
    )


def _result(result: TestRun, counts: TestCounts | None) -> Iterator[Finding]:
    done, command = result.done, result.command

    def no_evidence(why: str, remedy: str) -> Finding:
        return finding("tests.no-evidence", command, why, remedy, detail=done.tail(4))

    found_none = done.exit_code == _NO_TESTS_COLLECTED and counts is not None and not counts.passed
    if counts and counts.failed:
        yield finding(
            "tests.failed",
            counts.failed[0],
            f"{text.count(len(counts.failed), 'test')} failed and {counts.passed:,} passed: "
            f"{text.some(counts.failed, 3)}",
            "Read logs/tests.log. If they pass in your working tree, the wheel or the commit lacks "
            "something, "
            f"or they need `dependencies` or `env` under {_SETTINGS}.",
            detail=done.tail(8),
        )
    elif done.exit_code is None:
        remedy = f"Find the test that hangs, or raise `timeout` under {_SETTINGS}."
        yield finding(
            "tests.incomplete", command, f"The test command {done.describe()}.", remedy, detail=done.tail(4)
        )
    elif not done.ok and re.search(r"Required test coverage|Coverage failure", done.output):
        remedy = (
            "Coverage may be measuring the checkout, not the wheel. Add `--cov-fail-under=0` to "
            "`tests.command`."
        )
        yield finding(
            "tests.failed", command, "The tests missed their coverage threshold.", remedy, detail=done.tail(8)
        )
    elif not done.ok and not found_none:
        remedy = f"Read logs/tests.log. If a package is missing, list it in `dependencies` under {_SETTINGS}."
        yield finding(
            "tests.failed", command, f"The test command {done.describe()}.", remedy, detail=done.tail(8)
        )
    elif counts is None:
        yield no_evidence(
            "The test command exited with status 0, but neither pytest nor unittest ran in the test "
            "environment.",
            "Start one of them directly, or let the runner write JUnit XML and name it in `junit` under "
            f"{_SETTINGS}.",
        )
    elif counts.unfinished:
        yield no_evidence(
            f"The tests did not run to the end: {counts.unfinished}.",
            "Read logs/tests.log for where they stopped.",
        )
    elif not counts.passed:
        yield no_evidence(
            f"All {text.count(counts.skipped, 'test')} were skipped."
            if counts.skipped
            else "No test was found.",
            "Say how to run the tests with `command`, and what they need with `dependencies`, under "
            f"{_SETTINGS}. "
            "A project without tests can waive this check.",
        )
