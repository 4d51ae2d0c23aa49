"""The workflows fit the project, and `init --update` names what older ones lack."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from draftgate.adoption import hosted
from draftgate.checks.runtimes.ends import Range
from draftgate.policy.settings import RuntimeSettings
from support.programs import require
from support.projects import command_line
from support.registry import package_files
from support.warm import launch

SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"
STORED = Path(__file__).parents[1] / "stored/workflows-1"
LISTED = {"release/files.txt": ""}


@pytest.fixture
def init(env):
    def run(repository, *options):
        done = launch(command_line("init", "--source", SOURCE, *options), env=env, cwd=repository.path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def release(repository):
    return repository.path / ".github/workflows/draftgate-release.yml"


@pytest.mark.parametrize(
    ("kind", "declared", "main", "ends"),
    [
        ("node", "24.21.0", "24.21.0", ["24.21.0"]),
        ("node", "~22.14", "22.14", ["22.14"]),
        ("node", ">=26", "26", ["26"]),
        ("node", "^18.19 || >=20", "24", ["18", "26"]),
        ("node", "", "24", ["26"]),
        ("python", "==3.11.9", "3.11.9", ["3.11.9"]),
        ("python", ">=3.15", "3.15", ["3.15"]),
        ("python", ">=3.9,<3.12", "3.11", ["3.9", "3.11"]),
        ("python", ">=2.7", "3.12", ["3.7", "3.15"]),
    ],
)
def test_only_admitted_runtimes_are_set_up(kind, declared, main, ends):
    promised = Range(kind, declared)
    assert (hosted.main(promised), hosted.ends(promised, RuntimeSettings())) == (main, ends)


def test_the_ends_come_before_the_python_that_runs_the_gate(project, init):
    init(repository := project(LISTED, python=">=3.9"))
    steps = yaml.safe_load(release(repository).read_text())["jobs"]["check"]["steps"]
    pythons = [step for step in steps if "setup-python" in step.get("uses", "")]
    assert [(step["with"]["python-version"], "continue-on-error" in step) for step in pythons] == [
        ("3.9", True),
        ("3.15", True),
        ("3.12", False),
    ]


def test_variables_come_from_secrets_and_a_missing_one_replaces_nothing(project, init, env):
    tables = '[tool.draftgate]\nenv = ["CFLAGS"]\n[tool.draftgate.tests]\nenv = ["ADDRESS", "MODE"]\n'
    repository = project(LISTED, tables=tables)
    assert "CFLAGS, ADDRESS, MODE" in init(repository)
    jobs = yaml.safe_load(release(repository).read_text())["jobs"]
    build, check = (
        next(step for step in jobs[name.lower()]["steps"] if step.get("name") == name)
        for name in ("Build", "Check")
    )
    assert (list(build["env"]), check["env"]["SECRET_MODE"]) == (["SECRET_CFLAGS"], "${{ secrets.MODE }}")
    given = dict.fromkeys(check["env"], "") | {"SECRET_MODE": "a $b `c`", "ADDRESS": "of the job"}
    script = 'draftgate() { echo "${CFLAGS-unset}|$ADDRESS|$MODE"; }\n' + check["run"]
    printed = subprocess.check_output(["bash", "-ec", script], env=env | given, text=True)
    assert printed == "unset|of the job|a $b `c`\n"


def test_a_demanded_namespace_is_allowed_and_keeps_to_linux(project, init):
    tables = '[tool.draftgate]\nisolation = "namespace"\n[tool.draftgate.tests]\nisolated = true\n'
    init(repository := project(LISTED, tables=tables))
    written = release(repository).read_text()
    assert ("apparmor_restrict_unprivileged_userns" in written, "macos" in written) == (True, False)


def test_the_example_of_a_service_works_and_an_update_keeps_it(project, init):
    init(repository := project(LISTED))
    edited, lines = re.subn(r"(?m)^    # (?=services:|  )", "    ", release(repository).read_text())
    release(repository).write_text(edited)
    assert (lines, list(yaml.safe_load(edited)["jobs"]["check"]["services"])) == (6, ["database"])
    subprocess.run([require("actionlint", "`make test-all` fetches it."), release(repository)], check=True)
    assert "faults" not in init(repository, "--update", "--source", SOURCE.replace("1" * 40, "2" * 40))
    assert release(repository).read_text() == edited.replace("1" * 40, "2" * 40)


def test_the_tag_of_a_scoped_package_can_be_made_and_is_its_own(project, init, check):
    files = package_files() | LISTED
    files["package.json"] = json.dumps(json.loads(files["package.json"]) | {"name": "@acme/cli"})
    repository = project({f"cli/{name}": content for name, content in files.items()})
    assert "acme-cli-v1.2.0" in init(repository, "--project", "cli")
    repository.commit(tag="acme-cli-v1.2.0")
    assert check(repository.path / "cli", only="checkout").report["source"]["tag"] == "acme-cli-v1.2.0"


@pytest.mark.parametrize("sample", ["python-github", "python-gitea", "npm-github", "npm-gitea"])
def test_an_update_names_the_faults_of_released_workflows_and_its_remedy_works(
    project, package, init, sample
):
    language, forge = sample.split("-")
    repository = (package if language == "npm" else project)(LISTED)
    folder = shutil.copytree(STORED / sample, repository.path / f".{forge}/workflows")
    (folder / "draftgate-publish.yml").rename(folder / "upload.yml")
    said = init(repository, "--update")
    told = dict(re.findall(r"(?m)^\S+/(\S+)\.yml has faults.*\n((?:  .*\n)+)", said))
    assert told.keys() == {"upload", "draftgate-release", "draftgate-checks", "draftgate-audit"}
    assert ("`latest`" in told["upload"]) == (language == "npm")
    assert ("counts as an edit" in told["upload"]) == (forge == "gitea")
    assert ("skips the audit" in told["draftgate-audit"]) == (forge == "github")
    assert "does not set up" in told["draftgate-release"]
    shutil.rmtree(folder)
    init(repository, "--publish", "--to", forge)
    assert "faults" not in init(repository, "--update")
