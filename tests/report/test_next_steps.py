"""The terminal and the page tell the same next steps, and each command works when it is pasted."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from draftgate import model
from draftgate.forges.remote import forge_of
from draftgate.report import next_steps, remedies
from draftgate.source.repository import Repository as OpenRepository
from support import reports, runs, wheelhouse
from support.projects import Repository, command_line
from support.warm import launch

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The commands are read as a POSIX shell would.")
GAP = reports.check("audit", "BLOCKED", findings=[reports.finding("audit.incomplete", "gap")])
GITEA = model.ForgeRecord("gitea", "dev/acme", "https://forge.invalid")
COMMIT = reports.DIGEST[:40]
OLD_RUN = next(Path(__file__).parents[1].glob("stored/1/**/draft/release.json")).parents[1]


def on_the_terminal(printed):
    return re.findall(r"(?m)^(?:Next|Then): (?:.*?: )??((?:draftgate|nox) .*)$", printed)


def on_the_page(path):
    steps = re.search(r'(?s)<div class="next">.*?</ol>|$', path.read_text("utf-8"))[0]
    return [html.unescape(command) for command in re.findall(r'<pre class="copyable">(.*?)</pre>', steps)]


def steps_of(run):
    commands = on_the_terminal(run.stdout)
    assert commands == on_the_page(run.folder / "report.html"), run
    return commands


@pytest.fixture
def shown(command, tmp_path):
    """The commands that `show` gives for a stored run, which are those of its page too."""

    def show(folder):
        page = tmp_path / "shown.html"
        page.unlink(missing_ok=True)
        said = command("show", folder, "--html", page)
        assert on_the_terminal(said.out) == on_the_page(page), said
        notes = re.findall(r"(?m)^  (.*)$", said.out.partition("\nNext: ")[2])
        words = html.unescape(re.sub("</?code>", "", page.read_text("utf-8")))
        assert all(note.replace("`", "") in words for note in notes)
        return on_the_page(page)

    return show


@pytest.fixture
def paste(env, tmp_path):
    """Runs a command as a shell splits it, by default in a folder that has nothing to do with the project."""
    (tmp_path / "elsewhere").mkdir()

    def run(line, cwd=tmp_path / "elsewhere"):
        program, *words = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {line}"], text=True).split(
            "\0"
        )
        assert program == "draftgate"
        return launch(command_line(*words[:-1]), env=env, cwd=cwd)

    return run


def folder_of(done):
    return Path(re.search(r"(?m)^Report: (.*)/report.html$", done.stdout)[1])


def joined(*verdicts):
    return [
        model.PlatformRun(platform, verdict, "", 1.0, "", [], folder="RUN")
        for platform, verdict in zip(("linux", "macos"), verdicts, strict=False)
    ]


AGAIN = "check --project PROJECT --tag v1.2.0"
UPLOAD = "draft RUN --to gitea --repo dev/acme --url https://forge.invalid"
OWED = [
    f"check --ref {COMMIT} --artifacts run --tag v1.2.0 --out run-macos-100000",
    "merge RUN PROJECT/run-macos-100000",
]
TWO = {"platforms": ["linux", "macos"]}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ["review RUN", UPLOAD]),
        ({"verdict": "VALIDATED_WITH_LIMITATIONS"}, ["review RUN", UPLOAD]),
        ({"verdict": "FAILED"}, [AGAIN]),
        ({"verdict": "INCOMPLETE"}, [AGAIN]),
        ({"verdict": "INCOMPLETE", "checks": [GAP]}, [AGAIN]),
        ({"source": model.SourceRecord(COMMIT, None)}, [AGAIN]),
        (TWO, OWED),
        ({"command": "merge", "runs": joined("VALIDATED", "VALIDATED"), **TWO}, ["review RUN", UPLOAD]),
        ({"command": "merge", "verdict": "INCOMPLETE", "runs": joined("VALIDATED"), **TWO}, OWED),
        ({"command": "merge", "verdict": "INCOMPLETE", "runs": joined("VALIDATED", "INCOMPLETE")}, OWED),
        ({"command": "merge", "verdict": "FAILED", "runs": joined("VALIDATED", "FAILED")}, [AGAIN]),
        ({"command": "build"}, [f"{AGAIN} --ref {COMMIT} --artifacts RUN"]),
        ({"command": "scan"}, [AGAIN]),
        ({"command": "scan", "source": model.SourceRecord(None, None)}, []),
        ({"invocation": model.Invocation()}, ["review RUN", "verify RUN --require-approval"]),
    ],
)
def test_the_terminal_and_the_page_agree(shown, tmp_path, changes, expected):
    started = model.Invocation({"--tag": ["v1.2.0"]}, {"--project": [str(tmp_path)]}, forge=GITEA)
    stored = model.encode(reports.bare(**{"invocation": started, **changes}))
    (tmp_path / "run/draft").mkdir(parents=True)
    (tmp_path / "run/report.json").write_bytes(stored.replace(b'"RUN"', f'"{tmp_path}/run"'.encode()))
    told = [
        line.replace(f"{tmp_path}/run ", "RUN ") for line in (f"{each} " for each in shown(tmp_path / "run"))
    ]
    assert [sorted(line.replace(str(tmp_path), "PROJECT").split()) for line in told] == [
        sorted(["draftgate", *line.split()]) for line in expected
    ]


def test_a_failed_run_is_repeated_with_its_options(project, draftgate, paste, tmp_path):
    repository = project(folder="the project", version="1.1.0")
    options = ("--tag=v1.2.0", "--previous", "none", "--waive", "history=It's `slow` $HOME", "--ref", "main")
    run = draftgate("check", "--project", "the project", *options, "--only", "version")
    assert run.codes >= {"version.mismatch"}
    (again,) = steps_of(run)
    assert "--out" not in again and "--only" not in again
    repository.commit(
        {"pyproject.toml": (repository.path / "pyproject.toml").read_text().replace("1.1", "1.2")}
    )
    done = paste(again)
    report = json.loads((folder_of(done) / "report.json").read_bytes())
    assert (done.returncode, report["source"]["tag"]) == (0, "v1.2.0"), done
    assert report["invocation"]["options"] == run.report["invocation"]["options"]
    assert report["invocation"]["options"]["--waive"] == ["history=It's `slow` $HOME"]


def test_from_a_rehearsal_to_a_draft_on_gitea(project, check, paste, command, shown, gitea, env, tmp_path):
    repository = project(tag="acme-1.1.0")
    name = gitea.host(repository.path, env)
    repository.git(
        "remote", "add", "origin", f"{gitea.address.replace('//', f'//dev:{gitea.token}@')}/{name}.git"
    )
    repository.commit()
    (tagged,) = steps_of(check(repository))
    assert tagged.endswith("--tag acme-1.2.0")
    done = paste(tagged)
    assert on_the_terminal(done.stdout) == on_the_page(folder_of(done) / "report.html")
    moved = Path(shutil.move(folder_of(done), tmp_path / "moved run"))
    assert gitea.token not in done.stdout + "".join(path.read_text() for path in moved.glob("report.*"))

    review, upload = shown(moved)
    assert paste(f"{review} --template items.json").returncode == 0
    approved = runs.approve(command, moved).out
    assert on_the_terminal(approved) == shown(moved) == [upload]
    for line in re.findall("`git (.*?)`", approved):
        repository.git("-c", "http.proxy=", *shlex.split(line))
    env["GITEA_TOKEN"] = gitea.token
    assert paste(upload).returncode == 0
    (release,) = gitea.api("GET", f"/repos/{name}/releases")
    assert (release["tag_name"], release["draft"]) == ("acme-1.2.0", True)


def test_an_owed_platform_is_checked_in_a_clone_and_joined(project, check, paste, tmp_path):
    other = "macos" if model.PLATFORM != "macos" else "linux"
    repository = project(tables=f'[tool.draftgate]\nplatforms = ["{model.PLATFORM}", "{other}"]')
    run = check(repository, "--tag", "v1.2.0", "--previous", "none")
    there, merge = steps_of(run)
    assert f"run the gate on {other} too" in run.stdout and str(tmp_path) not in there
    repository.git("clone", "--quiet", ".", tmp_path / "clone")
    shutil.copytree(run.folder, tmp_path / "clone" / run.folder.name)
    made = folder_of(paste(there, tmp_path / "clone"))
    # This machine stands in for the other one, so the merged run still owes that.
    shutil.move(made, run.folder.parent)
    done = paste(merge)
    assert done.returncode == 3 and "merge.platform" in done.stdout, done
    assert on_the_terminal(done.stdout) == on_the_page(folder_of(done) / "report.html")
    assert on_the_terminal(done.stdout)[1].startswith(f"draftgate merge {run.folder} ")


def test_a_public_report_has_no_path_and_no_password_among_its_options(project, check, shown, tmp_path):
    repository = project({"sub/pyproject.toml": "[project]\nname = 'sub'\n"})
    wheelhouse.add_package(tmp_path, "sub", "0.1")
    options = ("--public-log", "--advisories", "http://dev:hunter22@127.0.0.1:1/", "--previous", tmp_path)
    run = check(repository.path / "sub", *options, "--policy", repository.path / "sub", only="checkout")
    assert run.report, run
    kept = json.dumps(run.report["invocation"])
    assert str(tmp_path) not in kept and "hunter22" not in run.everything()
    assert steps_of(run) == shown(run.folder) == ["draftgate check --project sub --policy sub"]
    assert "also given `--advisories`, `--previous`" in run.stdout


def test_a_run_from_another_machine_names_none_of_its_folders():
    started = model.Invocation({"--live": ["a"]}, {"--project": ["/gone/sub"]}, ["--artifacts"])
    source = model.SourceRecord(COMMIT, "v1.2.0", "sub")
    report = reports.bare(verdict="FAILED", source=source, invocation=started)
    (step,) = next_steps.after_run(report, next_steps.RunState(Path()))
    assert step.command == "draftgate check --project sub --live a"
    assert "`git tag --force v1.2.0`" in step.notes[-1]
    assert next_steps.repeat_elsewhere(report).command == f"{step.command} --ref {COMMIT} --tag v1.2.0"
    undrafted = next_steps.RunState(Path(), has_draft=False)
    (step,) = next_steps.after_run(replace(report, verdict="VALIDATED"), undrafted)
    assert step.command == next_steps.repeat_elsewhere(report).command


def test_a_run_of_an_earlier_version_has_steps_that_work(shown, paste):
    assert paste(shown(OLD_RUN)[-1]).returncode == 0


@pytest.mark.parametrize(
    ("version", "tags", "proposed"),
    [("1.2.0", [], "v1.2.0"), ("1.2.0", ["1.2.0", "1.2.1"], "1.2.2"), ("1.3.0.dev2+g1", ["v1.2"], "v1.3.0")],
)
def test_the_proposed_tag_is_free_and_in_the_projects_style(project, check, version, tags, proposed):
    repository = project(version=version)
    for tag in tags:
        repository.git("tag", tag)
    repository.commit()
    assert check(repository, only="build").report["invocation"]["proposed_tag"] == proposed


def test_the_forge_of_a_remote(env, tmp_path):
    repository = Repository(tmp_path / "acme", env)
    assert forge_of(OpenRepository.open(repository.path)) is None
    repository.git("config", "url.https://github.com/.insteadOf", "gh:")
    repository.git("remote", "add", "upstream", "none")
    for address, expected in {
        "git@github.com:dev/gitea.js.git": ("github", "dev/gitea.js", ""),
        "https://x:to/k@en@github.com/dev/acme/": ("github", "dev/acme", ""),
        "github-work:dev/acme": ("github", "dev/acme", ""),
        "gh:dev/acme": ("github", "dev/acme", ""),
        "ssh://git@github.corp.invalid/dev/acme": ("github", "dev/acme", "https://github.corp.invalid"),
        "ssh://git@gitea.invalid:2222/dev/acme.git": ("gitea", "dev/acme", "https://gitea.invalid"),
        "https://a:b@code.invalid:3000/git/dev/acme.git": (
            "gitea",
            "dev/acme",
            "https://code.invalid:3000/git",
        ),
        "git@gitlab.invalid:dev/acme.git": None,
        "https://code.invalid/dev/acme?token=a": None,
        "/srv/dev/acme.git": None,
        "file:///srv/dev/acme.git": None,
    }.items():
        repository.git("remote", "set-url", "upstream", address)
        found = forge_of(OpenRepository.open(repository.path))
        assert (found and (found.name, found.repository, found.server)) == expected, address


def test_an_entry_comes_from_the_finding_and_not_from_its_remedy():
    fatal = reports.finding("secrets.found", remedy="Add this:\n[[tool.other]]")
    (entry,) = remedies.entries(
        [fatal, reports.finding("files.denied"), reports.finding("files.denied", "warning", "a")]
    )
    assert entry.startswith('[[finding]]\ncode = "files.denied"\nwhere = "wheel!acme/.env"')
    assert remedies.advice(fatal) == fatal.remedy
