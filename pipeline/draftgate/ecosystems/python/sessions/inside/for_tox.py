"""The stand-in for tox. tox says what an environment means, and its commands then run in ours."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from draftgate import text
from draftgate.ecosystems.python.sessions.context import Context
from draftgate.ecosystems.python.sessions.inside import acting, leaving_out, picking

MOST_CANDIDATES = 24
_ITSELF = "--draftgate-is-tox"
_RUN_VERBS = ("run", "r", "run-parallel", "p")
_PYTHON_FACTOR = re.compile(r"(?:py|cpython|pypy|graalpy)\d*(?:\.\d+)?t?|[23]\.\d+t?")
_LOCKING_RUNNER = "uv-venv-lock-runner"
_KEYS = (
    *("py_dot_ver", "py_impl", "base_python", "platform", "runner", "env_dir", "env_tmp_dir", "change_dir"),
    *("deps", "constraints", "extras", "dependency_groups", "pip_pre", "set_env"),
    *("commands_pre", "commands", "commands_post", "ignore_errors"),
)

Environment = dict[str, Any]


class Unreadable(Exception):
    pass


def run(context: Context, name: str, arguments: list[str]) -> int:
    if arguments[:1] == [_ITSELF]:
        return _be_tox(context, arguments[1:])
    try:
        return _choose(context) if arguments == [acting.ASKING] else _run(context, arguments)
    except Unreadable as error:
        why = f"tox cannot read its configuration ({error})."
        return (
            acting.tell(context, name, [], [], why)
            if arguments == [acting.ASKING]
            else acting.give_up(context, why)
        )


def _be_tox(context: Context, arguments: list[str]) -> int:
    """Runs tox itself, without the plugins that the project requires, which it would fetch."""
    import tox.provision
    import tox.run
    from tox.config.loader.memory import MemoryLoader
    from tox.tox_env.python.virtual_env.runner import VirtualEnvRunner
    from tox.tox_env.register import REGISTER

    class OnOurPython(VirtualEnvRunner):
        def register_config(self) -> None:
            self.conf.loaders.insert(0, MemoryLoader(default_base_python=[f"python{context.series}"]))
            super().register_config()

    tox.provision._get_missing = lambda requires: []
    REGISTER.runner = lambda name: OnOurPython  # type: ignore[method-assign]
    tox.run.run(arguments)
    return 0


def _ask(context: Context, verb: str, *arguments: str) -> str:
    options = ("--colored", "no", "--workdir", f"{context.folder}/tox")
    command = [*sys.orig_argv[:3], "tox", _ITSELF, verb, *options, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode and verb == "list":
        raise Unreadable((done.stdout + done.stderr).strip().rpartition("\n")[2])
    return done.stdout + done.stderr * (verb != "list")


def _listed(context: Context, *arguments: str) -> list[str]:
    return [
        line
        for line in _ask(context, "list", "--no-desc", *arguments).split("\n")
        if line and " " not in line
    ]


def _expanded(context: Context, options: list[str], posargs: list[str]) -> dict[str, Environment]:
    answer = Path(context.folder, f"tox-{os.getpid()}.json")
    said = _ask(
        context,
        "config",
        "--discover",
        context.python,
        "-k",
        *_KEYS,
        "--format",
        "json",
        "-o",
        str(answer),
        *options,
        *posargs,
    )
    if not answer.exists():
        raise Unreadable(said.strip().rpartition("\n")[2])
    return dict(json.loads(answer.read_bytes())["env"])


def _is_for_this_python(context: Context, environment: Environment) -> bool:
    return (environment.get("py_impl"), environment.get("py_dot_ver")) == ("cpython", context.series)


def _python_factor(name: str) -> str:
    return next(filter(_PYTHON_FACTOR.fullmatch, name.split("-")), "")


def _commands(environment: Environment, key: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each command with its prefix: `-` if its status does not count, `!` if it must fail."""
    listed = environment.get(key, [])
    if not isinstance(listed, list):
        raise Unreadable(str(listed))
    for line in listed:
        prefix = line[0] if line[:2] in ("- ", "! ") else ""
        yield prefix, shlex.split(line[len(prefix) :])


def _run(context: Context, arguments: list[str]) -> int:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    given, posargs = arguments[:end], arguments[end:]
    if "--notest" in given:
        return 0
    given = [part for word in given for part in ([word[:2], word[2:]] if re.match("-e.", word) else [word])]
    common = [word for file in acting.value_of(given, "-c", "--conf") for word in ("-c", file)]
    common += [word for change in acting.value_of(given, "-x", "--override") for word in ("-x", change)]
    selection = [
        word
        for option in ("-e", "-f", "-m")
        for one in acting.value_of(given, option)
        for word in (option, one)
    ]
    if not selection and not os.environ.get("TOXENV"):
        selection = ["-e", ",".join(_listed(context, "-d", *common)) or "py"]
    environments = _expanded(context, [*common, *selection], posargs)
    fitting = {name: one for name, one in environments.items() if _is_for_this_python(context, one)}
    if not fitting:
        acting.give_up_for_python(context, (text.some(one["base_python"]) for one in environments.values()))
    for name in environments.keys() - fitting.keys():
        print(f"draftgate leaves out {name}: it is for another Python.", flush=True)
    here = [one for one in fitting.values() if re.fullmatch(one.get("platform") or ".*", sys.platform)]
    if not here:
        acting.give_up(context, "The session was skipped: it is for another platform.")
    return max(_run_one(context, environment) for environment in here)


def _run_one(context: Context, environment: Environment) -> int:
    def ours(word: str) -> str:
        return word.replace(environment["env_dir"], context.venv)

    wanted = [
        word for line in environment["deps"] for word in (shlex.split(line) if line[0] == "-" else [line])
    ]
    wanted += [f"-c{file.removeprefix('-c').strip()}" for file in environment.get("constraints", ())]
    wanted += [f"--extra={extra}" for extra in environment.get("extras", ())]
    wanted += [f"--group={group}" for group in environment.get("dependency_groups", ())]
    wanted += ["--pre"] * environment["pip_pre"]
    acting.demand(context, "fresh")
    if environment["runner"] == _LOCKING_RUNNER:
        acting.demand(context, "sync", "dev")
    acting.demand(context, "install", *wanted)
    Path(ours(environment["env_tmp_dir"])).mkdir(parents=True, exist_ok=True)
    Path(folder := ours(environment["change_dir"])).mkdir(parents=True, exist_ok=True)
    env = {**os.environ, **{name: ours(value) for name, value in environment["set_env"].items()}}

    def status_of(key: str) -> int:
        status = 0
        for prefix, words in _commands(environment, key):
            if not leaving_out.is_left_out(context, command := list(map(ours, words))):
                print(f"tox> {shlex.join(command)}", flush=True)
                ended = acting.start(command, folder, env)
                status = status or {"-": 0, "!": int(not ended)}.get(prefix, abs(ended))
            if status and not environment["ignore_errors"]:
                break
        return status

    return max(status_of("commands_pre") or status_of("commands"), status_of("commands_post"))


def _choose(context: Context) -> int:
    listed = _listed(context)
    tiers = _tiers(context, list(filter(picking.is_plain, listed)))
    names = list(dict.fromkeys(name for tier in tiers for name in tier[-MOST_CANDIDATES:]))
    try:
        environments = _expanded(context, ["-e", ",".join(names)], [])
    except Unreadable:
        # tox may not know a name that was made for this Python.
        environments = _expanded(
            context, ["-e", ",".join(name for name in names if name in listed) or "py"], []
        )
    offered = [f"tox -e {name}" for name in listed if acting.is_this_python(context, _python_factor(name))]

    def suite(name: str) -> list[list[str]] | None:
        environment = environments.get(name, {})
        if not _is_for_this_python(context, environment) or environment["pip_pre"]:
            return None
        commands = [words for _, words in _commands(environment, "commands")]
        is_released = not any("://" in line and "file://" not in line for line in environment["deps"])
        is_here = re.fullmatch(environment["platform"] or ".*", sys.platform)
        own = [
            [word.replace(environment["env_dir"], "").replace(name, "") for word in words]
            for words in commands
        ]
        return own if is_released and is_here and leaving_out.runs_tests(context, commands) else None

    for tier in tiers:
        if suites := {name: commands for name in tier if (commands := suite(name))}:
            named = {name: suites[name] for name in suites if picking.is_named_for_tests(name)}
            if chosen := picking.one_of(named or suites):
                return acting.tell(context, "tox", ["tox", "-e", chosen], offered)
            return acting.tell(
                context, "tox", [], offered, f"It is unclear which of tox's {text.some(suites)} to run."
            )
    return acting.tell(context, "tox", [], offered)


def _tiers(context: Context, names: list[str]) -> list[list[str]]:
    """Returns the environments that may test on this Python, those that the project lists for it first."""
    own = f"py{context.series.replace('.', '')}"
    with_a_factor = {name: factor for name in names if (factor := _python_factor(name))}
    for_this = [name for name, factor in with_a_factor.items() if acting.is_this_python(context, factor)]
    minors = {
        name: int(found[1])
        for name, factor in with_a_factor.items()
        if (found := re.fullmatch(r"(?:py)?3\.?(\d+)", factor))
    }
    nearest = min(minors.values(), key=lambda minor: abs(minor - context.version[1]), default=None)
    moved = [name.replace(with_a_factor[name], own, 1) for name, minor in minors.items() if minor == nearest]
    return [for_this, moved, [name for name in names if name not in with_a_factor], [own]]
