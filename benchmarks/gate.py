"""The default `check`, beside the floor that no gate can go below and the usual tools glued together.

The projects are sdists from the index, each made a repository. They stay in FOLDER for the next run.
"""

import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from http.server import ThreadingHTTPServer
from pathlib import Path

import published
from audit import AnswersAtOnce, record
from draftgate.programs import runtimes
from measuring import Command, in_turns, run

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
needs=$2 && shift 2
while [ $# -gt 0 ]; do
  uv venv -q --no-project --python "$1" ../venv$#
  uv pip install -q --python ../venv$# ../dist/*.whl $needs
  ../venv$#/bin/pytest -q >../tests.log 2>&1 || { tail ../tests.log; exit 1; }
  shift
done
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
    archives = published.archives("pypi", name, version, project.with_suffix(".archives"))
    published.repository(archives, previous, version, project)
    # So that all contenders install the same packages.
    settings = f"[tests]\ndependencies = {json.dumps(needs.split())}\n"
    for ending, more in ((".default", ""), (".one", "runtimes.versions = []\n")):
        (project.with_suffix(ending) / "release").mkdir(parents=True, exist_ok=True)
        (project.with_suffix(ending) / "release/policy.toml").write_text(more + settings)


def tested_environments(report: Path) -> list[str]:
    """Returns the interpreter of each environment in which the gate ran the tests."""
    paths = {one.version: str(one.path) for one in runtimes.at_hand("python")}
    tried = (one for one in json.loads(report.read_bytes())["environments"] if one["evidence"] == "tests")
    return [paths[one["version"]] for one in tried]


def afresh(work: Path, *arguments: str | Path) -> Command:
    def command() -> list[str | Path]:
        for path in work.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        (work / "noxfile.py").write_text(GLUED)
        # 9 is no result of any contender, so a failure stops the benchmark.
        return ["bash", "-c", '"$@" >&2 || exit 9', "-", *arguments]

    return command


def gate(project: Path, work: Path, settings: str, *more: str) -> Command:
    options = ("--policy", project.with_suffix(settings), "--advisories", work.parent / "records")
    return afresh(work, "draftgate", "check", "--project", project, *options, "--out", "run", *more)


def floor(project: Path, work: Path, needs: str, *pythons: str) -> Command:
    return afresh(work, "bash", "-c", FLOOR, "-", project, needs, *pythons)


def projects(folder: Path) -> Iterator[tuple[str, Path, str]]:
    """Yields each one's name, its repository and what its tests need."""
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    for name in ("work", "records"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "records/one.json").write_text(record(1))
    for requirement, (previous, needs) in PROJECTS.items():
        project = folder / requirement.partition("==")[0]
        if not project.exists():
            fetch(requirement, previous, needs, project)
        yield requirement.replace("==", " "), project, needs


def contenders(project: Path, needs: str, work: Path, osv: str) -> dict[str, Command]:
    run(gate(project, work, ".default"), work)
    environments = tested_environments(work / "run/report.json")
    print(f"{project.name}: the floor has {len(environments)} environments.", file=sys.stderr)
    return {
        "floor of all": floor(project, work, needs, *environments),
        "default": gate(project, work, ".default"),
        "floor of one": floor(project, work, needs, sys.executable),
        "one": gate(project, work, ".one"),
        "glued": afresh(work, "env", f"GLUED={project}|{needs}|{osv}", "nox", "-s", "release"),
    }


def main(folder: Path) -> None:
    print("| Package | Floor of all | Default gate | Ratio | Floor of one | Gate in one | Ratio | Glued |")
    print("|---" * 8 + "|")
    with ThreadingHTTPServer(("127.0.0.1", 0), AnswersAtOnce) as server:
        server.RequestHandlerClass.log_message = lambda *_: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name, project, needs in projects(folder):
            commands = contenders(project, needs, folder / "work", f"http://127.0.0.1:{server.server_port}")
            of_all, default, of_one, one, glued = in_turns(commands, folder / "work", rounds=5).values()
            print(
                f"| {name} | {of_all:.1f} s | {default:.1f} s "
                f"| {default / of_all:.2f} | {of_one:.1f} s | {one:.1f} s | {one / of_one:.2f} "
                f"| {glued:.1f} s |",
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
