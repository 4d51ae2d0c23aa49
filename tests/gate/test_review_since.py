"""review --since: what a second release is asked again, and what it is not."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from support import ssh_keys
from support.projects import Repository, command_line, healthy_files, run_command
from support.runs import CHANGELOG, EXCEPTIONS, approve, rewrite_run
from support.terminals import converse

ALWAYS = ["changes", "notes"]
FORMAT_1 = Path(__file__).parents[1] / "stored/1/run"
PREPARE = (
    """[tool.draftgate]\nprepare = [['python', '-c', 'open("src/acme/built.txt", "w").write("made")']]"""
)


def make_two_releases(folder, env):
    repository = Repository(folder / "acme", env)
    for version, previous in (("1.2.0", "none"), ("1.2.1", folder / "1.2.0/draft")):
        files = healthy_files(dependencies=["leaf<2"], tables=PREPARE)
        files = {name: content.replace("1.2.0", version) for name, content in files.items()}
        files |= {"CHANGELOG.md": CHANGELOG.replace("v1.2", version), "release/exceptions.toml": EXCEPTIONS}
        repository.commit(files, f"Release {version}", f"v{version}")
        arguments = ("check", "--project", repository.path, "--previous", previous)
        assert (run := run_command(arguments, folder / version, env)).has_draft, run


@pytest.fixture
def first(once, tmp_path, command):
    run = Path(shutil.copytree(once(make_two_releases) / "1.2.0", tmp_path / "runs/first"))
    approve(command, run)
    return run


@pytest.fixture
def second(once, tmp_path):
    return Path(shutil.copytree(once(make_two_releases) / "1.2.1", tmp_path / "runs/second"))


@pytest.fixture
def template(command, first, second, tmp_path):
    def write(since=first):
        path = tmp_path / "decisions.json"
        path.unlink(missing_ok=True)
        said = command("review", second, "--since", since, "--template", path)
        assert said.exit_code == 0, said
        return json.loads(path.read_text())

    return write


def asked(document):
    return [each["id"] for each in document["decisions"] if each["passed"] is None]


def approval_of(run):
    return {each["id"]: each for each in json.loads((run / "draft/approval.json").read_text())["decisions"]}


def edited(run, edit):
    report = json.loads((run / "report.json").read_text())
    edit(report)
    rewrite_run(run, **report)


def findings_of(report, check):
    return next(each for each in report["checks"] if each["id"] == check)["findings"]


def warn(report, where="README.md", line=1, code="docs.dead-link", message="It leads nowhere.", detail=""):
    found = {"code": code, "level": "warning", "excepted": False, "where": where, "line": line}
    findings_of(report, "commands").append(
        found | {"message": message, "remedy": "Mend it.", "detail": detail}
    )


def test_a_patch_release_is_two_questions(template, first, second, command, tmp_path):
    document = template(first / "draft")
    assert (asked(document), len(document["decisions"])) == (ALWAYS, 9)
    for each in document["decisions"]:
        each["passed"] = True
    (tmp_path / "filled.json").write_text(json.dumps(document | {"reviewer": "Second"}))
    # The template knows where its decisions came from.
    assert command("review", second, "--decisions", tmp_path / "filled.json").exit_code == 0
    marks = {item: each.get("carried_from") for item, each in approval_of(second).items()}
    assert marks == {item: None if item in ALWAYS else "v1.2.0" for item in marks}
    assert "7 of its 9 decisions came from v1.2.0" in command("verify", second).out


def test_a_decision_remembers_who_last_looked(first, second, command, tmp_path):
    approve(command, second, "--since", first)
    third = Path(shutil.copytree(second, tmp_path / "third"))
    approve(command, third, "--since", second)
    carried = approval_of(third)["exception:1"]
    assert (carried["carried_from"], carried["first_decided"]) == ("v1.2.1", "by Tests, for v1.2.0")


def generated(report):
    return next(file for file in report["files"] if file.get("origin") == "generated")


def accepted(report):
    return next(found for found in findings_of(report, "audit") if found["excepted"])


@pytest.mark.parametrize(
    ("edit", "again"),
    [
        (lambda report: generated(report).update(sha256="0" * 64), "generated"),
        (lambda report: report["exceptions"][0].update(expires="2998-01-01"), "exception:1"),
        (lambda report: accepted(report).update(exception="Another reason"), "exception:1"),
        (lambda report: accepted(report).update(severity="critical"), "exception:1"),
        (lambda report: accepted(report).update(version="1.9"), "exception:1"),
        (lambda report: report["files"].append(report["files"][0] | {"where": "sdist!new"}), "files"),
        (lambda report: report["limitations"].insert(0, "Something new."), "limitation:1"),
    ],
)
def test_what_has_changed_is_asked_again(template, second, edit, again):
    edited(second, edit)
    assert asked(template()) == ["changes", again, "notes"]


def test_with_no_comparison_the_files_are_asked(template, second):
    edited(second, lambda report: report.update(comparison=None))
    assert asked(template()) == ["files", "notes"]


@pytest.mark.parametrize(
    ("before", "after", "is_asked"),
    [
        ([{}], [{"line": 9}], False),
        ([{}, {"where": "other.md"}], [{}], False),
        ([{"message": "No entry for 1.2.0."}], [{"message": "No entry for 1.2.1."}], False),
        ([{"message": "It needs leaf 1.2.0."}], [{"message": "It needs leaf 1.2.0."}], False),
        ([{"detail": "line 7 in 0.2s"}], [{"detail": "line 9 in 1.3s"}], False),
        ([{}], [{}, {"where": "other.md"}], True),
        ([{}], [{}, {"line": 9}], True),
        ([{"message": "It needs leaf 11.2.0."}], [{"message": "It needs leaf 11.2.1."}], True),
        ([{"detail": "one"}], [{"detail": "another"}], True),
        ([{"code": "changes.size"}], [{"code": "changes.size"}], True),
    ],
)
def test_a_warning_is_asked_again_only_with_something_new(
    template, first, second, command, before, after, is_asked
):
    for run, warnings in ((first, before), (second, after)):
        edited(run, lambda report, warnings=warnings: [warn(report, **each) for each in warnings])
    approve(command, first)
    assert len(asked(template())) == len(ALWAYS) + is_asked


def test_the_new_place_comes_first(template, first, second, command):
    edited(first, warn)
    approve(command, first)
    edited(second, lambda report: (warn(report), warn(report, "new.md")))
    about = next(each["about"] for each in template()["decisions"] if each["id"] == "warning:docs.dead-link")
    assert about[:2] == ["New since v1.2.0: new.md:1: It leads nowhere.", "README.md:1: It leads nowhere."]


def test_a_manual_step_is_always_asked(template, first, second, command):
    for run in (first, second):
        edited(run, lambda report: report["checks"][0].update(steps=[{"action": "Look", "expect": "Green"}]))
    approve(command, first)
    assert asked(template()) == ["changes", "checkout:1", "notes"]


def test_an_old_approval_carries_nothing_and_says_so(second, command, tmp_path):
    said = command("review", second, "--since", FORMAT_1, "--template", tmp_path / "decisions.json")
    assert (said.exit_code, "Nothing is carried over from v1.2.0: an older" in said.out) == (0, True)
    assert len(asked(json.loads((tmp_path / "decisions.json").read_text()))) == 9


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda run: (run / "draft/approval.json").unlink(), "has no approval"),
        (lambda run: (run / "draft/notes.md").write_text("Other"), "was changed"),
        (lambda run: rewrite_run(run, project={"name": "other"}), "is a release of other"),
    ],
)
def test_the_earlier_release_is_verified(first, second, command, tmp_path, spoil, why):
    spoil(first)
    said = command("review", second, "--since", first, "--template", tmp_path / "decisions.json")
    assert (said.exit_code, why in said.err, (tmp_path / "decisions.json").exists()) == (1, True, False)


def test_the_earlier_approval_can_be_demanded_signed(first, second, command, tmp_path):
    key = ssh_keys.make(tmp_path / "key")
    options = ("--since", first, "--signers", key.signers, "--template", tmp_path / "decisions.json")
    assert command("review", second, *options).exit_code == 1
    approve(command, first, "--sign", key.private)
    assert "it is signed by maintainer@" in command("review", second, *options).out


def test_a_mark_needs_its_approval_and_a_carried_item_can_be_rejected(template, second, command, tmp_path):
    def hand_in(**changes):
        document = template() | {"reviewer": "Second"}
        for each in document["decisions"]:
            each |= {"passed": True} | changes.get(each["id"], {})
        (tmp_path / "filled.json").write_text(json.dumps(document))
        return command("review", second, "--decisions", tmp_path / "filled.json")

    assert "marked as carried over: notes" in hand_in(notes={"carried_from": "v1.2.0"}).err
    assert "Rejected: generated" in hand_in(generated={"passed": False}).err
    assert not (second / "draft/approval.json").exists()


def test_an_approval_at_hand_is_offered_for_a_template(first, second, command, tmp_path):
    path = tmp_path / "decisions.json"
    said = command("review", second, "--template", path)
    assert "7 of the 9 decisions can be carried over from v1.2.0" in said.out
    assert len(asked(json.loads(path.read_text()))) == 9
    offered = next(row for row in said.out.splitlines() if "--since" in row).partition("run: draftgate ")[2]
    assert (command(*offered.split()).exit_code, asked(json.loads(path.read_text()))) == (0, ALWAYS)
    # A later release vouches for nothing in an earlier one, unless it is named.
    approve(command, second)
    assert "--since" not in command("review", first, "--template", tmp_path / "other.json").out


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
@pytest.mark.parametrize(("answer", "questions"), [("y", 2), ("n", 9)])
def test_it_is_offered_on_a_terminal(first, second, env, answer, questions):
    exit_code, shown = converse(command_line("review", second), env, ["", answer, "Second", *"y" * questions])
    assert (exit_code, f"[{questions}/{questions}] notes" in shown) == (0, True), shown
    assert len(approval_of(second)) == 9
