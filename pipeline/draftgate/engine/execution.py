"""Runs tasks in threads, as far side by side as their inputs allow."""

import contextlib
import os
import sysconfig
import threading
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from msgspec.structs import replace

from draftgate import places
from draftgate.engine import failures
from draftgate.engine.declaration import Check, Key, Step
from draftgate.engine.expansion import Task
from draftgate.engine.turns import Turns
from draftgate.filesystem import disk
from draftgate.filesystem.files import remove_tree
from draftgate.model import Observation, Outcome
from draftgate.programs import interrupts, process
from draftgate.programs.job import Job
from draftgate.programs.workspace import RunWorkspace

_SIGNAL_POLL_SECONDS = 0.1
_WIND_UP_SECONDS = 3
_RIGHT_OF_WAY_SECONDS = 1.5
# A task often waits for the disk or for an index.
_TURNS_FOR_A_CORE = 3


class _Running:
    """All that changes about a task while it runs."""

    def __init__(self, task: Task, workspace: RunWorkspace) -> None:
        self.task = task
        self.check = task.node if isinstance(task.node, Check) else None
        name = f"{task.node.id}.{places.as_a_name(task.package)}" if task.package else task.id
        environment = task.id.removeprefix(f"{task.node.id}@{task.package}") if task.package else ""
        self.job = Job(name + environment, workspace)
        self.is_launched = False
        self.started: float | None = None
        self.observation: Observation | None = None
        self.under_way = threading.Event()
        self.finished = threading.Event()


class Execution:
    def __init__(self, tasks: Sequence[Task], workspace: RunWorkspace) -> None:
        self._tasks = {task.id: _Running(task, workspace) for task in tasks}
        self._by_package: dict[str, list[_Running]] = {"": []}
        for running in self._tasks.values():
            self._by_package.setdefault(running.task.package, []).append(running)
        self._ranks = {package: rank for rank, package in enumerate(self._by_package)}
        has_several = len(self._by_package) > 1
        self._turns = Turns(_TURNS_FOR_A_CORE * (os.cpu_count() or 1) if has_several else len(tasks))
        self._workspace = workspace
        self._lock = threading.Lock()
        self._epoch = time.monotonic()
        self.was_interrupted = False

    def run(
        self,
        selected: Collection[str],
        on_start: Callable[[str], None] = lambda _: None,
        on_finish: Callable[[Observation], None] = lambda _: None,
    ) -> dict[str, Observation]:
        """Runs the selected checks and the shared work that they ask for, and leaves nothing running.

        Returns an observation of every task, by its id. The callbacks hear of the selected checks alone.
        """
        self._on_start, self._on_finish = on_start, on_finish
        # Before Python 3.12, a thread that asks while another fills this in gets nothing.
        sysconfig.get_config_vars()
        checks = [running for running in self._tasks.values() if running.check]
        for running in (running for running in checks if running.task.id not in selected):
            running.is_launched = True
            self._end(running, self._not_run(running, "It was not selected."))
        try:
            for running in checks:
                self._launch(running)
            while waiting := self._unfinished():
                waiting[0].finished.wait(_SIGNAL_POLL_SECONDS)
                interrupts.raise_if_pending()
        except KeyboardInterrupt:
            self.was_interrupted = True
            # Processes are ended at once. A task that waits for a server is left behind.
            with process.stopping():
                deadline = time.monotonic() + _WIND_UP_SECONDS
                while (waiting := self._unfinished()) and time.monotonic() < deadline:
                    waiting[0].finished.wait(_SIGNAL_POLL_SECONDS)
        observations = {task_id: self._final(running) for task_id, running in self._tasks.items()}
        self._make_room(observations)
        return observations

    def _unfinished(self) -> list[_Running]:
        return [
            running
            for running in self._tasks.values()
            if running.is_launched and not running.finished.is_set()
        ]

    def _launch(self, running: _Running) -> _Running:
        with self._lock:
            if not running.is_launched:
                running.is_launched = True
                threading.Thread(target=self._thread, args=(running,), daemon=True).start()
        return running

    def _thread(self, running: _Running) -> None:
        observation = None
        try:
            observation = self._observe(running)
            if running.check:
                self._on_finish(observation)
        finally:
            self._end(running, observation)
        self._tidy(running.task.package)

    def _end(self, running: _Running, observation: Observation | None) -> None:
        running.observation = observation
        running.under_way.set()
        running.finished.set()

    def _observe(self, running: _Running) -> Observation:
        task, job = running.task, running.job
        if running.check and running.check.withheld:
            return self._not_run(running, running.check.withheld)
        # All are launched before any is awaited, so that shared work starts as soon as it can.
        needed = [self._launch(self._tasks[task_id]) for task_id in task.needed]
        for other in (other for other in needed if other.check):
            if self._awaited(other).outcome.product is None:
                return self._not_run(running, f"It needs `{other.task.id}`, which did not succeed.")
        if task.node.gives_way:
            self._give_way(running)
        if process.is_stopping():
            return self._not_run(running, failures.INTERRUPTION.message)
        running.started = time.monotonic()
        if running.check:
            self._on_start(task.id)
        shared = [self._awaited(other) for other in needed if not other.check]
        if reason := next((observed.not_run for observed in shared if observed.not_run), ""):
            return self._not_run(running, reason)
        # Its time includes the shared work that it waited for, but not the checks that this waited for.
        running.started = max([running.started, *(self._epoch + observed.started for observed in shared)])
        if failed := next((observed for observed in shared if observed.outcome.product is None), None):
            return self._ran(running, failures.inherited(task.node, job, failed.outcome))
        checks = [other.task.node.id for other in self._near(running) if other.check]
        step = Step(task.subject, job, checks, lambda key: self._input(running, key), running.under_way.set)
        before = time.monotonic()
        with self._turns.taken(self._ranks[task.package]):
            running.started += time.monotonic() - before
            if process.is_stopping():
                return self._not_run(running, failures.INTERRUPTION.message)
            return self._ran(running, failures.attempt(task.node, step))

    def _near(self, running: _Running) -> list[_Running]:
        """Returns the tasks of its package and of the whole commit. For one of the latter, that is all."""
        if package := running.task.package:
            return [*self._by_package[""], *self._by_package[package]]
        return [*self._tasks.values()]

    def _input(self, running: _Running, key: Key[Any]) -> list[Observation]:
        others = [self._launch(self._tasks[task_id]) for task_id in running.task.inputs[key]]
        before, is_ready = time.monotonic(), all(other.finished.is_set() for other in others)
        with contextlib.nullcontext() if is_ready else self._turns.lent(self._ranks[running.task.package]):
            observations = [self._awaited(other) for other in others]
        # The time of another check is not this one's.
        if running.started and any(other.check for other in others):
            running.started += time.monotonic() - before
        return observations

    def _awaited(self, running: _Running) -> Observation:
        running.finished.wait()
        return running.observation or self._not_run(running, failures.INTERRUPTION.message)

    def _give_way(self, running: _Running) -> None:
        """Waits for each task of a higher priority that could start now, unless it needs this one."""
        for other in self._by_package[running.task.package]:
            if (
                other.task.node.priority > running.task.node.priority
                and running.task.id not in other.task.needed
            ):
                inputs = (self._tasks[task_id] for task_id in other.task.needed)
                if all(needed.finished.is_set() for needed in inputs if needed.check):
                    other.under_way.wait(_RIGHT_OF_WAY_SECONDS)

    def _not_run(self, running: _Running, reason: str) -> Observation:
        observation = Observation(running.task.id, not_run=reason, unit=running.task.package)
        if (check := running.check) is None:
            return observation
        return replace(observation, layer=check.layer, required=check.required, steps=[*check.manual_steps])

    def _ran(self, running: _Running, outcome: Outcome[Any]) -> Observation:
        started, job = running.started or self._epoch, running.job
        inputs = (self._tasks[task_id] for task_id in running.task.taken)
        shared = [other.job for other in inputs if not other.check and other.job.log]
        return replace(
            self._not_run(running, ""),
            outcome=outcome,
            commands=[command for done in (*shared, job) for command in done.commands],
            started=round(started - self._epoch, 2),
            seconds=round(time.monotonic() - started, 2),
            log=job.log_name,
            log_text="\n".join(
                [*(f"Shared work for this is in {done.log_name}." for done in shared), *job.log]
            ),
        )

    def _final(self, running: _Running) -> Observation:
        observation, check = running.observation, running.check
        if observation is None and running.started:
            return self._ran(
                running, failures.unfinished(running.task.node, running.job, failures.INTERRUPTION)
            )
        if observation is None:
            return self._not_run(running, failures.INTERRUPTION.message if check else "Nothing asked for it.")
        if check and check.afterwards and (outcome := observation.outcome).product is not None:
            findings = [*outcome.findings, *check.afterwards(outcome.product)]
            return replace(observation, outcome=replace(outcome, findings=findings))
        return observation

    def _tidy(self, package: str) -> None:
        """Removes a finished package's folders, but for those that the other packages or the report read."""
        with self._lock:
            own = self._by_package[package] if package else []
            if not own or any(
                (running.check or running.is_launched) and not running.finished.is_set() for running in own
            ):
                return
        others = (running.task for running in self._tasks.values() if running.task.package != package)
        shared = {task_id for task in others for task_id in task.taken}
        for running in own:
            if running.task.id not in shared and not (running.check and running.check.afterwards):
                remove_tree(self._workspace.path(running.job.name))

    def _make_room(self, observations: dict[str, Observation]) -> None:
        """The report may go to the disk that the run has filled. It needs only the checkout."""
        if disk.full([self._workspace.root]):
            for task_id, running in self._tasks.items():
                if running.task.needed or observations[task_id].outcome.product is None:
                    remove_tree(self._workspace.path(running.job.name))
