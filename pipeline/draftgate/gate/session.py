"""Runs tasks, and turns what they observed into a report."""

import contextlib
import datetime
import hashlib
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from msgspec.structs import replace

from draftgate import __version__, places, text
from draftgate.engine import Check, Execution, Key, Task, with_inputs
from draftgate.engine.declaration import Product
from draftgate.gate.folder import RunFolder
from draftgate.gate.units import Labels
from draftgate.model import (
    PLATFORM,
    REPORT_FORMAT,
    CheckResult,
    Limitation,
    Observation,
    ProjectRecord,
    Report,
    SourceRecord,
)
from draftgate.policy import audit_views, verdict
from draftgate.policy.loading import Policy
from draftgate.products import AUDIT
from draftgate.programs.workspace import RunWorkspace, open_workspace
from draftgate.report.progress import Progress
from draftgate.scan.redaction import mask, masked

INTERRUPTED = 130
_RUN = "<run>"


class Finished(NamedTuple):
    report: Report
    stored_report: bytes
    folder: Path
    exit_code: int

    @property
    def report_sha256(self) -> str:
        return hashlib.sha256(self.stored_report).hexdigest()


@contextlib.contextmanager
def open_session(
    command: str,
    policy: Policy,
    folder: RunFolder,
    hidden: Iterable[Path] = (),
    members: Mapping[str, Policy] = MappingProxyType({}),
) -> Iterator["Session"]:
    """Makes the run folder, which stays, and the scratch folder, which does not."""
    with open_workspace(hidden) as workspace:
        folder.create()
        yield Session(command, policy, folder, workspace, members)


class Session:
    def __init__(
        self,
        command: str,
        policy: Policy,
        folder: RunFolder,
        workspace: RunWorkspace,
        members: Mapping[str, Policy],
    ) -> None:
        self._command = command
        self.policy = policy
        # An entry may be for a built archive, which `scan` does not make.
        sees_everything = command not in ("scan", "snapshot", "build")
        self._judge = verdict.Judge(policy, datetime.date.today(), sees_everything, members)
        self._labels = Labels(members)
        self._folder = folder
        self._workspace = workspace
        # On Windows, programs also write a path with slashes, or with its backslashes doubled.
        self._short_names = {
            spelling: short
            for path, short in ((workspace.root, "<work>"), (folder.path, _RUN))
            for spelling in (str(path), path.as_posix(), str(path).replace("\\", "\\\\"))
        }
        # Beside `run`, the folder `run-2` is not ours.
        longest_first = sorted(self._short_names, key=len, reverse=True)
        self._own_folder = re.compile(rf"(?:{'|'.join(map(re.escape, longest_first))})(?![\w-]|\.\w)")
        self._started = time.monotonic()

    def run(self, tasks: Sequence[Task], progress: Progress, only: Sequence[str] = ()) -> None:
        """Runs every check, or `only` those named and their inputs."""
        self._checks = [task.id for task in tasks if isinstance(task.node, Check)]
        only = [check for check in self._checks if check in only or places.kind_of(check) in only]
        selected = with_inputs(only or self._checks, tasks)
        self._deciding = with_inputs(only, tasks, needed_only=True)
        execution = Execution(tasks, self._workspace)
        with progress.showing([check for check in self._checks if check in selected]):
            self.observations = execution.run(
                selected,
                progress.start,
                lambda observed: progress.finish(self._judge.check(self._cleaned(observed))),
            )
        self._was_interrupted = execution.was_interrupted

    def product(self, key: Key[Product], unit: str = "") -> Product | None:
        observed = self.observations.get(f"{key.id}@{unit}" if unit else key.id)
        return observed.outcome.product if observed else None

    def products(self, key: Key[Product]) -> dict[str, Product]:
        """Returns the product of each package that has one, by its unit."""
        every = ((unit, self.product(key, unit)) for unit in self._labels.members or [""])
        return {unit: product for unit, product in every if product is not None}

    def finish(
        self,
        project: ProjectRecord,
        source: SourceRecord,
        limitations: list[Limitation],
        *,
        earlier: Report | None = None,
        **published: Any,
    ) -> Finished:
        """Writes the logs and the report. `earlier` is a report whose audit this one is compared with."""
        logs = {
            observed.log: text.without_styles(observed.log_text)
            for observed in self.observations.values()
            if observed.log
        }
        # A finding may quote the end of a secret that can be recognized only in the whole log.
        for log in logs.values():
            mask.learn_from(log)
        observed = [self.observations[check] for check in self._checks]
        checks = self._judge.run([*map(self._cleaned, observed)])
        limitations = [*limitations, *self._labels.limitations(observed)]
        limitations = list(dict.fromkeys([*limitations, *verdict.limitations(checks)]))
        notices = [*self.policy.notices, *self._labels.notices(observed)]
        audit = audit_views.joined([*self.products(AUDIT).values()])
        report = Report(
            format=REPORT_FORMAT,
            verdict=verdict.verdict(
                checks, bool(limitations), is_partial=self._was_interrupted or bool(self._deciding)
            ),
            command=self._command,
            draftgate=__version__,
            created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            platform=PLATFORM,
            seconds=round(time.monotonic() - self._started, 2),
            project=project,
            source=source,
            limitations=[limitation.message for limitation in limitations],
            limitation_records=limitations,
            notices=list(dict.fromkeys(notices)),
            checks=checks,
            policy=self.policy.digest,
            platforms=list(self.policy.settings.platforms),
            require_approval=self.policy.settings.require_approval,
            environments=self._labels.environments(observed),
            exceptions=self._judge.entries(checks),
            audit=audit and audit_views.complete(audit, checks, earlier),
            **{"artifacts": [], **published},
        )
        report = masked(report, self._clean)
        report = replace(report, checks=[*map(self._with_runnable_witnesses, report.checks)])
        # Only now: a log may quote a value that the scan found after that check had ended.
        summaries = {check.log: _summary(check) for check in report.checks}
        for name, log in logs.items():
            self._folder.write_log(name, [*([self._clean(log)] if log else []), *summaries.get(name, ())])
        exit_code = INTERRUPTED if self._was_interrupted else verdict.exit_code(report, self._deciding)
        return Finished(report, self._folder.write_report(report), self._folder.path, exit_code)

    def _cleaned(self, observed: Observation) -> Observation:
        """Returns it with its findings as the report will show them, which is what exceptions match."""
        labelled = [self._labels.finding(found, observed.unit) for found in observed.outcome.findings]
        findings = masked(labelled, self._clean)
        return replace(observed, outcome=replace(observed.outcome, findings=findings))

    def _with_runnable_witnesses(self, check: CheckResult) -> CheckResult:
        """Returns it with the run's folder spelt out again, where a command needs the archives there."""
        folder = str(self._folder.path)
        findings = [replace(found, witness=found.witness.replace(_RUN, folder)) for found in check.findings]
        return replace(check, findings=findings)

    def _clean(self, words: str) -> str:
        """Returns the text without secrets, control characters, or the names of folders that will be gone."""
        words = self._own_folder.sub(lambda found: self._short_names[found[0]], words)
        return text.printable(mask(text.without_styles(words)))


def _summary(check: CheckResult) -> list[str]:
    findings = [f"{found.level} {found.code} at {found.place}: {found.message}" for found in check.findings]
    return [*findings, f"{check.status}: {check.reason}"]
