"""The default `check`, beside the floor that no gate can go below and the usual tools glued together.

The projects are sdists from the index, each made a repository. They stay in FOLDER for the next run.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

from audit import AnswersAtOnce, record
from measuring import Command, in_turns

PROGRAMS = Path(sys.executable).parent
# Each with its previous version, and what its tests need.
PROJECTS = {
    "cachecontrol==0.14.3": ("0.14.2", "pytest cherrypy filelock redis"),
    "click==8.4.2": ("8.4.1", "pytest==8.4.2"),
    "tomlkit==0.15.1": ("0.15.0", "pytest pyyaml"),
}
FLOOR = """set -e
git clone -q "$1" clone && cd clone
uv build -q --out-dir ../dist
uv venv -q --no-project --python "$PYTHON" ../venv
uv pip install -q --python ../venv ../dist/*.whl $2
../venv/bin/pytest -q
"""
GLUED = """import glob, os, sys, nox
PROJECT, NEEDS, OSV = os.environ["GLUED"].split("|")


def tool(session, *arguments):
    session.run(sys.executable, "-m", *arguments, external=True)


@nox.session(venv_backend="uv")
def release(session):
    session.run("git", "clone", "-q", PROJECT, "clone", external=True)
    session.chdir("clone")
    session.run("uv", "build", "-q", "--out-dir", "../dist", external=True)
    tool(session, "twine", "check", *glob.glob("../dist/*"))
    session.install(*glob.glob("../dist/*.whl"))
    packages = glob.glob(f"{session.bin}/../lib/*/site-packages")[0]
    tool(session, "pip_audit", "--path", packages, "-s", "osv", "--osv-url", OSV)
    tool(session, "cyclonedx_py", "environment", "-o", "../sbom.json", f"{session.bin}/python")
    tool(session, "detect_secrets", "scan", "--no-verify")
    session.install(*NEEDS.split())
    session.run("pytest", "-q")
"""


def fetch(requirement: str, previous: str, needs: str, project: Path) -> None:
    name, _, version = requirement.partition("==")
    download = project.with_suffix(".download")
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", name]
    subprocess.run([*pip, "--dest", download, requirement], check=True)
    with tarfile.open(next(download.glob("*.tar.gz"))) as sdist:
        sdist.extractall(download / "unpacked", filter="data")
    next((download / "unpacked").iterdir()).rename(project)
    (project / "PKG-INFO").unlink()
    (project / "release").mkdir()
    # So that all three install the same packages.
    (project / "release/policy.toml").write_text(
        f"runtimes.versions = []\n[tests]\ndependencies = {json.dumps(needs.split())}\n"
    )
    git = ["git", "-C", project, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (
        "init -q",
        "commit -q --allow-empty -m Earlier",
        f"tag {previous}",
        "add -A",
        "commit -q -m Now",
        f"tag {version}",
    ):
        subprocess.run([*git, *command.split()], check=True)


def contenders(project: Path, needs: str, work: Path, osv: str) -> dict[str, Command]:
    def afresh(*arguments: str | Path) -> Command:
        def command() -> list[str | Path]:
            for path in work.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            (work / "noxfile.py").write_text(GLUED)
            # 9 is no result of any contender, so a failure stops the benchmark.
            return ["bash", "-c", '"$@" >&2 || exit 9', "-", *arguments]

        return command

    return {
        "floor": afresh("bash", "-c", FLOOR, "-", project, needs),
        "glued": afresh("env", f"GLUED={project}|{needs}|{osv}", "nox", "-s", "release"),
        "draftgate": afresh(
            "draftgate",
            "check",
            "--project",
            project,
            "--advisories",
            work.parent / "records",
            "--out",
            "run",
        ),
    }


def main(folder: Path) -> None:
    os.environ |= {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}", "PYTHON": sys.executable}
    for name in ("work", "records"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "records/one.json").write_text(record(1))
    print(
        "| Package | Floor | Glued | draftgate | Over the floor | Against glued |\n|---|---|---|---|---|---|"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), AnswersAtOnce) as server:
        server.RequestHandlerClass.log_message = lambda *_: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for requirement, (previous, needs) in PROJECTS.items():
            project = folder / requirement.partition("==")[0]
            if not project.exists():
                fetch(requirement, previous, needs, project)
            commands = contenders(project, needs, folder / "work", f"http://127.0.0.1:{server.server_port}")
            floor, glued, ours = in_turns(commands, folder / "work", rounds=5).values()
            over = f"{ours / floor:.2f} times, {ours - floor:+.1f} s"
            print(
                f"| {requirement.replace('==', ' ')} | {floor:.1f} s | {glued:.1f} s | {ours:.1f} s | {over} "
                f"| {glued / ours:.1f} times as fast |",
                flush=True,
            )
    starts = {
        "bare": lambda: [sys.executable, "-c", "pass"],
        "import draftgate": lambda: [sys.executable, "-c", "import draftgate"],
        "--help": lambda: ["draftgate", "--help"],
    }
    bare, *others = in_turns(starts, folder, rounds=21).items()
    print(
        "\n"
        + ", ".join(
            f"`{name}`: {seconds / bare[1]:.1f} times the bare interpreter" for name, seconds in others
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
