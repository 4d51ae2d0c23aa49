"""`make demo`: the real gate refuses a project with three faults, and drafts it once they are mended.

Everything is generated here, the packages and the advisory too, so no network is needed.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support import wheelhouse
from support.advisories import record, write_records
from support.containers import zipped
from support.projects import Repository, healthy_files, isolated_environment, pyproject
from support.secrets import github_token

NOXFILE = "import draftgate\n\ndraftgate.register()\n"
CHANGELOG = "# Changelog\n\n## 1.2.0\n\n- Greet in English.\n"
REVOKED = (
    '[[secret]]\nfingerprint = "{}"\nreason = "Made up for the demo. A real one would be revoked first."\n'
)


def say(words):
    print(f"\n==> {words}", flush=True)


def release_check(project, folder, advisories):
    say("nox -s release_check -- --tag v1.2.0")
    command = [sys.executable, "-m", "nox", "-s", "release_check", "--", "--tag", "v1.2.0", "--out", folder]
    subprocess.run(command, cwd=project.path, env=project.env | {"DRAFTGATE_ADVISORIES": str(advisories)})
    return json.loads((folder / "report.json").read_bytes())


def main(root):
    for name in ("wheels", "home"):
        (root / name).mkdir(parents=True)
    wheelhouse.add_installed(root / "wheels", "flit_core", "pytest")
    for version in ("1.0", "1.1"):
        wheelhouse.add_package(root / "wheels", "demo-parser", version)
    advisories = write_records(root / "advisories", record("SYNTHETIC-DEMO-1", "demo-parser", fixed="1.1"))
    project = Repository(root / "acme", isolated_environment(root / "home", root / "wheels", root / "cache"))

    say("acme has a token inside a zipped fixture, a vulnerable dependency and a stray published file.")
    print("    The token, the dependency and its advisory are synthetic: they were made just now.")
    faults = {
        "tests/data/export.zip": zipped(
            {"settings.ini": f"[github]\ntoken = {github_token(os.urandom(8))}\n"}
        ),
        "src/acme/.env": "DEBUG=1\n",
    }
    files = healthy_files(dependencies=["demo-parser==1.0"]) | {
        "noxfile.py": NOXFILE,
        "CHANGELOG.md": CHANGELOG,
        ".gitignore": "__pycache__/\n",
    }
    project.commit(files | faults, "Add the greeting")
    refused = release_check(project, root / "refused", advisories)
    findings = {found["code"]: found for check in refused["checks"] for found in check["findings"]}
    if (
        not {"secrets.found", "audit.vulnerable", "files.denied"} <= findings.keys()
        or refused["verdict"] != "FAILED"
    ):
        sys.exit("The demo failed: the gate did not refuse all three faults.")

    say("Mending: the fixture is cleaned, the dependency upgraded and the stray file removed.")
    print("    The token stays in the history, so it is recorded as revoked in release/exceptions.toml.")
    mended = {
        "tests/data/export.zip": zipped({"settings.ini": "[github]\n"}),
        "src/acme/.env": None,
        "pyproject.toml": pyproject(dependencies=["demo-parser>=1.1"]),
        "release/exceptions.toml": REVOKED.format(findings["secrets.found"]["fingerprint"]),
    }
    project.commit(mended, "Mend what the gate found")
    release_check(project, root / "drafted", advisories)
    draft = root / "drafted/draft"
    if not draft.is_dir():
        sys.exit("The demo failed: the mended project got no draft.")
    say(f"The draft is in {draft}")
    print("".join(f"    {path.name}\n" for path in sorted(draft.iterdir())), end="")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp(prefix="draftgate-demo-")).resolve())
