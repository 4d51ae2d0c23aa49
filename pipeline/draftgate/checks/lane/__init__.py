"""lane:NAME: one more kind of evidence, with its own storage, deadline and counts."""

import collections
import functools
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems import evidence
from draftgate.ecosystems.evidence import Ending, ending_of
from draftgate.ecosystems.junit import clear_junit, with_junit
from draftgate.ecosystems.protocol import TestRun
from draftgate.engine import Check, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.model import Finding, Isolation, Outcome
from draftgate.policy import shell_syntax
from draftgate.policy.settings import LaneSettings, TestSettings
from draftgate.products import BUILD, RUNTIME, attempts
from draftgate.products.attempts import Tried
from draftgate.products.subject import Subject
from draftgate.programs import isolation
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job
from draftgate.source.workspace_changes import Change, Watcher

_WRITTEN = {
    "added": "added this file",
    "deleted": "deleted this file",
    "content": "changed this file's content",
    "mode": "changed this file's mode",
    "time only": "wrote to this file, though only its time changed",
}


def declare(subject: Subject) -> Iterator[Node]:
    for name, lane in subject.settings.lanes.items():
        withheld = "A person answers it in the review." if lane.layer == "manual" else ""
        if lane.layer == "live" and name not in subject.request.live:
            withheld = f"It runs only with --live {name}."
        yield Check(
            f"lane:{name}",
            Scope.ENVIRONMENT,
            Lane(name, lane).run,
            needs=[BUILD, RUNTIME],
            layer=lane.layer,
            required=lane.is_required,
            withheld=withheld,
            manual_steps=lane.steps,
        )


class Lane(NamedTuple):
    name: str
    lane: LaneSettings

    def run(self, step: Step[Subject]) -> Outcome[Mapping[str, Ending]]:
        """Runs the lane as often as was asked. The product is how each case ended."""
        lane, settings, repeat = self.lane, step.subject.settings, step.subject.request.repeat
        if lane.layer == "live" and (missing := [name for name in lane.env if not os.environ.get(name)]):
            raise Blocked(
                f"The lane needs {text.some(missing)}, which is not set.", "Set it where you run draftgate."
            )
        shell_syntax.refuse(lane.command)
        network = isolation.choose(settings.isolation) if lane.layer == "deterministic" else None
        try_once = functools.partial(self._try, step, network)
        tries, outcome = attempts.repeated(step.job, f"lane:{self.name}", repeat, try_once)
        cases = outcome.product or {}
        changes = collections.Counter(change for tried in tries for change in tried.changes)
        counts = collections.Counter(cases.values())
        examined = {"cases": len(cases)}
        examined |= {ending.replace(" ", "_"): counts[ending] for ending in evidence.ENDINGS}
        examined |= {f"files_{change.replace(' ', '_')}": number for change, number in changes.items()}
        if deselected := max(tried.counts.deselected for tried in tries):
            examined["deselected"] = deselected
        if lane.safety:
            examined["safety_passed"] = sum(ending_of(pattern, cases) == "passed" for pattern in lane.safety)
        summary = f"{counts['passed']:,} of {text.count(len(cases), 'case')} passed"
        summary += f", by `{tries[0].result.command}`" if tries[0].result.is_a_session else ""
        summary += attempts.circumstances(deselected, repeat, network)
        return replace(
            outcome, examined=examined, summary=summary, isolation=network, notices=[*tries[0].result.notices]
        )

    def _try(self, step: Step[Subject], network: Isolation | None, job: Job) -> Tried:
        lane, source = self.lane, step[BUILD].source
        workplace = source.copy(job.folder())
        junit = workplace.project / lane.junit if lane.junit else job.folder("storage") / "junit.xml"
        clear_junit(junit, workplace.root)
        watcher = Watcher(source.root, workplace.root)
        boundary = Boundary(
            network, {"DRAFTGATE_STORAGE": str(job.folder("storage")), "DRAFTGATE_JUNIT": str(junit)}
        )
        needs = step.subject.settings.tests.dependencies if lane.dependencies is None else lane.dependencies
        settings = TestSettings(lane.command, needs, lane.env, lane.junit, lane.timeout)
        # The watcher starts with the command, since what was set up for it is not its writing.
        try:
            result = attempts.run_tests(step, job, workplace, settings, boundary, watcher.start)
        except Blocked as error:
            # The lane's own settings stand in for those of the tests.
            raise Blocked(error.message, error.remedy.replace(attempts.SETTINGS, self._table)) from error
        counts = with_junit(result.counts, junit if lane.junit or junit.exists() else None)
        result = result._replace(counts=counts)
        # A command that reports no cases counts as one case.
        cases: dict[str, Ending] = (
            dict(counts.cases) if counts else {result.command: "passed" if result.done.ok else "failed"}
        )
        planned = (*lane.cases, *lane.safety)
        cases |= {pattern: "not run" for pattern in planned if not evidence.matching(pattern, cases)}
        changes = {
            path: change for path, change in watcher.changes().items() if workplace.root / path != junit
        }
        job.note("\n".join(f"{change}: {path}" for path, change in changes.items()))
        findings = [*self._result(result), *self._planned(cases), *self._writes(changes, workplace.prefix)]
        return Tried([*findings, *self._others(result)], result, cases, list(changes.values()))

    @property
    def _table(self) -> str:
        return f"[tool.draftgate.lanes.{self.name}]"

    def _say(self, rule: str, where: str, message: str, remedy: str, **extra: Any) -> Finding:
        return finding(f"lane:{self.name}.{rule}", where, message, remedy, **extra)

    def _result(self, result: TestRun) -> Iterator[Finding]:
        done, counts = result.done, result.counts
        ended, log = f"The command {done.describe()}.", f"Read logs/lane-{self.name}.log."
        if counts and counts.failed:
            message = f"{text.count(len(counts.failed), 'case')} failed: {text.some(counts.failed, 3)}"
            yield self._say("failed", counts.failed[0], message, log, detail=done.tail(8))
        elif done.exit_code is None:
            remedy = f"Find what it waits for, or raise `timeout` under {self._table}."
            yield self._say("incomplete", result.command, ended, remedy, detail=done.tail(4))
        elif not done.ok and not result.found_no_tests:
            yield self._say("failed", result.command, ended, log, detail=done.tail(8))
        elif counts and (counts.unfinished or not counts.passed):
            stopped = f"The cases did not run to the end: {counts.unfinished}."
            why = stopped if counts.unfinished else "No case passed."
            if counts.lacks_summary:
                log += " If they did end, let the runner print its usual summary, or set `junit` under "
                log += f"{self._table}."
            yield self._say("no-evidence", result.command, why, log, detail=done.tail(4))

    def _planned(self, cases: Mapping[str, Ending]) -> Iterator[Finding]:
        for pattern in dict.fromkeys((*self.lane.safety, *self.lane.cases)):
            ending = ending_of(pattern, cases)
            was = "failed" if ending == "failed" else f"was {ending}"
            if ending != "passed" and pattern in self.lane.safety:
                remedy = "Make it run and pass. Nothing can stand in for it."
                yield self._say("safety", pattern, f"This safety case {was}.", remedy)
            elif ending in ("skipped", "not run"):
                remedy = f"Make it run, or take it out of `cases` under {self._table}."
                yield self._say("case-not-run", pattern, f"This planned case {was}.", remedy)

    def _writes(self, changes: dict[str, Change], prefix: str) -> Iterator[Finding]:
        for path, change in changes.items():
            own = path.removeprefix(prefix) if path.startswith(prefix) else f"../{path}"
            if not re.fullmatch(r"\.coverage(?:\..+)?", own) and not any(
                text.matches_path(pattern, own) for pattern in self.lane.writes
            ):
                remedy = "Write to the folder in DRAFTGATE_STORAGE, or add the path to `writes` under "
                remedy += f"{self._table}."
                yield self._say("write", path, f"The lane {_WRITTEN[change]}.", remedy)

    def _others(self, result: TestRun) -> Iterator[Finding]:
        if left := result.done.left_behind:
            processes = text.count(len(left), "process", "processes")
            message = f"The lane left {processes} running, which had to be ended: {text.some(left)}."
            yield self._say("left-processes", result.command, message, "Let it stop what it starts.")
        if result.origins:
            yield from attempts.source_imported(f"lane:{self.name}", result.origins.replacing)
