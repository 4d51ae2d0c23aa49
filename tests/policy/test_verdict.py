"""The rules that give statuses, reasons, limitations and the states of exceptions."""

import datetime

import pytest

from draftgate.codes import finding
from draftgate.model import Observation, Outcome
from draftgate.policy import verdict
from draftgate.policy.loading import load_policy

TODAY = datetime.date(2027, 3, 31)
DENIED = finding("files.denied", "sdist!.env", "Denied.", "Remove it.")
SAFE_LANE = "[lanes.api]\ncommand = 'true'\nsafety = ['a', 'b']"


def judge(exceptions="", settings=""):
    files = {"release/exceptions.toml": exceptions.encode(), "release/policy.toml": settings.encode()}
    return verdict.Judge(load_policy(files.get), TODAY)


def result(check, *findings, status="PASS", layer="static", required=True, **fields):
    outcome = Outcome(list(findings), summary="As it was.", **fields)
    return Observation(check, layer, required, outcome, not_run="As it was." if status == "NOT_RUN" else "")


def gap(check):
    return finding(f"{check}.incomplete", check, "Cut off.", "Run it again.")


def accepting(where, days):
    expires = TODAY + datetime.timedelta(days)
    return f"[[finding]]\ncode = 'files.denied'\nwhere = '{where}'\nreason = 'Seen'\nexpires = {expires}\n"


def waiving(check):
    return f"[[waiver]]\ncheck = '{check}'\nreason = 'Seen'\nexpires = 2099-01-01\n"


def test_a_reason_names_the_first_cause_and_counts_the_others():
    reasons = [judge().check(result("files", *[DENIED] * times, gap("files"))).reason for times in range(3)]
    assert reasons == ["Cut off.", "Denied.", "Denied. (and 1 more)"]


@pytest.mark.parametrize(
    ("entry", "status", "warnings"),
    [
        (accepting("*", 15), "PASS", []),
        (accepting("*", 14), "PASS", ["files.exception-expiring"]),
        (accepting("*", 0), "PASS", ["files.exception-expiring"]),
        (accepting("*", -1), "PASS", ["files.exception-expired"]),
        (accepting("other", 1), "PASS", ["files.exception-unused"]),
        (accepting("*", 1), "NOT_RUN", []),
        (accepting("*", -1), "NOT_RUN", []),
    ],
)
def test_an_entry_gets_one_warning_at_most_and_none_from_a_check_that_did_not_run(entry, status, warnings):
    (judged,) = judge(entry).run([result("files", DENIED, status=status)])
    assert [found.code for found in judged.findings[1:]] == warnings


def test_what_became_of_each_entry():
    entries = accepting("*", 30) + accepting("other", 30) + accepting("old", -1)
    judging = judge(entries + waiving("tests") + waiving("audit"))
    judged = judging.run([result("files", DENIED), result("tests", gap("tests")), result("audit")])
    assert [(each.state, each.expires) for each in judging.entries(judged)] == [
        ("used", "2027-04-30"),
        ("unused", "2027-04-30"),
        ("expired", "2027-03-30"),
        ("used", "2099-01-01"),
        ("unused", "2099-01-01"),
    ]


@pytest.mark.parametrize(("passed", "expected"), [(2, "VALIDATED_WITH_LIMITATIONS"), (1, "INCOMPLETE")])
def test_a_waiver_never_stands_in_for_a_safety_case(passed, expected):
    lane = result("lane:api", gap("lane:api"), examined={"safety_passed": passed})
    assert verdict.verdict(judge(waiving("lane:api"), SAFE_LANE).run([lane]), limited=True) == expected


def test_what_an_optional_check_or_a_manual_lane_leaves_open_is_a_limitation():
    observed = [
        result("changes", gap("changes"), required=False),
        result("lane:live", status="NOT_RUN", required=False),
        result("lane:eyes", status="NOT_RUN", required=False, layer="manual"),
        result("workflows", required=False),
    ]
    checks = judge().run(observed)
    blocked, not_run, manual = verdict.limitations(checks)
    assert (
        "`changes`" in blocked.message,
        "`lane:live`" in not_run.message,
        "is manual" in manual.message,
    ) == (True, True, True)
    assert verdict.limitations([*checks, judge().check(result("build", status="NOT_RUN"))]) == [
        blocked,
        manual,
    ]


@pytest.mark.parametrize(
    ("files", "place"),
    [
        (["pyproject.toml"], "[tool.draftgate.tests]"),
        (["pyproject.toml", "release/policy.toml"], "[tests] in release/policy.toml"),
        (["package.json"], "[tests] in release/policy.toml"),
    ],
)
def test_a_remedy_names_the_place_where_the_project_keeps_its_settings(files, place):
    failed = finding("tests.failed", "npm test", "Failed.", "Set `env` under [tool.draftgate.tests].")
    judging = verdict.Judge(load_policy(dict.fromkeys(files, b"").get), TODAY)
    assert judging.check(result("tests", failed)).findings[0].remedy == f"Set `env` under {place}."


def test_a_warning_that_repeats_another_checks_error_goes_unless_the_policy_names_it():
    lacking = finding("files.missing", "wheel!a", "It is not there.", "Build again.")
    differing = [
        finding("reproducible.differs", where, "It differs.", "Look.") for where in ("wheel!a", "wheel!b")
    ]
    observed = [result("files", lacking), result("reproducible", *differing)]
    assert [found.where for found in judge().run(observed)[1].findings] == ["wheel!b"]
    raising = judge(settings="levels = { 'reproducible.differs' = 'error' }")
    assert [found.level for found in raising.run(observed)[1].findings] == ["error", "error"]
