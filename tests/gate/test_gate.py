"""The whole gate: the run folder, the verdicts and the draft."""

import hashlib
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from support.projects import Run, command_line
from support.secrets import github_token
from support.servers import closed_address

CHECKS = (
    *("checkout", "build", "version", "metadata", "commands", "install", "tests", "runtimes", "audit"),
    *("secrets", "history", "files", "sbom", "changes", "compatibility", "reproducible", "workflows"),
)
CHANGELOG = "# Changes\n\n## v1.2 (today)\n\n- Greets.\n\n## 1.1.0\n\n- Older.\n"


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_healthy_project_ends_in_a_whole_draft(project, check):
    repository = project({"CHANGELOG.md": CHANGELOG}, tag="v1.2.0")
    run = check(repository, "--json")

    assert (run.exit_code, run.report["verdict"], run.findings()) == (0, "VALIDATED", [])
    assert json.loads(run.stdout) == run.report
    assert [(each["id"], each["status"]) for each in run.report["checks"]] == [
        (name, "PASS") for name in CHECKS
    ]
    assert run.report["project"] == {"name": "acme", "version": "1.2.0", "ecosystem": "python"}
    assert run.check("tests")["examined"]["passed"] == 1
    assert all((run.folder / each["log"]).is_file() for each in run.report["checks"])
    assert sys.platform == "win32" or stat.S_IMODE(run.folder.stat().st_mode) == 0o700
    assert "wheel!acme/__init__.py" in {file["where"] for file in run.report["files"]}

    draft = run.folder / "draft"
    archives = ["acme-1.2.0-py3-none-any.whl", "acme-1.2.0.tar.gz"]
    assets = [*archives, "notes.md", "sbom.cdx.json"]
    assert {path.name for path in draft.iterdir()} == {*assets, "release.json", "SHA256SUMS"}
    assert (draft / "notes.md").read_text() == "- Greets.\n"
    assert {each["name"]: each["sha256"] for each in run.report["artifacts"]} == {
        name: sha256(draft / name) for name in archives
    }
    assert (draft / "SHA256SUMS").read_text().splitlines() == [
        f"{sha256(draft / name)}  {name}" for name in (*assets, "release.json")
    ]
    manifest = json.loads((draft / "release.json").read_bytes())
    assert (manifest["commit"], manifest["tag"]) == (repository.git("rev-parse", "HEAD"), "v1.2.0")
    assert manifest["report_sha256"] == sha256(run.folder / "report.json")
    assert [each["sha256"] for each in manifest["assets"]] == [sha256(draft / name) for name in assets]


def test_one_failure_hides_no_other(project, check):
    token = github_token()
    faults = {
        "tests/test_bad.py": f"def test_bad():\n    assert '{token}' == '<b>'\n",
        "src/acme/.env": "A=1\n",
    }
    run = check(project(faults, tag="v9.0", dependencies=["leaf<2"]))

    assert (run.exit_code, run.report["verdict"], run.has_draft) == (1, "FAILED", False)
    assert run.codes == {
        "version.mismatch",
        "tests.failed",
        "audit.vulnerable",
        "secrets.found",
        "history.found",
        "files.denied",
    }
    assert all(found["where"] and found["remedy"] for found in run.findings())
    assert len(list((run.folder / "artifacts").iterdir())) == 2
    assert token[4:] not in run.everything()
    assert "\x1b" not in run.stdout + run.stderr
    assert "<b>" not in (run.folder / "report.html").read_text()
    assert "Next: mend what is listed above, commit, and run: draftgate check --project" in run.stdout


def test_checks_that_need_no_build_run_after_it_fails(project, check):
    run = check(project({"README.md": None}, dependencies=["leaf<2"]))
    statuses = {each["id"]: each["status"] for each in run.report["checks"] if each["status"] != "NOT_RUN"}
    assert statuses == {
        "checkout": "PASS",
        "build": "FAIL",
        "commands": "PASS",
        "audit": "FAIL",
        "secrets": "BLOCKED",
        "history": "PASS",
        "workflows": "PASS",
    }


def test_a_blocked_check_stops_the_draft_until_it_is_waived(project, check):
    repository = project(dependencies=["helper"])
    blocked = check(repository, "--advisories", closed_address())
    assert (blocked.exit_code, blocked.report["verdict"], blocked.has_draft) == (3, "INCOMPLETE", False)
    assert "Not checked\n  audit: The advisory service" in blocked.stdout

    waived = check(repository, "--advisories", closed_address(), "--waive", "audit=offline today")
    assert (waived.exit_code, waived.report["verdict"], waived.has_draft) == (
        0,
        "VALIDATED_WITH_LIMITATIONS",
        True,
    )
    assert waived.status("audit") == "BLOCKED"
    assert "offline today" in (waived.folder / "draft/release.json").read_text()


def test_only_runs_what_is_named_and_never_drafts(project, check):
    others = [f"--waive={name}=no need" for name in CHECKS[2:]]
    run = check(project(), *others, only="version")
    assert (run.exit_code, run.report["verdict"], run.has_draft) == (0, "INCOMPLETE", False)
    assert [each["id"] for each in run.report["checks"] if each["status"] != "NOT_RUN"] == [
        "checkout",
        "build",
        "version",
    ]


def test_an_archive_that_changes_after_the_build_is_not_drafted(project, check, env, tmp_path):
    env["ARCHIVES"] = str(tmp_path / "run-1/artifacts")
    test = (
        "import os, acme\ndef test_it():\n"
        "    open(os.environ['ARCHIVES'] + '/acme-1.2.0.tar.gz', 'ab').write(b'0')\n"
    )
    run = check(
        project({"tests/test_acme.py": test}, tables='[tool.draftgate.tests]\nenv = ["ARCHIVES"]'),
        only="tests",
    )
    assert (run.exit_code, run.codes) == (1, {"build.altered"})


def test_policy_from_another_folder_is_a_limitation(project, check, tmp_path):
    (tmp_path / "policy/release").mkdir(parents=True)
    (tmp_path / "policy/release/files.txt").write_text("nothing\n")
    run = check(project(), "--policy", tmp_path / "policy", only="files")
    assert "files.unlisted" in run.codes
    assert "sha256:" in run.report["limitations"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="the state folder is set through XDG_STATE_HOME")
def test_runs_go_to_the_state_folder_by_default(project, env, tmp_path):
    repository = project()
    for _ in range(2):
        command = command_line("check", "--only", "checkout")
        subprocess.run(
            command, cwd=repository.path, env=env | {"XDG_STATE_HOME": str(tmp_path / "state")}, check=True
        )
    assert len(list(tmp_path.glob("state/draftgate/runs/acme-*/report.json"))) == 2


class TestNox:
    NOXFILE = "import draftgate\n\ndraftgate.register()\ndraftgate.register('gate_')\n"

    def nox(self, repository, *arguments):
        command = [sys.executable, "-m", "nox", *map(str, arguments)]
        return subprocess.run(
            command, cwd=repository.path, env=repository.env, capture_output=True, text=True
        )

    def test_a_bare_nox_runs_no_session_of_ours(self, project):
        listed = self.nox(project({"noxfile.py": self.NOXFILE}), "--list").stdout
        assert "- release_check" in listed
        assert "- gate_release_check" in listed
        assert "* release_check" not in listed

    def test_an_incomplete_run_fails_the_session(self, project, tmp_path):
        repository = project({"noxfile.py": self.NOXFILE}, tables='[tool.draftgate]\npython = "3.99"')
        done = self.nox(repository, "-s", "release_check", "--", "--only", "build", "--out", tmp_path / "run")
        run = Run(done, tmp_path / "run")
        assert (run.exit_code, run.report["verdict"]) == (1, "INCOMPLETE")
        assert "Popen" not in run.stderr
        assert "run: nox -s release_check\n" in run.stdout


def test_the_demo_refuses_and_then_drafts(tmp_path):
    demo = Path(__file__).parents[1] / "demo.py"
    done = subprocess.run([sys.executable, demo, tmp_path], env=os.environ, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.index("FAILED") < done.stdout.index("VALIDATED_WITH_LIMITATIONS")
    assert (tmp_path / "drafted/draft/SHA256SUMS").is_file()
