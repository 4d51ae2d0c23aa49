"""The stand-in for uv."""

import os
import shutil
from pathlib import Path

import uv

from draftgate.ecosystems.python.config_files import read_toml, table
from draftgate.ecosystems.python.sessions.context import Context
from draftgate.ecosystems.python.sessions.inside import STAND_INS, acting, installers, leaving_out

_WITH_A_VALUE = (
    *("--extra", "--no-extra", "--group", "--no-group", "--only-group", "--package", "-p", "--python"),
    *("-w", "--with", "--with-editable", "--with-requirements", "--from", "--resolution", "--env-file"),
    *("--directory", "--project", "--index", "--default-index", "-i", "--index-url", "--extra-index-url"),
    *("-P", "--upgrade-package", "--reinstall-package", "--no-install-package", "--refresh-package"),
    *("--prerelease", "--link-mode", "--exclude-newer", "--cache-dir", "--color", "--config-file", "-C"),
)


def run(context: Context, name: str, arguments: list[str]) -> int:
    if leaving_out.is_left_out(context, [name, *arguments]):
        return 0
    before, rest = _split(["tool", "run", *arguments] if name == "uvx" else arguments)
    verb, rest = (rest[0], rest[1:]) if rest else ("", [])
    is_a_tool = verb == "tool" and rest[:1] == ["run"]
    if verb in ("run", "sync") or is_a_tool:
        options, command = _split(rest[is_a_tool:])
        return _run(context, [*before, *options], command, is_a_tool=is_a_tool)
    if verb == "pip":
        return installers.pip(context, rest)
    if verb == "venv":
        return installers.make_environment(context, rest)
    if verb == "build":
        return installers.build(context, rest)
    # `commands` judges the lock, and the Python is settled.
    if verb == "lock" or (verb == "python" and rest[:1] in (["install"], ["pin"])):
        return 0
    settled = {"UV_OFFLINE": "1", "UV_FROZEN": "1", "UV_PYTHON": context.python}
    passed = [word for word in arguments if word not in ("--locked", "--frozen")]
    return acting.start([uv.find_uv_bin(), *passed], env={**os.environ, **settled})


def _split(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Returns the options at the start, and what follows them."""
    end = 0
    while end < len(arguments) and arguments[end].startswith("-"):
        if arguments[end] == "--":
            return arguments[:end], arguments[end + 1 :]
        end += 2 if arguments[end] in _WITH_A_VALUE else 1
    return arguments[:end], arguments[end:]


def _run(context: Context, options: list[str], command: list[str], *, is_a_tool: bool) -> int:
    for python in acting.value_of(options, "-p", "--python"):
        if not acting.is_this_python(context, python) and python != context.venv:
            acting.give_up_for_python(context, [python])
    for folder in acting.value_of(options, "--directory"):
        os.chdir(folder)
    wanted = [
        one for listed in acting.value_of(options, "-w", "--with", "--with-editable") for one in _each(listed)
    ]
    wanted += [f"-r{file}" for file in acting.value_of(options, "--with-requirements")]
    if is_a_tool and command:
        package = [command[0].replace("@latest", "").replace("@", "=="), *acting.value_of(options, "--from")][
            -1
        ]
        command = [command[0].partition("@")[0], *command[1:]]
        if leaving_out.is_left_out(context, command):
            return 0
        wanted = [] if command[0] in STAND_INS else [package, *wanted]
    elif "--no-project" not in options:
        acting.demand(context, "sync", *_groups(context, options))
        wanted += [
            f"--extra={extra}" for listed in acting.value_of(options, "--extra") for extra in _each(listed)
        ]
        wanted += ["--all-extras"] * ("--all-extras" in options)
        if not command:
            place = os.environ.get("UV_PROJECT_ENVIRONMENT") or f"{context.project}/.venv"
            acting.link_environment(context, place)
    if wanted:
        acting.demand(context, "install", *wanted)
    if not command or leaving_out.is_left_out(context, command):
        return 0
    if {"-m", "--module"}.intersection(options):
        return acting.start([context.python, "-m", *command])
    # With uv's own run, a runner that an earlier `uv sync` or the developer's machine gave would be there.
    if not command[0].endswith(".py") and not shutil.which(command[0]):
        acting.demand(context, "develop")
    return acting.start([context.python, *command] if command[0].endswith(".py") else command)


def _each(listed: str) -> list[str]:
    return [listed] if any(mark in listed for mark in "[<>=") else listed.split(",")


def _groups(context: Context, options: list[str]) -> list[str]:
    pyproject = read_toml(Path(context.project, "pyproject.toml"))
    usual = table(pyproject, "tool", "uv").get("default-groups", ["dev"])
    only = acting.value_of(options, "--only-group") + ["dev"] * ("--only-dev" in options)
    if usual == "all" or "--all-groups" in options:
        usual = [*table(pyproject, "dependency-groups"), "dev"]
    elif only or "--no-default-groups" in options:
        usual = []
    asked = [*usual, *only, *acting.value_of(options, "--group"), *["dev"] * ("--dev" in options)]
    refused = acting.value_of(options, "--no-group") + ["dev"] * ("--no-dev" in options)
    return [group for group in asked if group not in refused]
