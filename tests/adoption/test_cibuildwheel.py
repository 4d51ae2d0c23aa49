"""init: a project that configures cibuildwheel gets a release workflow that builds with it."""

import json
import os
import shlex
import subprocess
import sys

import pytest
import yaml

from support import compiled
from support.actions import Actions
from support.archives import SDIST
from support.projects import Repository, command_line
from support.workspaces import python_app, python_package, uv_root

SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"
# The real one needs a container engine. This builds one wheel, under a tag that the gate would not choose.
STAND_IN = """#!/bin/sh
set -e
[ "$*" = "--allow-empty --config-file $PWD/./pyproject.toml --output-dir $RUNNER_TEMP/archives ./." ]
{python} -c 'from setuptools import build_meta; build_meta.build_wheel("dist")'
{python} -m auditwheel repair --only-plat --plat manylinux_2_28_x86_64 -w "$RUNNER_TEMP/archives" dist/*.whl
"""


def release_workflow(repository, env, *options):
    init = command_line("init", "--source", SOURCE, *options)
    subprocess.run(init, cwd=repository.path, env=env, check=True, capture_output=True)
    path = next(repository.path.glob(".git*/workflows/draftgate-release.yml"))
    return path, yaml.safe_load(path.read_text())


@compiled.ON_LINUX
def test_its_wheels_are_the_ones_that_are_tested_and_drafted(project, env, tmp_path):
    tables = "[tool.cibuildwheel]\nskip = 'pp*'\n[tool.draftgate.runtimes]\nversions = []"
    repository = project(compiled.files(), back_end="setuptools", tables=tables)
    path, workflow = release_workflow(repository, env, "--to", "gitea")
    repository.commit(tag="v1.2.0")
    del workflow["jobs"]["draft"]
    path.write_text(yaml.safe_dump(workflow, sort_keys=False))
    (program := tmp_path / "bin/cibuildwheel").parent.mkdir()
    program.write_text(STAND_IN.format(python=shlex.quote(sys.executable)))
    program.chmod(0o755)
    env["PATH"] = os.pathsep.join([str(program.parent), env["PATH"]])

    ci = Actions(tmp_path / "ci", repository.path, env, token="none", ref_name="v1.2.0")
    ci.run(path)
    wheel = f"acme-1.2.0-{compiled.OURS}-{compiled.OURS}-manylinux_2_28_x86_64.whl"
    draft = ci.store / "release-run/draft"
    assert sorted(path.name for path in draft.glob("acme*")) == [wheel, SDIST]
    assert (draft / wheel).read_bytes() == (ci.store / "wheels-linux" / wheel).read_bytes()
    checks = json.loads((draft.parent / "report.json").read_bytes())["checks"]
    assert [check["status"] for check in checks if check["id"] in ("tests", "wheels")] == ["PASS", "PASS"]


@pytest.mark.parametrize(
    ("files", "platforms", "words"),
    [
        ({"cibuildwheel.toml": "[tool.cibuildwheel]\nskip = '*-win*'"}, 2, '/cibuildwheel.toml"'),
        (
            {
                "cibuildwheel.toml": "[tool.cibuildwheel.linux]\narchs = ['aarch64']",
                ".github/workflows/wheels.yml": "# cibuildwheel on windows-latest",
            },
            3,
            "qemu-user-static",
        ),
        (
            {
                "cibuildwheel.toml": "[tool.cibuildwheel.windows]\narchs = ['ARM64']",
                "release/policy.toml": "version_from = 'tag'",
            },
            3,
            "acme-[0-9]*.tar.gz",
        ),
    ],
)
def test_it_follows_what_the_project_has_said(project, env, files, platforms, words):
    job = release_workflow(project(files | {"release/files.txt": ""}), env)[1]["jobs"]["wheels"]
    assert len(job["strategy"]["matrix"]["include"]) == platforms
    assert words in " ".join(step.get("run", "") for step in job["steps"])


def test_among_several_packages_only_its_wheels_are_left_to_it(env, tmp_path):
    repository = Repository(tmp_path / "acme", env)
    files = uv_root() | python_package("core", tables="[tool.cibuildwheel]\nskip = 'pp*'") | python_app()
    repository.commit(files | {"release/files.txt": ""})
    jobs = release_workflow(repository, env)[1]["jobs"]
    assert [step["env"] for step in jobs["wheels"]["steps"] if "PACKAGE" in step.get("env", ())] == [
        {"PACKAGE": "packages/core"}
    ]

    (built := tmp_path / "build/artifacts").mkdir(parents=True)
    kept = ["acme_app-1.2.0-py3-none-any.whl", "acme_core-1.2.0.tar.gz", "acme_core_extra-1-py3-none-any.whl"]
    for name in (*kept, "Acme_Core-1.2.0-cp312-cp312-linux_x86_64.whl"):
        (built / name).touch()
    script = next(step["run"] for step in jobs["build"]["steps"] if "-delete" in step.get("run", ""))
    subprocess.run(["bash", "-c", script], env=env | {"RUNNER_TEMP": str(tmp_path)}, check=True)
    assert sorted(path.name for path in built.iterdir()) == kept
