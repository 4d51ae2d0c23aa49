"""Does what a finding's remedy says, from its printed words alone."""

import re
import shlex
import subprocess

from support.projects import command_line

_COMMAND = re.compile(r"`((?:uv|npm|pnpm|git|draftgate) [^`]+)`")
_SETTING = re.compile(
    r"`(\w[\w-]* = [^`]+)` (?:under (\[[\w.]+\])|at the top of)(?: in (\S+\.toml)| (\S+\.toml))?"
)


def edit(repository, name, change):
    path = repository.path / name
    repository.write({name: change(path.read_text() if path.exists() else "")})


def commands(repository, remedy):
    """Runs each command that the remedy names."""
    folder = re.search(r"Run draftgate in (\S+)\.", remedy)
    for words in map(shlex.split, _COMMAND.findall(remedy)):
        command = command_line(*words[1:]) if words[0] == "draftgate" else words
        cwd = repository.path / (folder[1] if folder else "")
        done = subprocess.run(command, cwd=cwd, env=repository.env, capture_output=True, text=True)
        assert done.returncode == 0, done


def settings(repository, remedy):
    """Writes each setting that the remedy spells out, where it says."""
    for line, table, *files in _SETTING.findall(remedy):
        name = "".join(files) or "pyproject.toml"
        before, after = ("", f"\n{table}\n{line}\n") if table else (f"{line}\n", "")
        edit(repository, name, lambda content, before=before, after=after: before + content + after)


def entry(repository, remedy):
    """Pastes the exception, with a reason of our own."""
    advice, name, pasted = re.fullmatch(r"(?s)(.*)\nTo accept it, add to (\S+):\n(.*)", remedy).groups()
    settings(repository, advice.partition("Before you make")[2])
    edit(repository, name, lambda content: content + re.sub(r"reason = .*", 'reason = "It is ours."', pasted))


def requirement(repository, remedy):
    """Puts the named requirement in place of that package's, and then runs the commands."""
    wanted = re.search(r"(?:Require|Declare) `([^`]+)`", remedy)[1]
    name = re.search(r"[\w-]+", wanted)[0]
    if wanted.startswith('"'):
        edit(repository, "package.json", lambda content: re.sub(rf'"{name}": "[^"]*"', wanted, content))
    else:
        others = re.compile(rf'(?m)^dependencies = \[("{name}[^"]*",?)?')
        edit(
            repository, "pyproject.toml", lambda content: others.sub(f'dependencies = ["{wanted}",', content)
        )
    commands(repository, remedy)


def filled(pattern, line, name="pyproject.toml"):
    """For a remedy that says in words what to set: `line` has `{}` for what `pattern` finds in it."""

    def follow(repository, remedy):
        edit(
            repository,
            name,
            lambda content: f"{content}\n{line.format(*re.search(pattern, remedy).groups())}\n",
        )

    return follow
