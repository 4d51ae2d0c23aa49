"""Runs a script of `probes/` in the project's interpreter."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from draftgate.programs.isolation import Boundary
from draftgate.programs.job import TOOL_TIMEOUT_SECONDS, Job
from draftgate.programs.process import Completed

PROBES = Path(__file__).with_name("probes")


def run(
    job: Job,
    python: Path,
    probe: str,
    request: object,
    env: Mapping[str, str],
    timeout: float = TOOL_TIMEOUT_SECONDS,
    boundary: Boundary | None = None,
) -> tuple[Completed, list[dict[str, Any]]]:
    """Runs a probe, and returns how it ended and what it answered.

    It answers in a file, a JSON line at a time, so that a crash loses nothing said before it.
    """
    asked, answered = job.folder("probe") / "request.json", job.folder("probe") / "answers.jsonl"
    asked.write_text(json.dumps(request), encoding="utf-8")
    answered.write_bytes(b"")
    # The guard that stands in for a namespace comes through PYTHONPATH, which -I would ignore.
    isolating = "-s" if boundary and boundary.network == "guard" else "-I"
    command = [str(word) for word in (python, isolating, PROBES / f"{probe}.py", asked, answered)]
    start = functools.partial(boundary.run, job) if boundary else job.run
    done = start(command, cwd=job.folder("empty"), env=env, timeout=timeout)
    return done, read_answers(answered)


def read_answers(path: Path) -> list[dict[str, Any]]:
    """Returns the records on whole lines, since a process that was killed may leave half of one."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
