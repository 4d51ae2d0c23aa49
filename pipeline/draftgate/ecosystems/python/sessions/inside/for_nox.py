"""The stand-in for Nox. It is Nox itself, whose sessions all get our environment."""

import contextlib
import io
import json
import os
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nox
import nox.command
import nox.sessions
import nox.virtualenv

import draftgate
from draftgate import text
from draftgate.ecosystems.python.sessions.context import Context
from draftgate.ecosystems.python.sessions.inside import STAND_INS, acting, leaving_out, picking

_ANOTHER_PYTHON = "it is for another Python"


def run(context: Context, name: str, arguments: list[str]) -> int:
    os.environ["NOX_SCRIPT_MODE"] = "none"
    # A noxfile that starts its own Python means the one that the tests get.
    sys.executable = context.python
    # The gate is never one of the project's tests.
    draftgate.register = lambda *_, **__: None
    if arguments == [acting.ASKING]:
        return _choose(context)
    other_pythons = list[str]()
    _use_our_environment(context, other_pythons)
    _filter_commands(context)
    # What a noxfile imports beside Nox can only come from the project's own lists.
    sys.path.append(
        sysconfig.get_path("purelib", "venv", {"base": context.venv, "py_version_short": context.series})
    )
    report = Path(context.folder, f"nox-{os.getpid()}.json")
    options = [
        "--envdir",
        f"{context.folder}/nox",
        "--report",
        str(report),
        "--no-error-on-missing-interpreters",
    ]
    provided = set[str]()
    while True:
        try:
            status = _nox([*options, *arguments])
            break
        except ModuleNotFoundError as error:
            if (missing := (error.name or "").partition(".")[0]) in provided:
                raise
            provided.add(missing)
            acting.demand(context, "provide", missing)
            sys.path_importer_cache.clear()
    if not report.exists():
        acting.give_up(context, "Nox ran no session.")
    sessions = json.loads(report.read_bytes())["sessions"]
    if len(other_pythons) == len(sessions):
        acting.give_up_for_python(context, other_pythons)
    skipped = [one for one in sessions if one["result"] == "skipped"]
    if not status and len(skipped) > len(other_pythons):
        # An older Nox reports no reason.
        one = next(one for one in skipped if one.get("reason") != _ANOTHER_PYTHON)
        acting.give_up(context, f"The session {one['name']} was skipped. {one.get('reason') or ''}".strip())
    return status


def _nox(arguments: list[str]) -> int:
    from nox.__main__ import main

    sys.argv = ["nox", *arguments]
    try:
        main()
    except SystemExit as end:
        return 1 if isinstance(end.code, str) else int(end.code or 0)
    return 0


def _use_our_environment(context: Context, other_pythons: list[str]) -> None:
    class Ours(nox.virtualenv.VirtualEnv):
        def create(self) -> bool:
            acting.demand(context, "fresh")
            return True

    def environment(*backends: str, interpreter: object = None, **_: Any) -> nox.virtualenv.ProcessEnv:
        if not acting.is_this_python(context, interpreter):
            other_pythons.append(str(interpreter))
            raise nox.sessions._SessionSkip(_ANOTHER_PYTHON)
        if backends[0] == "none" or interpreter is False:
            acting.demand(context, "develop")
            return nox.virtualenv.PassthroughEnv()
        if not (usable := [backend for backend in backends if backend in ("uv", "virtualenv", "venv")]):
            acting.give_up(context, f"The session needs a {backends[0]} environment.")
        made = Ours(context.venv, venv_backend=usable[0])
        made.env["PYTEST_PLUGINS"] = os.environ.get("PYTEST_PLUGINS")
        return made

    nox.sessions.get_virtualenv = environment  # type: ignore[attr-defined]
    if context.is_chosen:
        # The session that it would call next is not the one that was chosen.
        nox.sessions.Session.notify = lambda *_, **__: None  # type: ignore[method-assign]


def _filter_commands(context: Context) -> None:
    original = nox.command.run

    def run_command(args: Sequence[Any], **options: Any) -> Any:
        command = list(map(os.fspath, args))
        if leaving_out.is_left_out(context, command):
            return "" if options.get("silent") else True
        if (name := Path(command[0]).name) in STAND_INS:
            command[0], options["external"] = str(context.stand_ins / name), True
        elif not shutil.which(command[0]):
            acting.give_up(context, f"The program `{command[0]}` was not found.")
        return original(command, **options)

    nox.command.run = run_command


def _choose(context: Context) -> int:
    said = io.StringIO()
    try:
        with contextlib.redirect_stdout(said):
            # Without a selection, Nox lists only the sessions that it runs by default.
            _nox(["--list", "--json", "--keywords", "not draftgate_nothing"])
        listed = json.loads(said.getvalue().strip().rpartition("\n")[2])
    except Exception as error:
        return acting.tell(context, "nox", [], [], f"The noxfile cannot be read here: {error}.")
    # These are the sessions that `init` writes out.
    listed = [one for one in listed if not one["description"].startswith("Run `draftgate ")]
    offered = list(dict.fromkeys(f"nox -s {one['name']}" for one in listed))
    usable = [
        one
        for one in listed
        if acting.is_this_python(context, one["python"]) and picking.is_plain(one["session"])
    ]
    named = [one for one in usable if picking.is_named_for_tests(one["name"])]
    suites = {one["session"]: one["name"] for one in named or usable if named or "test" in one["name"]}
    if chosen := picking.one_of(suites):
        return acting.tell(context, "nox", ["nox", "-s", chosen], offered)
    why = (
        f"It is unclear which of Nox's {text.some(dict.fromkeys(suites.values()))} to run." if suites else ""
    )
    return acting.tell(context, "nox", [], offered, why)
