"""Runs a workflow's own `run:` steps in order, with a folder in place of the artifact store.

Steps that `uses:` an action are done as that action documents, or not at all.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml


class Actions:
    def __init__(self, folder, project, env, **github):
        self.store = folder / "artifacts"
        self.output = ""
        self._folder = folder
        self._project = project
        self._github = github
        self._numbers = itertools.count()
        variables = {f"GITHUB_{name.upper()}": value for name, value in github.items() if name != "token"}
        self._env = (
            env | variables | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])}
        )

    def run(self, path):
        """Gives the first job's working folder."""
        workflow, workspaces = yaml.safe_load(path.read_text()), []
        for job in (job for job in workflow["jobs"].values() if "vars." not in job.get("if", "")):
            for matrix in job.get("strategy", {}).get("matrix", {}).get("include", [{}]):
                workspaces.append(self._job(workflow["env"] | job.get("env", {}), job["steps"], matrix))
        return workspaces[0]

    def _job(self, variables, steps, matrix):
        home = self._folder / f"job-{next(self._numbers)}"
        workspace, temporary = home / "work", home / "temp"
        temporary.mkdir(parents=True)
        workspace.mkdir()
        values = {f"matrix.{name}": value for name, value in matrix.items()} | {
            "runner.temp": str(temporary),
            "github.token": self._github["token"],
            "github.ref_type == 'tag' && github.ref_name || ''": self._github["ref_name"],
            "secrets.RELEASE_TOKEN || github.token": self._github["token"],
            "vars.DRAFTGATE_SIGNERS": "",
            "secrets.PYPI_TOKEN": "any",
            "secrets.NPM_TOKEN": "any",
        }

        def filled(table):
            return {
                key: re.sub(r"\$\{\{ (.*?) \}\}", lambda found: values[found[1]], str(value))
                for key, value in table.items()
            }

        env = (
            self._env
            | filled(variables)
            | {"RUNNER_TEMP": str(temporary), "GITHUB_STEP_SUMMARY": str(home / "summary")}
        )
        for step in (step for step in steps if step.get("if") != "failure()"):
            given, action = filled(step.get("with", {})), step.get("uses", "").partition("@")[0]
            if action == "actions/checkout":
                subprocess.run(["git", "clone", "--quiet", self._project, workspace], env=env, check=True)
            elif action == "actions/upload-artifact":
                self._upload(given["name"], [workspace / each for each in given["path"].split()])
            elif action == "actions/download-artifact":
                shutil.copytree(self.store / given["name"], given["path"], dirs_exist_ok=True)
            # The draftgate under test is the one that is installed already.
            elif "run" in step and not step.get("name", "").startswith("Install draftgate"):
                command = ["bash", "-eo", "pipefail", "-c", step["run"]]
                done = subprocess.run(
                    command,
                    cwd=workspace,
                    env=env | filled(step.get("env", {})),
                    capture_output=True,
                    text=True,
                )
                self.output += done.stdout + done.stderr
                assert done.returncode == 0, self.output
        return workspace

    def _upload(self, name, paths):
        if len(paths) == 1:
            shutil.copytree(paths[0], self.store / name, dirs_exist_ok=True)
        for path in paths if len(paths) > 1 else ():
            (self.store / name).mkdir(parents=True, exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy)(path, self.store / name / path.name)
