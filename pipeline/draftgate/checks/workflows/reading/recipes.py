"""The commands that a task runner finds in the repository: Make, just, Task, tox, Nox, Invoke and others."""

import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

from draftgate.checks.workflows.reading import code, document
from draftgate.checks.workflows.reading.deeds import Script, Shell
from draftgate.checks.workflows.reading.shell import arguments
from draftgate.checks.workflows.reading.tree import Tree
from draftgate.ecosystems.python.config_files import parse_toml, read_ini, table

_RULE = re.compile(
    r"(?m)^@?([^\s#:=][^\n#:=]*)::?(?!=)([^\n#]*).*((?:\n(?:[ \t#].*|ifn?(?:eq|def).*|else|endif|$))*)"
)
_JUST_DEFAULT = re.compile(r"""(?m)(?<=\w)=(?:"[^"\n]*"|'[^'\n]*')(?=[^\n]*:)""")
_ASSIGNMENT = re.compile(r"""(?m)^(?:export +)?(\w+) *[:?]*= *["']?([^\n#]*?)["']? *(?:#.*)?$""")
_REFERENCE = re.compile(r"\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}")


def _make(words: list[str], shell: Shell, tree: Tree) -> Iterator[Script]:
    given = arguments(words, "-C --directory -f --file")
    shell = shell.child(given.value("-C", "--directory"))
    path = tree.find(shell.folder, given.value("-f", "--file"), "GNUmakefile", "makefile", "Makefile")
    included = " ".join(re.findall(r"(?m)^-?include (.*)", tree.text(path))).split()
    content = "\n".join(map(tree.text, [path, *(tree.find(shell.folder, name) for name in included)]))
    if not given.has("-n", "--dry-run", "--just-print"):
        yield from _rules(content, given.plain, shell, path)


def _just(words: list[str], shell: Shell, tree: Tree) -> Iterator[Script]:
    path = tree.find(shell.folder, "justfile", "Justfile", ".justfile")
    if not (given := arguments(words)).has("-n", "--dry-run", "--list"):
        yield from _rules(_JUST_DEFAULT.sub("", tree.text(path)), given.plain, shell, path)


def _rules(content: str, words: list[str], shell: Shell, path: str) -> Iterator[Script]:
    content = content.replace("\\\n", " ")
    values = {"MAKE": "make"} | dict(_ASSIGNMENT.findall(content)) | shell.variables
    values |= dict(word.split("=", 1) for word in words if "=" in word)

    def filled(text: str) -> str:
        for _ in range(3):
            text = _REFERENCE.sub(lambda found: values.get(found[1] or found[2], f"${found[1] or ''}"), text)
        return text.replace("$$", "$")

    rules = [(names.split(), needs, body) for names, needs, body in _RULE.findall(content) if names[0] != "."]
    targets = [word for word in words if "=" not in word] or [names[0] for names, *_ in rules[:1]]
    for target in targets:
        for _, needs, body in (rule for rule in rules if target in rule[0]):
            needs, _, inline = filled(needs).partition(";")
            targets += [one for one in dict.fromkeys(needs.split()) if one not in targets]
            # Each line has a shell of its own.
            lines = (line.strip().lstrip("@+-") for line in [inline, *filled(body).splitlines()])
            script = "\n".join(f"( {line}\n)" for line in lines if line)
            yield Script(script, shell.child(), f"the target `{target}` of {path}")


def _task(words: list[str], shell: Shell, tree: Tree) -> Iterator[Script]:
    path = tree.find(shell.folder, "Taskfile.yml", "Taskfile.yaml")
    for name in arguments(words).plain:
        task = document.parse(tree.text(path))["tasks"][name]
        lines = [f"task {one.text or one['task'].text}" for one in task["deps"].items]
        for one in task["cmds"].items or task.items or [task]:
            lines.append(one.text or one["cmd"].text or f"task {one['task'].text}")
        yield Script("\n".join(lines), shell.child(task["dir"].text), f"the task `{name}` of {path}")
    yield from _listed("task", "taskipy", "tasks")(words, shell, tree)


def _tox(words: list[str], shell: Shell, tree: Tree) -> Iterator[Script]:
    given = arguments([re.sub(r"^-e(?=\w)", "-e=", word) for word in words], "-e -c")
    path = tree.find(shell.folder, given.value("-c"), "tox.ini", "tox.toml", "setup.cfg", "pyproject.toml")
    ini = read_ini(tree.text(path)) if not path.endswith(".toml") else {}
    toml = table(_pyproject(shell, tree), "tool", "tox") or parse_toml(tree.text(path))
    ini = ini or read_ini(str(toml.get("legacy_tox_ini", "")))
    asked = ",".join(given.options.get("-e", [])) or shell.setting("TOXENV")
    for name in () if given.has("--notest") else filter(None, asked.split(",")):
        own = (keys for title, keys in ini.items() if name in re.split(r"[:{},\s]+", title)[1:])
        keys = ini.get("testenv", {}) | next(own, {})
        lines = [_lines(table(toml, "env", name).get("commands"), "", is_argv=True)]
        for line in "\n".join(keys.get(key, "") for key in ("commands", "commands_post")).splitlines():
            factors = re.match(r"([\w!,-]+):\s", line)
            if not factors or {name, *name.split("-")} & set(factors[1].split(",")):
                lines.append(line[factors.end() if factors else 0 :].lstrip("- "))
        script = re.sub(r"\{(?:env_?|base_?)python\}", "python", "\n".join(lines))
        script = re.sub(r"\{env:(\w+):?([^{}]*)\}", r"${\1:-\2}", script)
        script = re.sub(r"\{posargs:?([^{}]*)\}", lambda found: shlex.join(given.rest) or found[1], script)
        script = re.sub(r"\{tox(?:inidir|_root)\}", ".", script)
        yield Script(script, shell.child(), f"the tox environment `{name}`")


def _nox(words: list[str], shell: Shell, tree: Tree) -> Iterator[Script]:
    given = arguments(words, "-f --noxfile")
    path = tree.find(shell.folder, given.value("-f", "--noxfile"), "noxfile.py")
    inline = [name for option in ("--session", "--sessions") for name in given.options.get(option, [])]
    for name in filter(None, [*given.plain, *inline, shell.setting("NOXSESSION")]):
        yield Script(
            code.of_python(tree.text(path), [name]), shell.child(), f"the session `{name}` of {path}"
        )


def _invoke(words: list[str], shell: Shell, tree: Tree) -> Iterator[Script]:
    path = tree.find(shell.folder, "tasks.py")
    for name in arguments(words).plain:
        yield Script(code.of_python(tree.text(path), [name]), shell.child(), f"the task `{name}` of {path}")


Runner = Callable[[list[str], Shell, Tree], Iterator[Script]]


def _listed(program: str, *keys: str) -> Runner:
    """Returns a runner whose scripts are a table of pyproject.toml."""

    def runner(words: list[str], shell: Shell, tree: Tree) -> Iterator[Script]:
        name, *passed = words or [""]
        if entry := table(_pyproject(shell, tree), "tool", *keys).get(name):
            script = f"{_lines(entry, program)} {shlex.join(passed)}"
            yield Script(script, shell.child(), f"the script `{name}` of pyproject.toml")

    return runner


def _hatch(words: list[str], shell: Shell, tree: Tree) -> Iterator[Script]:
    env, _, name = "".join(words[:1]).rpartition(":")
    own = parse_toml(tree.text(tree.find(shell.folder, "hatch.toml")))
    scripts = table(
        own or table(_pyproject(shell, tree), "tool", "hatch"), "envs", env or "default", "scripts"
    )
    if name in scripts:
        lines = _lines(scripts[name], "").replace("{args}", shlex.join(words[1:])).splitlines()
        script = "\n".join(
            f"hatch run {env}:{line}" if line.partition(" ")[0] in scripts.keys() - {name} else line
            for line in lines
        )
        yield Script(script, shell.child(), f"the Hatch script `{name}`")
    elif env:
        yield Script(shlex.join([name, *words[1:]]), shell.child())


def _pyproject(shell: Shell, tree: Tree) -> dict[str, Any]:
    return parse_toml(tree.text(tree.find(shell.folder, "pyproject.toml")))


def _lines(entry: Any, program: str, *, is_argv: bool = False) -> str:
    """Returns the commands of a script, in the shapes that TOML gives one."""
    if isinstance(entry, dict):
        others = [one for key in ("deps", "sequence", "composite") for one in _as_list(entry.get(key))]
        calls = [f"{program} {one}" if isinstance(one, str) else _lines(one, program) for one in others]
        own = entry.get("cmd") or entry.get("shell") or ""
        return "\n".join([*calls, " ".join(map(str, _as_list(own)))]).strip()
    if isinstance(entry, list):
        lines = (" ".join(map(str, _as_list(one))) if is_argv else _lines(one, program) for one in entry)
        return "\n".join(f"poe {line}" if program == "poe" and " " not in line else line for line in lines)
    return str(entry or "")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


RUNNERS: dict[str, Runner] = {
    "make": _make,
    "just": _just,
    "task": _task,
    "tox": _tox,
    "nox": _nox,
    "invoke": _invoke,
    "inv": _invoke,
    "poe": _listed("poe", "poe", "tasks"),
}
AFTER_RUN: dict[str, Runner] = {"hatch": _hatch, "pdm": _listed("pdm run", "pdm", "scripts")}
"""These take the words after `run`, and yield nothing if those are a plain command."""
