"""A tool that is fetched by its pins, when it is first needed."""

import hashlib

import pytest

from draftgate.errors import Blocked
from draftgate.programs import pinned
from draftgate.programs.index import read_index_settings
from draftgate.programs.job import Job
from draftgate.programs.workspace import RunWorkspace
from support.wheelhouse import write_wheel


def test_a_tool_is_fetched_once_and_only_with_its_hash(env, tmp_path, monkeypatch):
    files = {
        "greeter/__main__.py": b"import shutil; print(open(shutil.which('greeting')).read())",
        "greeter-1.0.data/scripts/greeting": b"#!/bin/sh\n# hello",
        "greeter-1.0.dist-info/METADATA": b"Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
    }
    wheel, pins = write_wheel(tmp_path, "greeter", "1.0", files), tmp_path / "pins.txt"
    monkeypatch.setattr(
        "os.environ", env | {"PIP_FIND_LINKS": str(tmp_path), "DRAFTGATE_CACHE": str(tmp_path / "c")}
    )

    def greeting(name):
        job = Job(name, RunWorkspace(tmp_path))
        return pinned.locate(job, read_index_settings(), pins, "greeter", ["greeting"]).run(job).tail(1)

    pins.write_text(f"greeter==1.0 --hash=sha256:{'0' * 64}\n")
    with pytest.raises(Blocked, match="greeter could not be installed"):
        greeting("altered")
    pins.write_text(f"greeter==1.0 --hash=sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}\n")
    assert greeting("first") == "# hello"
    wheel.unlink()
    assert greeting("second") == "# hello"
