"""How `check` grows: with ten times the files and history, and with an archive of 500 MB.

The projects are generated, and stay in FOLDER for the next run.
"""

import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

from audit import record
from measuring import peak_megabytes, spent_by_children

PROGRAMS = Path(sys.executable).parent
# Files, commits, and megabytes of data that does not compress.
SIZES = {"small": (5_000, 500, 0), "ten times": (50_000, 5_000, 0), "heavy": (10, 1, 500)}
OWN_FILES = {
    "pyproject.toml": (
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
        '[project]\nname = "large"\nversion = "1.0"\ndescription = "Large."\nrequires-python = ">=3.9"\n'
        "[tool.draftgate.files]\nmax_mb = 1000\n"
    ),
    "large/__init__.py": "",
    "tests/test_large.py": "import large\n\n\ndef test_it():\n    assert large\n",
}


def generate(project: Path, files: int, commits: int, megabytes: int) -> None:
    numbers = random.Random(1)
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", project], check=True)
    with subprocess.Popen(["git", "-C", project, "fast-import", "--quiet"], stdin=subprocess.PIPE) as git:

        def add(name: str, content: bytes) -> None:
            git.stdin.write(b"M 100644 inline %s\ndata %d\n%s\n" % (name.encode(), len(content), content))

        for commit in range(commits):
            git.stdin.write(
                b"commit refs/heads/main\ncommitter A <a@example.invalid> %d +0000\ndata 1\nA\n"
                % (1_700_000_000 + commit)
            )
            for number in range(commit, files, commits):
                add(f"large/data/{number % 200}/{number}.txt", f"Line of file {number}.\n".encode() * 40)
        for name, content in OWN_FILES.items():
            add(name, content.encode())
        for number in range(megabytes // 50):
            add(f"large/data/{number}.bin", numbers.randbytes(50_000_000))


def main(folder: Path) -> None:
    (folder / "records").mkdir(parents=True, exist_ok=True)
    (folder / "records/one.json").write_text(record(1))
    print(
        "| Project | Files | Commits | Largest archive | Verdict | Time | Processor time | Peak memory |\n"
        "|---|---|---|---|---|---|---|---|"
    )
    for name, size in SIZES.items():
        if not (folder / name).exists():
            generate(folder / name, *size)
        shutil.rmtree(folder / "run", ignore_errors=True)
        options = ["--project", name, "--advisories", "records", "--previous", "none", "--out", "run"]
        started, spent = time.perf_counter(), spent_by_children()
        memory = peak_megabytes(
            lambda options=options: [PROGRAMS / "draftgate", "check", *options], folder, own_only=True
        )
        seconds = time.perf_counter() - started
        report = json.loads((folder / "run/report.json").read_bytes())
        largest = max(each["size"] for each in report["artifacts"]) / 1e6
        cells = (
            name,
            f"{size[0]:,}",
            f"{size[1]:,}",
            f"{largest:.0f} MB",
            report["verdict"],
            f"{seconds:.1f} s",
            f"{spent_by_children() - spent:.1f} s",
            f"{memory:.0f} MB",
        )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
