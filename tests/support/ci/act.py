"""Runs workflows with act, on this machine and without containers."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import yaml

from support.programs import require_fetched

_STAND_INS = Path(__file__).with_name("stand_ins.py")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_JOB_SECONDS = 1800


class Job(NamedTuple):
    id: str
    result: str
    log: str
    summary: str


class Run(NamedTuple):
    """The jobs of one workflow that were not skipped."""

    jobs: list[Job]
    artifacts: Path

    @property
    def results(self):
        return sorted((job.id, job.result) for job in self.jobs)

    @property
    def has_passed(self):
        return {job.result for job in self.jobs} == {"success"}

    @property
    def failed(self):
        return [job.id for job in self.jobs if job.result != "success"]

    @property
    def log(self):
        return "\n".join(job.log for job in self.jobs)

    @property
    def summary(self):
        return "\n".join(job.summary for job in self.jobs)


def require_loopback_alone():
    """Whatever it is asked to do, act opens a socket towards a public address to learn its own."""
    if (names := [name for _, name in socket.if_nameindex()]) != ["lo"]:
        raise RuntimeError(
            f"act may start only in a network namespace that has loopback alone, and this one has "
            f"{', '.join(names)}. Run these tests with `make test-workflows`."
        )


class Machine:
    """A runner's machine. Each job starts with its variables, and with a copy of its home."""

    def __init__(self, folder, env):
        self.artifacts = folder / "artifacts"
        self.env = env | {
            "ACT_DISABLE_VERSION_CHECK": "1",
            "STAND_IN_ARTIFACTS": str(self.artifacts),
            "STAND_IN_RUNTIMES": str(require_fetched("")),
        }

    def run(self, workflow, context, secrets, variables):
        """Returns the jobs that ran. `context` has the fields of a workflow's `github`."""
        require_loopback_alone()
        with tempfile.TemporaryDirectory(prefix="act-") as scratch:
            folder = Path(scratch)
            shutil.copytree(self.env["HOME"], folder / "home")
            (folder / "workflow.yml").write_text(workflow)
            (folder / "event.json").write_text(json.dumps(context["event"]))
            command = [
                *(require_fetched("act/bin/act"), context["event_name"], "--json", "--insecure-secrets"),
                *("--workflows", "workflow.yml", "--eventpath", "event.json", "--no-skip-checkout"),
                *("--action-cache-path", folder / "jobs", "--container-daemon-socket", "-"),
                *("--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"),
                "--no-cache-server",
                *_each("--platform", {f"{name}-latest": "-self-hosted" for name in ("ubuntu", "macos")}),
                *_each("--local-repository", _write_stand_ins(folder / "actions", yaml.safe_load(workflow))),
                *_each("--env", _as_variables(context)),
                *_each("--secret", secrets | {"GITHUB_TOKEN": context["token"]}),
                *_each("--var", variables),
            ]
            status, printed = _finished(command, cwd=folder, env=self.env | {"HOME": str(folder / "home")})
        jobs = _jobs(printed)
        print(*(f"=== {job.id}: {job.result}\n{job.log}" for job in jobs if job.log), sep="\n")
        assert (status != 0) == any(job.result == "failure" for job in jobs), printed
        return jobs


def _each(option, values):
    return [f"{option}={name}={value}" for name, value in values.items()]


def _as_variables(context):
    names = ("repository", "ref", "ref_name", "ref_type", "run_id", "server_url", "api_url")
    return {f"GITHUB_{name.upper()}": context[name] for name in names} | {"SHA_REF": context["sha"]}


def _write_stand_ins(folder, workflow):
    """Returns a folder for each action that the workflow uses."""
    inputs = defaultdict(dict)
    for step in (step for job in workflow["jobs"].values() for step in job["steps"] if "uses" in step):
        inputs[step["uses"]] |= {name: {"description": name} for name in step.get("with", ())}
    for action, declared in inputs.items():
        name = action.partition("@")[0].rpartition("/")[2]
        step = {
            "shell": "bash",
            "env": {"GIVEN": "${{ toJSON(inputs) }}", "JOB_TOKEN": "${{ github.token }}"},
            "run": shlex.join([sys.executable, "-I", str(_STAND_INS), name]),
        }
        (folder / action).mkdir(parents=True)
        described = {"name": name, "inputs": declared, "runs": {"using": "composite", "steps": [step]}}
        (folder / action / "action.yml").write_text(yaml.safe_dump(described))
    return {action: folder / action for action in inputs}


def _finished(command, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, start_new_session=True, **streams, **options) as act:
        try:
            printed = act.communicate(timeout=_JOB_SECONDS)[0]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(act.pid, signal.SIGKILL)
    return act.returncode, printed


def _is_shown(record):
    """Leaves out act's own account of the steps, which repeats their scripts."""
    is_annotation = record.get("command") in ("error", "warning", "notice")
    return record.get("raw_output") or is_annotation or record["level"] == "error"


def _jobs(printed):
    records = defaultdict(list)
    for record in (json.loads(line) for line in printed.splitlines() if line.startswith("{")):
        records[record.get("jobID"), json.dumps(record.get("matrix"))].append(record)
    return [
        Job(
            name,
            own[-1]["jobResult"],
            _COLOUR.sub("", "\n".join(record["msg"].rstrip() for record in own if _is_shown(record))),
            "\n".join(record["content"] for record in own if record.get("command") == "summary"),
        )
        for (name, _), own in records.items()
        if "jobResult" in own[-1]
    ]
