"""What a maintainer and a user do, on their own machines."""

import json
import shlex
import shutil
import subprocess
import sys
from types import SimpleNamespace

from support.programs import require_fetched
from support.projects import command_line
from support.runs import approve


def adopt(repository, *options):
    repository.run(*command_line("init", *options))
    repository.commit(message="Adopt the gate")


def draftgate(site, *arguments):
    done = _run(site, command_line(*arguments))
    return SimpleNamespace(exit_code=done.returncode, out=done.stdout + done.stderr)


def review(site, run, *options):
    """Follows the commands in the summary of the job that made the draft, and approves everything."""
    (summary,) = (job.summary for job in run.jobs if job.id == "draft")
    *fetching, reviewing, attaching = (
        shlex.split(line) for line in summary.splitlines() if line.startswith("    ")
    )
    assert (reviewing[:2], attaching[:2]) == (["draftgate", "review"], ["draftgate", "draft"])
    folder = site.repository.path.parent / reviewing[2]
    for command in fetching:
        done = _run(site, command)
        assert done.returncode == 0, done.stderr
    if not fetching:
        shutil.copytree(run.artifacts / "release-run", folder)
    approve(lambda *arguments: draftgate(site, *arguments), folder, *options)
    said = draftgate(site, *attaching[1:])
    assert said.exit_code == 0, said.out


def _run(site, command):
    env = site.repository.env | dict.fromkeys((f"{site.forge.upper()}_TOKEN", "GH_TOKEN"), site.token)
    return subprocess.run(command, cwd=site.repository.path.parent, env=env, capture_output=True, text=True)


def tested_archives(run):
    """Returns the archives that the first job built and the others tested, by name."""
    return {path.name: path.read_bytes() for path in (run.artifacts / "archives").glob("acme*")}


def greeting_after_pip_install(world, folder, requirement, module):
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, requirement)
    _printed(world, folder, *pip)
    return _printed(world, folder, sys.executable, "-c", f"import {module}; print({module}.greet())")


def greeting_after_npm_install(world, folder, name, version):
    (folder / "package.json").write_text("{}")
    _printed(world, folder, "npm", "install", f"{name}@{version}")
    return _printed(world, folder, "node", "-p", f"require({json.dumps(name)}).greet()")


def _printed(world, folder, *command):
    env = world.env | {"PATH": f"{require_fetched('nodejs-24/bin')}:{world.env['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()
