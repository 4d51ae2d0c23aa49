"""What a CI job shows of a run whose folder is not kept."""

import re
import shlex

import pytest
from markdown_it import MarkdownIt

from draftgate.report import job_summary
from support import reports
from support.projects import command_line
from support.secrets import github_token
from support.terminals import converse
from support.warm import launch


@pytest.fixture
def in_ci(tmp_path):
    return "--public-log", "--summary", tmp_path / "summary.md"


def test_a_failed_run_has_each_remedy_and_a_command_that_repeats_it(project, check, in_ci, env, tmp_path):
    secret = github_token()
    files = {"tests/test_acme.py": "def test_it():\n    assert 1 == 2\n", "deploy/hidden.txt": secret}
    repository = project(files, tag="v1.2.0")
    in_ci[-1].write_text("An earlier step.\n")
    run = check(repository, *in_ci)
    summary = in_ci[-1].read_text()
    assert summary.startswith("An earlier step.\n## `draftgate check` of acme at v1.2.0: FAILED")
    assert all(words in summary for words in ("`tests.failed`", "test_it", "**Remedy.**", "1 secrets.found"))
    for shown in (summary, run.stdout):
        assert not re.search(rf"logs/|hidden\.txt|{secret}|{re.escape(str(tmp_path))}", shown)

    (command,) = re.findall(r"(?m)^    draftgate (.*)", summary)
    assert command in run.stdout
    repository.git("clone", "--quiet", ".", tmp_path / "clone")
    again = launch(command_line(*shlex.split(command)), env=env, cwd=tmp_path / "clone")
    assert (again.returncode, "tests.failed" in again.stdout) == (1, True)


def test_a_run_that_passes_adds_nothing_and_one_that_cannot_start_says_why(project, check, in_ci):
    repository = project()
    passed = check(repository, *in_ci, only="metadata")
    assert (passed.exit_code, in_ci[-1].exists(), "Next:" in passed.stdout) == (0, False, False)
    repository.commit({"release/policy.toml": "pyton = '3.12'"})
    assert check(repository, *in_ci).exit_code == 2
    assert "Did you mean `python`?" in in_ci[-1].read_text()


def test_a_summary_that_cannot_be_written_is_told_before_the_run(command, tmp_path):
    said = command("check", "--summary", tmp_path / "absent/summary.md")
    assert (said.exit_code, "--summary" in said.err) == (2, True)


@pytest.mark.parametrize(
    "odd", ["<img src=x> [a](b)", "`` <img> `", "\\`<img>`", "`a``<img>`", "\n```\n# <img>", "`<img>"]
)
def test_a_findings_text_stays_text(odd):
    found = reports.finding("tests.failed", where=odd, message=odd, remedy=odd, detail=odd)
    rendered = MarkdownIt().render("\n".join(job_summary.of_run(reports.failed(found))))
    assert not re.search("<img|<a |<h1", rendered)


def test_thousands_of_findings_stay_within_what_a_forge_shows():
    many = (reports.finding("files.denied", where=f"wheel!{n}", message=f"{n} " * 99) for n in range(9000))
    summary = "\n".join(job_summary.of_run(reports.failed(*many)))
    assert len(summary.encode()) < 1 << 20
    assert re.search(r"There is no room for [\d,]+ more", summary)


@pytest.mark.parametrize(("value", "is_animated"), [("true", False), ("", True)])
def test_a_terminal_in_ci_gets_no_spinner(project, env, value, is_animated):
    _, shown = converse(command_line("scan", "--project", project().path), env | {"CI": value}, [])
    assert ("\x1b[?25l" in shown) == is_animated
