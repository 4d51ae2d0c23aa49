"""commands: the project's own, and conflict markers, stale locks and whitespace."""

import json
import shlex
import subprocess

import pytest
import uv

from support.projects import pyproject

CONFLICT = "\n".join(["text", "<" * 7 + " HEAD", "ours", "=" * 7, "theirs", ">" * 7 + " topic", ""])


def settings(**values):
    return "[tool.draftgate]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())


def test_every_command_runs_with_the_wheel_and_the_development_dependencies(project, check):
    commands = [
        "python -c 'exit(3)'",
        "python -c 'import acme, helper'",
        "no-such-program",
        'python -c \'import sys; assert sys.argv[1:] == ["$HOME", "&&", "*"]\' $HOME "&&" *',
        "python a.py && python b.py",
    ]
    run = check(
        project(tables='[dependency-groups]\nlint = ["helper"]\n' + settings(commands=commands)),
        only="commands",
    )
    assert [(found["code"], found["where"]) for found in run.findings()] == [
        ("commands.failed", commands[0]),
        ("commands.incomplete", "no-such-program"),
        ("commands.shell-syntax", shlex.join(shlex.split(commands[4]))),
    ]


def test_a_command_past_its_deadline_is_a_gap(project, check):
    run = check(
        project(tables=settings(commands=["python -c 'import time; time.sleep(60)'"], timeout=4)),
        only="commands",
    )
    assert (run.exit_code, run.codes) == (3, {"commands.incomplete"})


def test_conflict_markers(project, check):
    files = {
        "a.txt": CONFLICT,
        "b.txt": CONFLICT.replace("\n", "\r\n"),
        ".gitattributes": "a.txt -diff",
        "c.rst": CONFLICT.replace("ours", "Changes\n======="),
        "title.rst": "Options\n=======\n",
        "git.md": f"```\n{CONFLICT}```\n",
    }
    run = check(project(files), only="commands")
    assert {
        (found["where"], found["line"], found["level"]) for found in run.findings("commands.conflict-marker")
    } == {
        ("a.txt", 2, "error"),
        ("b.txt", 2, "error"),
        ("c.rst", 2, "error"),
        ("git.md", 3, "warning"),
    }


@pytest.mark.parametrize(
    ("levels", "exit_code"), [("", 0), ('levels = { "commands.whitespace" = "error" }', 1)]
)
def test_whitespace_is_one_warning_unless_it_is_raised(project, check, levels, exit_code):
    files = {
        "a.py": "x = 1\ny = 2 \n",
        "b.py": "z = 3\t\n",
        "break.md": "line  \n",
        "release/policy.toml": levels,
    }
    run = check(project(files), only="commands")
    [found] = run.findings()
    assert (run.exit_code, found["code"], found["detail"]) == (
        exit_code,
        "commands.whitespace",
        "a.py:2\nb.py:1",
    )


def test_whitespace_outside_the_code_is_told_only_if_the_policy_names_it(project, check):
    repository = project(
        dict.fromkeys(("tests/input.txt", "tests/test_a.py", "a.test.js", "AUTHORS"), "a \n")
    )
    assert check(repository, only="commands").findings() == []
    repository.commit(
        {"release/exceptions.toml": '[[finding]]\ncode = "commands.whitespace"\nreason = "Old"\n'}
    )
    assert [found["excepted"] for found in check(repository, only="commands").findings()] == [True]


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({}, None),
        ({"dependencies": ["leaf>=1", "helper"]}, "`helper`"),
        ({"dependencies": ["leaf>=1.5"]}, "`leaf>=1.5`"),
        ({"dependencies": ["leaf[fast]>=1"]}, "`leaf[fast]>=1`"),
        ({"dependencies": ["leaf>=1; os_name == 'nt'"]}, "`leaf>=1`"),
        ({"dependencies": [], "tables": '[project.optional-dependencies]\nx = ["leaf>=1"]'}, "`leaf>=1`"),
        ({"dependencies": []}, "still has `leaf>=1`"),
        ({"version": "1.3.0"}, "version 1.2.0"),
        ({"tables": '[dependency-groups]\ndev = ["optional"]'}, "`optional`"),
    ],
)
def test_a_lock_that_uv_wrote(project, check, env, changed, words):
    repository = project(dependencies=["leaf>=1"])
    subprocess.run(
        [uv.find_uv_bin(), "lock", "-q", "--no-index", "-f", env["PIP_FIND_LINKS"]],
        cwd=repository.path,
        env=env,
        check=True,
    )
    repository.commit({"pyproject.toml": pyproject(**{"dependencies": ["leaf >= 1"], **changed})})
    messages = [
        found["message"] for found in check(repository, only="commands").findings("commands.stale-lock")
    ]
    assert [words in message for message in messages] == ([True] if words else [])
