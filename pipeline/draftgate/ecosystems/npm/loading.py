"""Loads entry points in a user's project, and tells how each failure came about."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from draftgate.ecosystems.npm.targets import Load
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job

LOAD_SECONDS = 120


class Failure(NamedTuple):
    load: Load
    error: str
    stack: str = ""
    ended_node: bool = False


def load(
    job: Job, folder: Path, loads: Sequence[Load], env: Mapping[str, str], boundary: Boundary | None = None
) -> Iterator[Failure]:
    """Yields each failed load. If a module ends the process, the rest get a new one."""
    probe = str(shutil.copy(Path(__file__).with_name("load_all.cjs"), folder))
    request, answers = job.folder() / "request.json", job.folder() / "answers.jsonl"
    run = partial(boundary.run, job) if boundary else job.run
    while loads:
        request.write_text(json.dumps([[asked.specifier, asked.how] for asked in loads]), encoding="utf-8")
        answers.write_bytes(b"")
        done = run(["node", probe, str(request), str(answers)], cwd=folder, env=env, timeout=LOAD_SECONDS)
        endings = [json.loads(line) for line in answers.read_bytes().split(b"\n")[:-1]]
        yield from (Failure(asked, *ending) for asked, ending in zip(loads, endings, strict=False) if ending)
        if unanswered := loads[len(endings) :]:
            yield Failure(unanswered[0], f"Node {done.describe()} while it loaded.", done.output, True)
        loads = unanswered[1:]
