"""Running several commands behind one boundary, so that each finds the servers of the earlier ones."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate.errors import Blocked
from draftgate.programs import process
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job
from draftgate.programs.process import Completed

_SEQUENCER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("sequencer.py")))
# A database that is killed leaves its shared memory and its lock files behind.
_SECONDS_TO_SHUT_DOWN = 5
_SPARE_SECONDS = 60


class Command(NamedTuple):
    argv: Sequence[str]
    variables: Mapping[str, str] = {}
    """These are written to a file, so they hold no credential."""
    removing: Sequence[Path] = ()
    """Files, and folders of `.jsonl` records, that must not be there when it starts."""


class Unstarted(NamedTuple):
    why: str


def run(
    job: Job,
    boundary: Boundary,
    commands: Sequence[Command],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
) -> list[Completed | Unstarted]:
    """Returns how each command ended, up to the first that failed. Each has `timeout` for itself."""
    own = job.part(f"sequence-{len(job.commands)}")
    own.log, own.commands = [], []
    plan, results = own.folder() / "plan.json", own.folder() / "results.jsonl"
    outputs = [own.folder() / f"{number}.txt" for number in range(len(commands))]
    listed = [
        command._asdict() | {"output": output} for command, output in zip(commands, outputs, strict=True)
    ]
    limits = {"timeout": timeout, "most_bytes": process.MAX_OUTPUT_BYTES}
    plan.write_text(json.dumps({"commands": listed, "results": results} | limits, default=str), "utf-8")
    results.write_bytes(b"")
    whole = boundary._replace(patience=_SECONDS_TO_SHUT_DOWN).run(
        own, [*_SEQUENCER, str(plan)], cwd=cwd, env=env, timeout=timeout * len(commands) + _SPARE_SECONDS
    )
    ended: list[Completed | Unstarted] = []
    for command, output, line in zip(commands, outputs, results.read_bytes().splitlines(), strict=False):
        if why := (result := json.loads(line)).get("unstarted"):
            ended.append(Unstarted(why))
            continue
        with output.open("rb") as printed:
            done = Completed(output=process.read_ends(printed), **result)
        job.record(command.argv, done, env)
        ended.append(done)
    if not whole.ok:
        message = f"The program that runs the commands in turn {whole.describe()}.\n{whole.tail(4)}"
        raise Blocked(message, "Let no command end its parent or its process group, and run it again.")
    return ended
