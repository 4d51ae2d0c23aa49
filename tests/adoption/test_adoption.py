"""init, doctor, explain, and the workflows that we write."""

import datetime
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from draftgate.adoption import entry_files, workflows
from draftgate.adoption.fit import Fit, Variable
from draftgate.adoption.pin import GatePin
from draftgate.codes import ALL_RULES
from draftgate.ecosystems.protocol import WheelBuild
from support.programs import require
from support.projects import command_line
from support.secrets import github_token

ROOT = Path(__file__).parents[2]
SOURCE = f"https://forge.invalid/tools/draftgate@{'1' * 40}"
PIN = GatePin(*SOURCE.split("@"), is_local=False)
BOTH = ("pypi", "npm")
EVERYTHING = Fit(
    nodes=("22", "24"),
    ends=(("python", "3.9"), ("node", "18")),
    variables=(Variable("CFLAGS"),),
    test_variables=(Variable("CFLAGS"), Variable("GITHUB_TOKEN")),
    isolates=True,
)
SETUPS = [
    workflows.Setup("github", str(PIN), ["linux", "macos"], ["3.12"], publish=True),
    workflows.Setup(
        "github", str(PIN), ["windows"], ["3.9", "3.12"], "a b/c", ("c-v",), True, True, True, True
    ),
    workflows.Setup("gitea", str(PIN), ["linux"], ["3.12"], publish=True),
    *(
        workflows.Setup(forge, str(PIN), ["linux"], ["3.12"], "js", publish=True, node="22", lfs=True)
        for forge in ("github", "gitea")
    ),
    *(
        workflows.Setup(forge, str(PIN), [*workflows.RUNNERS], ["3.12"], folder, wheels=(wheels,))
        for forge, folder, wheels in (
            ("github", "c", WheelBuild("pyproject.toml")),
            ("gitea", "c d", WheelBuild("cibuildwheel.toml", from_sdist=True, needs_emulation=True)),
        )
    ),
    *(
        workflows.Setup(
            forge, str(PIN), ["linux"], ["3.12"], "all", publish=True, node="24", indexes=BOTH, fit=EVERYTHING
        )
        for forge in ("github", "gitea")
    ),
]


def snapshot(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts
    }


@pytest.fixture
def run(env):
    return lambda folder, *arguments: subprocess.run(
        command_line(*arguments), cwd=folder, env=env, capture_output=True, text=True
    )


class TestInit:
    def test_a_makefile_may_include_by_a_variable(self, project, run):
        makefile = "-include ./$(ENV).mk . make/**.mk  # extras\n"
        repository = project({"Makefile": makefile, "make/a.mk": "secret-scan:\n", "release/files.txt": ""})
        done = run(repository.path, "init", "--source", SOURCE)
        written = (repository.path / "Makefile").read_text()
        assert (done.stderr, "release-check:" in written, "secret-scan" in written) == ("", True, False)

    def test_it_adds_only_what_is_missing_and_the_result_passes(self, project, run, check):
        own = {
            "noxfile.py": "import nox\r\n\r\n\r\nif __name__ == '__main__':\r\n    nox.main()\r\n",
            "Makefile": "all secret-scan: lint\n\ttrue",
            ".github/workflows/draftgate-audit.yml": "# Ours\n",
        }
        repository = project(own, back_end="hatch")
        before = snapshot(repository.path)
        assert (
            "Create release/files.txt" in run(repository.path, "init", "--source", SOURCE, "--dry-run").stdout
        )
        assert snapshot(repository.path) == before

        assert run(repository.path, "init", "--source", SOURCE).returncode == 0
        written = snapshot(repository.path)
        noxfile, makefile = (written[repository.path / name].decode() for name in ("noxfile.py", "Makefile"))
        assert noxfile.index(f"draftgate @ git+{SOURCE}") < noxfile.index("if __name__")
        assert noxfile.count("\n") == noxfile.count("\r\n")
        assert (makefile.startswith(own["Makefile"]), makefile.count("secret-scan")) == (True, 1)
        assert written[repository.path / ".github/workflows/draftgate-audit.yml"] == b"# Ours\n"

        assert "nothing was changed" in run(repository.path, "init", "--source", SOURCE).stdout
        assert snapshot(repository.path) == written
        repository.commit()
        passed = check(repository, only="files")
        assert (passed.findings(), passed.report["exceptions"]) == ([], [])

        newer = SOURCE.replace("1" * 40, "2" * 40)
        assert run(repository.path, "init", "--update", "--source", newer).returncode == 0
        assert snapshot(repository.path) == {
            path: content.replace(SOURCE.encode(), newer.encode()) for path, content in written.items()
        }

    def test_it_does_not_break_what_a_folder_named_release_would(self, project, run, check):
        files = {
            "src/acme/__init__.py": None,
            "acme.py": "A = 1\n",
            "Makefile": "release:\n\ttrue\n",
            ".gitignore": "[Rr]elease/\n",
        }
        repository = project(files, back_end="setuptools")
        assert "git add --force :/release/exceptions.toml" in run(repository.path, "init").stdout
        assert re.search(r"\.PHONY: .* release\n", (repository.path / "Makefile").read_text())
        assert "wheel!acme.py" in (repository.path / "release/files.txt").read_text()

    def test_after_a_local_install_there_are_no_workflows_without_a_source(self, project, run):
        repository = project({"release/files.txt": ""})
        assert "--source URL" in run(repository.path, "init").stdout
        assert not (repository.path / ".github").exists()
        assert re.search(r'"draftgate @ (git\+)?file:', (repository.path / "noxfile.py").read_text())

    @pytest.mark.parametrize(
        "source",
        [
            "draftgate",
            "https://me:pw@forge.invalid/a",
            'https://forge.invalid/"a',
            "https://forge.invalid/a@main",
        ],
    )
    def test_a_source_that_cannot_be_written_safely(self, built, run, source):
        assert run(built.project, "init", "--dry-run", "--source", source).returncode == 2

    def test_the_sessions_for_an_existing_noxfile_load_and_are_not_defaults(self, tmp_path, env):
        (tmp_path / "noxfile.py").write_text(
            entry_files.noxfile(
                "'''\nif __name__ == '__main__':\n'''\nfrom nox import session\n@session\ndef tests(s): ...",
                PIN,
            )
        )
        listed = subprocess.run(
            [sys.executable, "-m", "nox", "--list"], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert ("* tests" in listed.stdout, "- release_check" in listed.stdout) == (True, True)


class TestWrittenWorkflows:
    @pytest.fixture
    def files(self, tmp_path):
        for name, content in (each for setup in SETUPS for each in workflows.render(setup).items()):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return [*tmp_path.glob(".*/workflows/*"), *ROOT.glob(".github/workflows/*")]

    @pytest.mark.parametrize("linter", [["actionlint"], ["zizmor", "--offline", "--strict-collection"]])
    def test_the_linters_pass(self, files, linter):
        program = require(linter[0], "`make test-all` fetches it, if micromamba or conda is installed.")
        done = subprocess.run([program, *linter[1:], *files], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def test_the_rules_for_tokens_and_steps(self, files):
        for workflow in (yaml.safe_load(path.read_text()) for path in files):
            assert workflow["permissions"] == {}
            for job in workflow["jobs"].values():
                actions = [step["uses"] for step in job["steps"] if "uses" in step]
                scripts = "\n".join(step["run"] for step in job["steps"] if "run" in step)
                assert all(re.fullmatch(r".+@[0-9a-f]{40}", each) and "cache" not in each for each in actions)
                assert "${{" not in scripts
                if "write" in job.get("permissions", {}).values():
                    assert not any("checkout" in each for each in actions)
                    assert set(re.findall(r"(?m)^draftgate (\w+)", scripts)) <= {
                        "draft",
                        "download",
                        "pending",
                        "verify",
                    }
                    assert "--require-hashes" in scripts

    def test_ours_are_what_init_writes(self):
        written = {
            path.relative_to(ROOT).as_posix(): path.read_text()
            for path in ROOT.glob(".github/workflows/draftgate-*")
        }
        pin = yaml.safe_load(next(iter(written.values())))["env"]["DRAFTGATE_PIN"]
        ends = Fit(ends=(("python", "3.11"), ("python", "3.15")))
        setup = workflows.Setup("github", pin, ["linux", "macos"], ["3.12"], fit=ends)
        assert written == workflows.render(setup)

    def test_the_pins_for_workflows_are_those_that_were_tested(self):
        def pins(path):
            return set(re.findall(r"(?m)^\S+==\S+", (ROOT / path).read_text()))

        for path in ("requirements/gate.txt", *ROOT.glob("pipeline/draftgate/programs/*.txt")):
            assert pins(path) and pins(path) < pins("requirements/dev.txt")
        assert pins("requirements/draft.txt") | pins("requirements/upload.txt") < pins(
            "requirements/gate.txt"
        )


def test_a_public_log_only_counts_secrets(project, draftgate):
    run = draftgate("scan", "--project", project({"deploy/hidden.txt": github_token()}).path, "--public-log")
    assert (run.exit_code, "1 secrets.found" in run.stdout) == (1, True)
    assert not re.search("hidden.txt|sha256:|GitHub token", run.stdout + run.stderr)


def test_doctor_names_each_trouble_with_its_remedy_and_creates_nothing(project, env, tmp_path):
    soon = datetime.date.today() + datetime.timedelta(days=3)
    repository = project(
        {"release/exceptions.toml": f'[[waiver]]\ncheck = "tests"\nreason = "Later"\nexpires = {soon}\n'}
    )

    def doctor(*options):
        before = set(tmp_path.rglob("*"))
        variables = env | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "TMPDIR": str(tmp_path)}
        done = subprocess.run(
            command_line("doctor", *options),
            cwd=repository.path,
            env=variables,
            capture_output=True,
            text=True,
        )
        assert set(tmp_path.rglob("*")) == before
        return done.returncode, done.stdout

    exit_code, healthy = doctor()
    assert (exit_code, f"expires on {soon}" in healthy, "isolation" in healthy) == (0, True, True)
    repository.write({"release/policy.toml": "pyton = '3.12'"})
    exit_code, troubled = doctor("--advisories", "absent")
    assert (exit_code, troubled.count("problem"), "Did you mean `python`?" in troubled) == (1, 2, True)


def test_explain_knows_every_code(command):
    assert all(
        ALL_RULES[code].remedy in command("explain", code.upper().replace("CUSTOM.RULE", "custom:a.b")).out
        for code in ALL_RULES
    )
    said = command("explain", "files.denyed")
    assert (said.exit_code, "`files.denied`" in said.err) == (2, True)
