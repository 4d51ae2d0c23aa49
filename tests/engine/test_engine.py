"""The engine, with toy checks."""

import threading

import pytest

from draftgate.engine import Check, Execution, Key, Place, Scope, SharedWork, execution, expand, with_inputs
from draftgate.errors import Blocked
from draftgate.model import Finding, Outcome
from draftgate.programs.workspace import RunWorkspace

SOURCE, ARCHIVE, TOY = Key("source"), Key("archive"), Key("toy")
GRID = [
    Place(f"{package} on {runtime or 'main'}", package, runtime)
    for package in "ab"
    for runtime in ("", "old")
]


@pytest.fixture
def run(tmp_path):
    def execute(*nodes, places=None, only=()):
        tasks = expand([lambda _: nodes], places or [Place("sole")])
        selected = with_inputs(only or [task.id for task in tasks], tasks)
        return Execution(tasks, RunWorkspace(tmp_path)).run(selected)

    return execute


def giving(product):
    return lambda _: Outcome(product=product)


def failing(step):
    step.job.note("Tried once.")
    raise Blocked("It timed out.\nThe last line.", "Wait longer.")


def test_a_toy_check_runs_for_two_packages_in_two_environments(run):
    built = []

    def build(step):
        built.append(step.subject[0])
        return Outcome(product=f"{step.subject[0]}.whl of {step[SOURCE]}")

    observed = run(
        Check("source", Scope.COMMIT, giving("the commit")),
        SharedWork("archive", Scope.PACKAGE, build, needs=[SOURCE]),
        Check(
            "toy",
            Scope.ENVIRONMENT,
            lambda step: Outcome(product=(step.subject, step[ARCHIVE])),
            needs=[ARCHIVE],
        ),
        Check(
            "all",
            Scope.PACKAGE,
            lambda step: Outcome(product=[seen.id for seen in step.observed(TOY)]),
            uses=[TOY],
        ),
        places=GRID,
    )
    assert {name: seen.outcome.product for name, seen in observed.items() if name.startswith("toy")} == {
        "toy@a": ("a on main", "a.whl of the commit"),
        "toy@a+old": ("a on old", "a.whl of the commit"),
        "toy@b": ("b on main", "b.whl of the commit"),
        "toy@b+old": ("b on old", "b.whl of the commit"),
    }
    assert sorted(built) == ["a", "b"]
    assert observed["all@b"].outcome.product == ["toy@b", "toy@b+old"]
    assert len({seen.log for seen in observed.values()}) == len(observed)


def test_one_package_in_one_environment_keeps_the_plain_ids(run):
    assert list(run(*(Check(scope.name, scope, giving(1)) for scope in Scope))) == [
        "COMMIT",
        "PACKAGE",
        "ENVIRONMENT",
    ]


def test_shared_work_keeps_its_failure_for_all_who_need_it(run):
    observed = run(
        SharedWork("archive", Scope.COMMIT, failing),
        Check("one", Scope.COMMIT, giving(1), needs=[ARCHIVE]),
        Check("two", Scope.COMMIT, giving(2), needs=[ARCHIVE]),
        Check("three", Scope.COMMIT, lambda step: Outcome(product=[step.get(ARCHIVE)]), uses=[ARCHIVE]),
    )
    assert observed["archive"].log_text == "Tried once."
    for name in ("one", "two"):
        [gap] = observed[name].outcome.findings
        assert (gap.code, gap.level, gap.message, gap.detail) == (
            f"{name}.incomplete",
            "gap",
            "It timed out.",
            "The last line.",
        )
        assert "logs/archive.log" in observed[name].log_text
    assert observed["three"].outcome.product == [None]


def test_shared_work_that_nobody_asks_for_is_not_done(run):
    observed = run(
        SharedWork("archive", Scope.COMMIT, failing), Check("toy", Scope.COMMIT, giving(1), uses=[ARCHIVE])
    )
    assert (bool(observed["archive"].not_run), observed["archive"].log) == (True, None)


def test_a_failed_check_keeps_all_that_need_it_from_running(run):
    observed = run(
        Check("source", Scope.COMMIT, failing),
        SharedWork("archive", Scope.COMMIT, giving(1), needs=[SOURCE]),
        Check("toy", Scope.COMMIT, giving(1), needs=[ARCHIVE]),
    )
    assert observed["toy"].not_run == "It needs `source`, which did not succeed."


def test_a_selection_brings_its_inputs_and_nothing_else(run):
    observed = run(
        Check("source", Scope.COMMIT, giving(1)),
        Check("toy", Scope.COMMIT, giving(1), uses=[SOURCE, Key("unplanned")]),
        Check("other", Scope.COMMIT, giving(1)),
        Check("manual", Scope.COMMIT, giving(1), withheld="A person does it."),
        only=["toy", "manual"],
    )
    assert [seen.not_run for seen in observed.values()] == [
        "",
        "",
        "It was not selected.",
        "A person does it.",
    ]


def test_a_crash_is_a_gap_with_its_traceback_in_the_log(run):
    [seen] = run(Check("toy", Scope.COMMIT, lambda _: 1 / 0)).values()
    assert ([found.level for found in seen.outcome.findings], "Traceback" in seen.log_text) == (["gap"], True)


def test_a_required_input_must_be_planned(run):
    with pytest.raises(LookupError, match="`toy` needs `source`"):
        run(Check("toy", Scope.COMMIT, giving(1), needs=[SOURCE]))


def test_the_longest_path_gets_under_way_first_and_the_rest_run_beside_it(run):
    order, has_started = [], threading.Event()

    def long(step):
        order.append("long")
        step.under_way()
        return Outcome(product=has_started.wait(30))

    def short(_):
        order.append("short")
        has_started.set()
        return Outcome()

    observed = run(Check("short", Scope.COMMIT, short), Check("long", Scope.COMMIT, long, priority=1))
    assert (order, observed["long"].outcome.product) == (["long", "short"], True)


def test_work_that_does_not_give_way_starts_before_the_longest_path_is_under_way(run, monkeypatch):
    monkeypatch.setattr(execution, "_RIGHT_OF_WAY_SECONDS", 600)
    has_started = threading.Event()
    observed = run(
        Check("waits", Scope.COMMIT, lambda _: Outcome(product=has_started.set()), gives_way=False),
        Check("long", Scope.COMMIT, lambda _: Outcome(product=has_started.wait(10)), priority=1),
    )
    assert observed["long"].outcome.product is True


def test_a_product_is_looked_at_again_when_all_else_has_ended(run):
    spoilt = Finding("source.altered", "error", False, "here", "It changed.", "Stop that.")
    observed = run(
        Check("source", Scope.COMMIT, giving([]), afterwards=list),
        Check("toy", Scope.COMMIT, lambda step: Outcome(product=step[SOURCE].append(spoilt)), needs=[SOURCE]),
    )
    assert observed["source"].outcome.findings == [spoilt]
