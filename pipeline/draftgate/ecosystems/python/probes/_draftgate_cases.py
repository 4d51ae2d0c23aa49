"""Records each test of a runner that is built on unittest, and does not use its `TextTestRunner`."""

from __future__ import annotations

import functools
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

guard: Any = sys.modules.get("_draftgate_guard")

ENDINGS = {
    "addError": "failed",
    "addFailure": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
watched: set[type] = set()


class Current:
    """The test that is running. What it starts, with other results, is its own business."""

    result: object = None
    test: Any = None
    ending = ""
    is_first = True


def is_free() -> bool:
    return bool(os.environ.get(guard.INSIDE_A_RUN) != guard.evidence)


def watch(case: Any, result: Any) -> None:
    run, start = case.TestCase.run, result.TestResult.__init__

    @functools.wraps(run)
    def run_watched(self: object, result: object = None) -> object:
        if result is not None:
            watch_results(type(result))
        return run(self, result)

    @functools.wraps(start)
    def start_watched(self: object, *arguments: Any, **options: Any) -> None:
        watch_results(type(self))
        start(self, *arguments, **options)

    case.TestCase.run, result.TestResult.__init__ = run_watched, start_watched


def watch_results(kind: type) -> None:
    if kind not in watched and is_free():
        watched.add(kind)
        for name in ("startTest", "stopTest", *ENDINGS):
            if hasattr(kind, name):
                setattr(kind, name, noting(name, getattr(kind, name)))


def noting(name: str, method: Any) -> Any:
    @functools.wraps(method)
    def noted(result: object, test: Any, *arguments: Any, **options: Any) -> object:
        if Current.result is result or is_free():
            note(name, result, test, arguments)
        return method(result, test, *arguments, **options)

    return noted


def note(name: str, result: object, test: Any, arguments: tuple[Any, ...]) -> None:
    is_running = Current.result is result
    case = (Current.test if is_running else test).id()
    if name == "startTest" and not is_running:
        Current.result, Current.test, Current.ending = result, test, "passed"
        guard.record(event="case", case=case, ending="not run")
        if Current.is_first:
            guard.enter_a_run()
        Current.is_first, os.environ[guard.INSIDE_A_RUN] = False, guard.evidence
    elif name == "stopTest" and is_running:
        guard.record(event="case", case=case, ending=Current.ending)
        Current.result = None
        os.environ.pop(guard.INSIDE_A_RUN, None)
    elif name in ENDINGS and (name != "addSubTest" or arguments[-1] is not None):
        ending = ENDINGS[name]
        if ending == "failed":
            guard.record(event="failed", failed=[case])
            if arguments and isinstance(arguments[-1], tuple):
                guard.record_exception(case, arguments[-1][1])
        # A skipped subtest does not make its test a skipped one.
        if is_running and Current.ending != "failed" and (ending == "failed" or test is Current.test):
            Current.ending = ending
        elif not is_running:
            guard.record(event="case", case=case, ending=ending)
