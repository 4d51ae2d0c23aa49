"""Running a finding's witness as a user would: in a shell, after the run."""

import os
import subprocess
from pathlib import Path

import uv


def what_it_shows(found, env, cwd=None, lines=1):
    """Returns the end of the witness's output, and fails the test if the witness passes."""
    path = os.pathsep.join((str(Path(uv.find_uv_bin()).parent), env["PATH"]))
    env = env | {"PATH": path, "UV_FIND_LINKS": env["PIP_FIND_LINKS"], "UV_OFFLINE": "1", "UV_NO_WRAP": "1"}
    done = subprocess.run(["sh", "-c", found["witness"]], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode != 0, found["witness"]
    return "\n".join(f"{done.stdout}\n{done.stderr}".strip().split("\n")[-lines:])
