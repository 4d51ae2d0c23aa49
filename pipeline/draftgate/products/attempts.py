"""What the tests and the lanes share: repeating a run, and telling what its attempts saw."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems import evidence
from draftgate.ecosystems.evidence import Ending, TestCounts
from draftgate.ecosystems.protocol import TestRun
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.model import Attempt, Finding, Isolation, Level, Outcome
from draftgate.policy.settings import TestSettings
from draftgate.products import BUILD, RUNTIME, launching, missing_packages
from draftgate.products.subject import Subject
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job
from draftgate.programs.process import Completed
from draftgate.source.checkout import Checkout

SETTINGS = "[tool.draftgate.tests]"
_BOUNDARIES = {"namespace": ", in a network namespace", "guard": ", behind the in-process network guard"}


class Tried(NamedTuple):
    """What one attempt saw."""

    findings: list[Finding]
    result: TestRun
    cases: Mapping[str, Ending]
    changes: Sequence[str] = ()
    """How each file that a lane wrote to was changed."""

    @property
    def counts(self) -> TestCounts:
        return self.result.counts or TestCounts(0, (), 0)

    def record(self) -> Attempt:
        is_ok = all(found.level == "warning" for found in self.findings)
        return Attempt(is_ok, self.counts.passed, len(self.counts.failed), round(self.result.done.seconds, 2))


def run_tests(
    step: Step[Subject],
    job: Job,
    workplace: Checkout,
    settings: TestSettings,
    boundary: Boundary | None,
    on_launch: Callable[[], None],
) -> TestRun:
    """Sets the test command up, calls `on_launch`, and runs the command behind the boundary."""
    start = launching.launcher(job, workplace, settings, boundary)
    supply = missing_packages.advice(step.subject, f"`dependencies` under {SETTINGS}")

    def launch(command: list[str], env: dict[str, str]) -> Completed:
        on_launch()
        with missing_packages.advising(supply):
            return start(command, env)

    environments = step.subject.ecosystem.environments
    return environments.run_tests(job, step[BUILD], step[RUNTIME], workplace, settings, launch)


def repeated(
    job: Job, check: str, times: int, try_once: Callable[[Job], Tried]
) -> tuple[list[Tried], Outcome[Mapping[str, Ending]]]:
    """Returns the attempts, and an outcome with their findings and with how each case ended."""
    tries, gaps = [try_once(job.attempt(1, times))], []
    for number in range(2, times + 1):
        try:
            tries.append(try_once(job.attempt(number, times)))
        except (Blocked, OSError) as error:
            # This must not undo what the earlier attempts saw.
            remedy = error.remedy if isinstance(error, Blocked) else "Run it again."
            message = f"Attempt {number} of {times} could not run: {error}"
            gaps.append(finding(f"{check}.incomplete", job.log_name, message, remedy))
            break
    findings = _told_once(tries) if len(tries) > 1 else tries[0].findings
    cases = evidence.joined(tried.cases for tried in tries)
    return tries, Outcome(findings + gaps, product=cases, attempts=[tried.record() for tried in tries])


def _told_once(tries: list[Tried]) -> list[Finding]:
    """Returns each finding once, with the numbers of the attempts that had it."""
    alike: dict[tuple[str, str, str], tuple[Finding, list[str]]] = {}
    for number, tried in enumerate(tries, 1):
        for found in tried.findings:
            alike.setdefault((found.code, found.where, found.message), (found, []))[1].append(str(number))
    return [
        replace(found, message=f"In attempt {text.some(numbers)} of {len(tries)}: {found.message}")
        for found, numbers in alike.values()
    ]


def circumstances(deselected: int, repeat: int, network: Isolation | None) -> str:
    """Returns the end of a summary, which says how the tests were run."""
    left_out = f", {deselected:,} deselected" if deselected else ""
    return left_out + (f", {repeat} times" if repeat > 1 else "") + (_BOUNDARIES[network] if network else "")


def source_imported(check: str, places: Sequence[str], level: Level = "error") -> Iterator[Finding]:
    """Yields a finding if these files of the checkout ran, and not the wheel's."""
    if places:
        message = f"The tests ran code from the checkout, not from the wheel: {text.some(places)}."
        remedy = "If users need it, add it to the wheel. Let the tests import it by its installed name."
        yield finding(f"{check}.source-imported", places[0], message, remedy, level=level)
