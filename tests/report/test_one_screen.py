"""A validated run fits one screen, and nothing that stops a draft is ever folded away."""

import math
import textwrap
from pathlib import Path

import pytest

from draftgate.codes import CHECKS, RULES
from draftgate.report import terminal
from support import reports
from support.secrets import github_token

WARNINGS = [code for code, rule in RULES.items() if rule.level == "warning"]
LONG = "A sentence that is long enough to need a second row on a terminal, as many of them are."
SESSION = (
    "1,204 passed, 12 skipped, against the installed wheel, in a network namespace, by `tox -e py311-dj52`"
)


def busy(kinds=0, each=1, sentences=0, lanes=0, more=(), **changes):
    found = [
        reports.finding(code, "warning", f"file{number}.py", f"{LONG} Case {number}.")
        for code in WARNINGS[:kinds]
        for number in range(each)
    ]
    names = [*(name for name in CHECKS[:18] if name != "tests"), *(f"lane:a{n}" for n in range(lanes))]
    checks = [reports.check(name, reason=LONG) for name in names]
    checks += [reports.check("tests", reason=SESSION, findings=found), *more]
    said = [f"{LONG} Number {number}." for number in range(sentences)]
    return reports.bare(checks=checks, limitations=said, notices=said, **changes)


@pytest.fixture
def shown(capsys, tmp_path, monkeypatch):
    (tmp_path / "run/draft").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)

    def show(report, *, verbose=False):
        terminal.present(report, b"", Path("run"), as_json=False, verbose=verbose)
        return capsys.readouterr().out

    return show


def rows(screen):
    lines = screen.splitlines()
    return sum(max(1, math.ceil(len(line) / 80), len(textwrap.wrap(line, 80))) for line in lines)


@pytest.mark.parametrize("lanes", [0, 3, 200])
@pytest.mark.parametrize("sentences", [0, 2, 7, 300])
@pytest.mark.parametrize("kinds", [0, 1, 4, 12, len(WARNINGS)])
def test_it_fits_however_much_there_is(shown, kinds, sentences, lanes):
    screen = shown(busy(kinds, 3, sentences, lanes))
    assert rows(screen) <= 35
    assert SESSION in screen and "VALIDATED" in screen and "--verbose" in screen
    assert ("Limitations" in screen) == bool(sentences)
    assert all(name in screen for name in CHECKS[:18])
    named = [code for code in WARNINGS[:kinds] if screen.count(f"{code} (3)") == 1]
    assert len(named) >= min(kinds, 24)
    assert len(named) == kinds or f"and {kinds - len(named)} more" in screen


def test_limitations_are_whole_before_passing_checks_are(shown):
    report = busy(kinds=2, sentences=3)
    assert all(sentence in shown(report) for sentence in report.limitations)


def test_verbose_has_everything(shown):
    report = busy(kinds=3, each=40, sentences=40)
    screen = shown(report, verbose=True)
    assert all(f"{found.code}  {found.where}\n  {found.message}" in screen for found in report.findings)
    assert all(sentence in screen for sentence in report.limitations)


def test_the_gap_of_an_optional_check_is_whole_on_a_full_screen(shown):
    gap = reports.finding(
        "reproducible.incomplete", "gap", "logs/a.log", f"{LONG} No build.", "Read that log."
    )
    screen = shown(busy(12, 3, 300, more=[reports.check("reproducible", "BLOCKED", findings=[gap])]))
    assert f"logs/a.log\n  {gap.message}\n  {gap.remedy}" in screen
    assert rows(screen) <= 35


def test_every_error_is_told_though_warnings_are_folded(shown):
    errors = [reports.finding("files.unlisted", where=f"sdist!a{n}.txt") for n in range(40)]
    errors += [reports.finding("files.denied", where=f"b{n}", message=f"Fault {n}.") for n in range(40)]
    screen = shown(busy(2, 50, more=[reports.check("files", "FAIL", findings=errors)], verdict="FAILED"))
    assert all(f"{found.where}\n" in screen and found.message in screen for found in errors)
    assert (screen.count("warning "), screen.count("(50)")) == (2, 2)


def test_a_line_is_masked_before_it_is_cut(shown):
    token = github_token()
    checks = [reports.check(f"custom:a{n}", reason=f"{'x' * n} {token} {LONG}") for n in range(30, 50)]
    assert token[4:12] not in shown(reports.bare(checks=checks))


def test_the_commands_that_print_a_run(drafted, command, project, check):
    short, long = (command("show", drafted.run, *flags).out for flags in ((), ("--verbose",)))
    assert rows(short) <= 35 < rows(long)
    repository = project()
    quiet, told = (check(repository, *flags, only="commands") for flags in ((), ("--verbose",)))
    assert (quiet.stderr, "commands: PASS after" in told.stderr) == ("", True)
