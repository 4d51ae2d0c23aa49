"""A pytest plugin that records how the outermost run ended. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from typing import Any

import pytest

# It was started with the interpreter, and exists under this name in the test environment only.
guard: Any = sys.modules.get("_draftgate_guard")

INTERRUPTED, INTERNAL_ERROR, USAGE_ERROR = 2, 3, 4


class Witnessing:
    """Records what only the process that collects and runs the tests can see."""

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.excinfo:
            guard.record_exception(node.nodeid or "collection", call.excinfo.value)

    def pytest_deselected(self, items: Any) -> None:
        guard.record(event="deselected", deselected=[item.nodeid for item in items])


class Recorder(Witnessing):
    def __init__(self) -> None:
        self.outcomes: dict[str, str] = {}
        self.finished = 0
        self.stopped = False

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.note(report.nodeid or "collection", report.outcome)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.finished += report.when == "teardown"
        # A skipped subtest does not make its test a skipped one.
        if (report.when == "call" or not report.passed) and self.outcomes.get(report.nodeid) != "failed":
            # A plugin that retries calls a failure a "rerun". Nothing is retried into a pass.
            self.note(report.nodeid, report.outcome if report.outcome in ("passed", "skipped") else "failed")

    def note(self, name: str, outcome: str) -> None:
        self.outcomes[name] = outcome
        if outcome == "failed":
            guard.record(event="failed", failed=[name])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        # Only the workers collect, so only they know what was deselected.
        pass_on()

    def pytest_keyboard_interrupt(self) -> None:
        self.stopped = True

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        unfinished = ""
        if self.finished < session.testscollected:
            unfinished = "pytest ran %d of the %d tests that it collected" % (
                self.finished,
                session.testscollected,
            )
        elif self.stopped or exitstatus in (INTERRUPTED, INTERNAL_ERROR, USAGE_ERROR):
            unfinished = "pytest was stopped"
        outcomes = list(self.outcomes.values())
        guard.record(
            event="end",
            passed=outcomes.count("passed"),
            failed=[name for name, outcome in self.outcomes.items() if outcome == "failed"],
            skipped=outcomes.count("skipped"),
            unfinished=unfinished,
            cases={**{item.nodeid: "not run" for item in getattr(session, "items", ())}, **self.outcomes},
        )
        guard.record_origins()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    # A conftest.py may end the process before pytest is configured.
    if os.environ.get(guard.INSIDE_A_RUN) != guard.evidence:
        guard.record(event="loading")


def pytest_configure(config: Any) -> None:
    # Workers, and runs that a test starts, belong to this run.
    others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name not in ("", __name__)]
    if others:
        os.environ["PYTEST_PLUGINS"] = ",".join(others)
    if os.environ.get(guard.INSIDE_A_RUN) != guard.evidence:
        guard.enter_a_run()
        coverage = config.pluginmanager.get_plugin("_cov")
        if guard.stand_in and coverage:
            # A session runs unchanged, and its threshold is meant for the source.
            coverage.options.cov_fail_under = 0
        guard.record(event="loaded")
        guard.record(event="start")
        config.pluginmanager.register(Recorder())
        config.add_cleanup(leave)
    elif hasattr(config, "workerinput"):
        config.pluginmanager.register(Witnessing())


def leave() -> None:
    os.environ.pop(guard.INSIDE_A_RUN, None)
    pass_on()


def pass_on() -> None:
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), __name__]))
