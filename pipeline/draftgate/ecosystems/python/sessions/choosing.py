"""Asks tox, Hatch and Nox how the project tests itself."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate.ecosystems.python.config_files import read_toml, table
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.sessions import desk
from draftgate.ecosystems.python.sessions.context import Context
from draftgate.ecosystems.python.sessions.inside.acting import ASKING
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job

_ANSWER_SECONDS = 120
_TEST_TARGET = re.compile(r"(?m)^((?:[\w-]*test|check)[\w-]*) *:(?!=)")


class Choice(NamedTuple):
    command: Sequence[str] = ()
    offered: Sequence[str] = ()
    """The commands for all of the project's own sessions."""
    why_not: str = ""
    """Why none was chosen, though the project seems to have one."""


def tools_of(manifest: ProjectManifest) -> list[str]:
    """Returns the tools that may know, in the order in which they are asked."""
    tools = table(manifest.pyproject, "tool")
    is_configured = {
        "tox": re.search(r"(?m)^\s*\[testenv", manifest.text("tox.ini"))
        or manifest.text("tox.toml")
        or "tox" in tools
        or "tox:tox" in manifest.setup_cfg,
        "hatch": table(tools, "hatch", "envs") or table(read_toml(manifest.folder / "hatch.toml"), "envs"),
        "nox": re.search("test|unit", manifest.text("noxfile.py")),
    }
    return [tool for tool, is_there in is_configured.items() if is_there]


def choose(job: Job, context: Context, env: dict[str, str], offline: Boundary) -> Choice:
    manifest, answers = ProjectManifest(Path(context.project)), []
    start = desk.set_up(context)
    for tool in tools_of(manifest):
        done = offline.run(job, [*start, tool, ASKING], cwd=manifest.folder, env=env, timeout=_ANSWER_SECONDS)
        answer = Path(context.folder, f"{tool}.json")
        silence = Choice(why_not=f"When it was asked for its sessions, {tool} {done.describe()}.")
        answers.append(Choice(**json.loads(answer.read_bytes())) if answer.exists() else silence)
        if answers[-1].command:
            break
    return Choice(
        answers[-1].command if answers else [],
        [command for answer in answers for command in answer.offered],
        " ".join(answer.why_not for answer in answers if answer.why_not),
    )


def targets(manifest: ProjectManifest) -> Iterator[str]:
    """Yields the commands for the Makefile's tests. Asking Make would run its `$(shell)`."""
    makefile = manifest.text("GNUmakefile") or manifest.text("Makefile") or manifest.text("makefile")
    yield from (f"make {target}" for target in dict.fromkeys(_TEST_TARGET.findall(makefile)))
