"""Does what a finding's remedy says, from its printed words alone."""

import re
import shlex
import subprocess
import tomllib

import tomli_w

from support.projects import command_line
from support.settings import POLICY
from support.warm import launch

_PROGRAMS = "uv|poetry|pdm|pipenv|npm|npx|pnpm|git|draftgate|towncrier|scriv"
_COMMAND = re.compile(rf"`((?:{_PROGRAMS}) [^`]+)`")
_PLACE = r"(?:under \[(?P<table>[\w.-]+)\](?: in (?P<file>\S+\.toml))?|at the top of (?P<top>\S+\.toml))"
_SETTING = re.compile(rf"`(?P<line>\w[\w-]* = [^`]+)` {_PLACE}")


def edit(repository, name, change):
    path = repository.path / name
    repository.write({name: change(path.read_text() if path.exists() else "")})


def run(repository, command, folder=""):
    words, options = shlex.split(command), {"cwd": repository.path / folder, "env": repository.env}
    if words[0] == "draftgate":
        done = launch(command_line(*words[1:]), **options)
    else:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, done


def commands(repository, remedy):
    """Runs each command that the remedy names."""
    folder = re.search(r"Run draftgate in (\S+)\.", remedy)
    for command in _COMMAND.findall(remedy):
        run(repository, command, folder[1] if folder else "")


def first_choice(repository, remedy):
    commands(repository, remedy.partition(" Or ")[0])


def put(repository, name, key, value):
    """Sets a dotted key in a TOML file. A list is added to, and an empty one clears it."""

    def change(content):
        document = table = tomllib.loads(content)
        *tables, last = key.split(".")
        for part in tables:
            table = table.setdefault(part, {})
        table[last] = table.get(last, []) + value if value and isinstance(value, list) else value
        return tomli_w.dumps(document)

    edit(repository, name, change)


def _put_at(repository, place, key, value):
    name = place["file"] or place["top"] or "pyproject.toml"
    put(repository, name, ".".join(filter(None, (place["table"], key))), value)


def settings(repository, remedy):
    """Writes each setting that the remedy spells out, where it says."""
    for place in _SETTING.finditer(remedy):
        _put_at(repository, place, *tomllib.loads(place["line"]).popitem())


def given(name, value):
    """For a remedy that names a setting and leaves its value to the user.

    The place is the next that the sentence names. If it names none, the name must be the setting's whole one.
    `value` may be a function of the remedy.
    """

    def follow(repository, remedy):
        named = re.search(rf"`((?:\w+\.)*{name})`(.*?)(?:\.\s|$)", remedy)
        assert named, remedy
        chosen = value(remedy) if callable(value) else value
        if place := re.search(_PLACE, named[2]):
            _put_at(repository, place, named[1], chosen)
        elif (repository.path / POLICY).exists() or not (repository.path / "pyproject.toml").exists():
            put(repository, POLICY, named[1], chosen)
        else:
            put(repository, "pyproject.toml", f"tool.draftgate.{named[1]}", chosen)

    return follow


def quoted(pattern):
    """For `given`: a list of the one value that `pattern` finds in the remedy."""
    return lambda remedy: [re.search(pattern, remedy)[1]]


def replacing(name, old, pattern):
    """Puts what `pattern` finds in the remedy in place of `old`, and then runs the commands."""

    def follow(repository, remedy):
        new = re.search(pattern, remedy)[1]
        edit(repository, name, lambda content: content.replace(old, new))
        commands(repository, remedy)

    return follow


def entry(repository, remedy):
    """Pastes the exception, with a reason of our own."""
    advice, name, pasted = re.fullmatch(r"(?s)(.*)\nTo accept it, add to (\S+):\n(.*)", remedy).groups()
    settings(repository, advice.partition("Before you make")[2])
    edit(repository, name, lambda content: content + re.sub(r"reason = .*", 'reason = "It is ours."', pasted))


def requirement(repository, remedy):
    """Puts the named requirement in place of that package's, and then runs the commands."""
    wanted = re.search(r"(?:[Rr]equire|Declare) `([^`]+)`", remedy)[1]
    name = re.search(r"[\w-]+", wanted)[0]
    if wanted.startswith('"'):
        edit(repository, "package.json", lambda content: re.sub(rf'"{name}": "[^"]*"', wanted, content))
    else:
        others = re.compile(rf'(?m)^dependencies = \[("{name}[^"]*",?)?')
        edit(
            repository, "pyproject.toml", lambda content: others.sub(f'dependencies = ["{wanted}",', content)
        )
    commands(repository, remedy)
