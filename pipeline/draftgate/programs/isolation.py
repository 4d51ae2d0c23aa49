"""Running a command behind a boundary: no network but loopback, and no process left afterwards."""

import functools
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate.errors import Blocked
from draftgate.model import Isolation
from draftgate.programs import process
from draftgate.programs.job import Job

_SUPERVISOR = (sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py")))
_GUARDS = Path(__file__).with_name("guards")


@functools.cache
def why_no_namespace() -> str | None:
    """Returns why no namespace can be made, or None. It tries, since many things may forbid one."""
    if sys.platform != "linux":
        return "this is not Linux"
    done = process.run([*_SUPERVISOR, "own", "", "0"], cwd=Path(os.sep), env={}, timeout=30, may_detach=False)
    return None if done.ok else done.tail(1) or done.describe()


def choose(setting: str) -> Isolation:
    """Returns the isolation that the `isolation` setting comes to on this machine."""
    why = "it was not asked for" if setting == "guard" else why_no_namespace()
    if why and setting == "namespace":
        raise Blocked(
            f"The `isolation` setting demands a network namespace, and there is none: {why}.",
            "Run on Linux with user namespaces allowed, or remove the setting.",
        )
    return "guard" if why else "namespace"


def offline(setting: str) -> "Boundary":
    """Returns the best boundary that there is for draftgate's own probes, which need no network."""
    return Boundary("guard" if setting == "guard" or why_no_namespace() else "namespace")


class Boundary(NamedTuple):
    network: Isolation | None
    """None leaves the network open."""
    variables: Mapping[str, str] = {}
    patience: float = 0
    """The seconds in which what is left running may shut down, before it is killed."""

    def run(
        self, job: Job, argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float
    ) -> process.Completed:
        variables = {**env, **self.variables}
        if self.network == "guard":
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, (str(_GUARDS), env.get("PYTHONPATH"))))
            guard = json.dumps(str(_GUARDS / "network.cjs"), ensure_ascii=False)
            variables["NODE_OPTIONS"] = f"--require {guard} {env.get('NODE_OPTIONS', '')}"
        if sys.platform != "linux":
            return job.run(argv, cwd=cwd, env=variables, timeout=timeout)
        report = job.folder() / "left-behind.txt"
        network = "own" if self.network == "namespace" else "shared"
        supervisor = (*_SUPERVISOR, network, str(report), str(self.patience))
        done = job.run(argv, cwd=cwd, env=variables, timeout=timeout, through=supervisor)
        if not report.exists():
            return done
        return done._replace(left_behind=tuple(report.read_text("utf-8").splitlines()))
