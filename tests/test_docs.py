"""The manual against the code."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import msgspec.inspect
import pytest

import generated_docs
from draftgate.cli.arguments import parse
from draftgate.policy.settings import Settings
from draftgate.sessions import SESSIONS
from support import tutorial

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", generated_docs.TABLES)
def test_generated_tables_are_current(page):
    assert (ROOT / "docs" / page).read_text(encoding="utf-8") == generated_docs.current(page), (
        "Run `make docs`."
    )


def test_every_setting_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")

    def keys(kind, prefix):
        inner = getattr(kind, "types", None) or [getattr(kind, "value_type", kind)]
        table = next((each for each in inner if isinstance(each, msgspec.inspect.StructType)), None)
        if table is None:
            return [prefix[:-1]]
        prefix += "NAME." if hasattr(kind, "value_type") else ""
        return [name for field in table.fields for name in keys(field.type, f"{prefix}{field.name}.")]

    names = keys(msgspec.inspect.type_info(Settings), "")
    assert [name for name in names if f"`{name}`" not in reference] == []


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [line.partition("  #")[0].strip() for block in blocks for line in block.strip().splitlines()]


def test_every_command_of_the_manual_is_one_that_draftgate_takes():
    lines = [line for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")) for line in commands_in(page)]
    for name, (command, _) in SESSIONS.items():
        lines = [re.sub(f"nox -s {name}( --)?", f"draftgate {command}", line) for line in lines]
    ours = [
        shlex.split(line.partition("draftgate ")[2])
        for line in lines
        if re.match(r"(\w+=\S+ )*draftgate ", line)
    ]
    assert len(ours) > 25
    assert all(map(parse, ours))


@pytest.fixture
def readers_env(env):
    """The draftgate under test is installed already, and Nox is told to use it."""
    if sys.platform == "win32":
        pytest.skip("it runs a POSIX shell")
    identity = (f"GIT_{role}_{key}" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return env | {"PATH": path, "NOX_SCRIPT_MODE": "none"} | dict.fromkeys(identity, "tests@example.invalid")


def test_the_tutorial_prints_what_it_shows(readers_env, tmp_path):
    (tmp_path / "greeter").mkdir()
    assert tutorial.follow(ROOT / "docs/tutorial.md", tmp_path / "greeter", readers_env) == 6


def test_an_output_that_has_changed_is_noticed():
    tutorial.assert_excerpt("a in 1.0 s\n...\nc\n", "a in 25.5 s\nb\nc\n")
    for shown in ("a\nb\nc\n", "c\na in 1.0 s\n"):
        with pytest.raises(AssertionError):
            tutorial.assert_excerpt("a in 1.0 s\n...\nc\n", shown)


def test_the_guides_work_as_they_are_written(project, readers_env, shared):
    repository = project({".gitignore": "__pycache__\nadvisories\n"})
    shutil.copytree(shared / "advisories", repository.path / "advisories")
    tutorial.follow(ROOT / "docs/how-to.md", repository.path, readers_env)
