"""What all the stand-ins do."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from draftgate import text
from draftgate.ecosystems.python.sessions.context import Context

ASKING = "--draftgate-asks"
"""With this argument, a tool's stand-in runs nothing, and tells its sessions."""
NOT_FOUND = 127


def have(context: Context, verb: str, *arguments: str) -> int:
    """Has the gate do it, and returns an exit status."""
    if refusal := context.request(verb, *arguments):
        print(refusal, file=sys.stderr, flush=True)
    return 1 if refusal else 0


def demand(context: Context, verb: str, *arguments: str) -> None:
    if have(context, verb, *arguments):
        sys.exit(1)


def give_up(context: Context, message: str, *remedy: str) -> NoReturn:
    sys.exit(have(context, "cannot", message, *remedy))


def give_up_for_python(context: Context, others: Iterable[str]) -> NoReturn:
    message = f"The session is not for Python {context.series}, but for {text.some(dict.fromkeys(others))}."
    give_up(context, message, "Name a session for this Python, or choose another with the `python` setting.")


def tell(
    context: Context, tool: str, chosen: Sequence[str], offered: Sequence[str], why_not: str = ""
) -> int:
    """Leaves a tool's answer for the gate."""
    answer = {"command": chosen, "offered": offered, "why_not": why_not}
    Path(context.folder, f"{tool}.json").write_text(json.dumps(answer), encoding="ascii")
    return 0


def is_this_python(context: Context, wanted: object) -> bool:
    """Returns whether a version, a range, a name or a path admits the tests' Python."""
    if not wanted or wanted == context.python:
        return True
    named = re.fullmatch(r"(?:c?python|py)?(?:(\d)(?:\.?(\d+))?(?:\.\d+)?)?", Path(str(wanted)).name)
    if named:
        return all(
            int(part) == own for part, own in zip(named.groups(), context.version, strict=False) if part
        )
    try:
        return SpecifierSet(str(wanted)).contains(".".join(map(str, context.version)))
    except InvalidSpecifier:
        return False


def start(command: Sequence[str], cwd: str | None = None, env: dict[str, str] | None = None) -> int:
    try:
        return subprocess.call(command, cwd=cwd, env=env)
    except OSError as error:
        print(f"{command[0]} cannot be started: {error.strerror}", file=sys.stderr, flush=True)
        return NOT_FOUND


def start_the_real(context: Context, name: str, arguments: Sequence[str]) -> int:
    folders = (folder for folder in os.get_exec_path() if Path(folder) != context.stand_ins)
    if not (real := shutil.which(name, path=os.pathsep.join(folders))):
        give_up(context, f"The session runs `{name} {' '.join(arguments[:1])}`, and {name} is not installed.")
    return start([real, *arguments])


def link_environment(context: Context, place: str) -> int:
    """Stands for the making of a virtual environment."""
    link = Path(place)
    if not link.is_symlink():
        if link.resolve() == Path(context.venv):
            return 0
        link.mkdir(parents=True, exist_ok=True)
        if any(link.iterdir()):
            give_up(context, f"The session makes an environment in {place}, which is not empty.")
        link.rmdir()
        link.symlink_to(context.venv, target_is_directory=True)
    for name in ("pip", "pip3"):
        if not (script := Path(context.python).with_name(name)).exists():
            shutil.copy(context.stand_ins / name, script)
    return 0


def deliver_archives(context: Context, folder: str, *endings: str) -> int:
    """Stands for a build: the session gets the archives that will be drafted."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for archive in (archive for archive in context.archives if archive.endswith(endings or "")):
        print(shutil.copy(archive, folder))
    return 0


def value_of(arguments: Sequence[str], *names: str) -> list[str]:
    """Returns each value of an option."""
    words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    return [value for name, value in itertools.pairwise(words) if name in names]
