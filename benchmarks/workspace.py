"""How `check` grows with the number of packages that are released together.

Each generated uv workspace is a chain: every package requires the one before it, and its test imports that.
They stay in FOLDER for the next run.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from audit import record
from measuring import in_turns

PROGRAMS = Path(sys.executable).parent
SIZES = (2, 20)
ROUNDS = 3
ROOT = (
    '[tool.uv.workspace]\nmembers = ["packages/*"]\n\n'
    '[tool.draftgate]\npackages = ["packages/*"]\nruntimes.versions = []\n'
)


def package(number: int) -> dict[str, str]:
    name, before = f"draftgate_sample_{number}", f"draftgate_sample_{number - 1}"
    manifest = (
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
        f'[project]\nname = "{name}"\nversion = "1.0"\ndescription = "A link."\nrequires-python = ">=3.11"\n'
    )
    needs = f'dependencies = ["{before}"]\n[tool.uv.sources]\n{before} = {{ workspace = true }}\n'
    return {
        "pyproject.toml": manifest + (needs if number else ""),
        f"{name}/__init__.py": f"import {before}\n\nDEPTH = {before}.DEPTH + 1\n"
        if number
        else "DEPTH = 0\n",
        "tests/test_depth.py": f"import {name}\n\n\ndef test_it():\n    assert {name}.DEPTH == {number}\n",
    }


def generate(project: Path, size: int) -> None:
    files = {
        f"packages/p{number}/{path}": text for number in range(size) for path, text in package(number).items()
    }
    for path, text in (files | {"pyproject.toml": ROOT}).items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)
    git = ["git", "-C", project, "-c", "user.name=A", "-c", "user.email=a@example.invalid"]
    for arguments in (
        ["init", "--quiet"],
        ["add", "--all"],
        ["commit", "--quiet", "-m", "A"],
        ["tag", "v1.0"],
    ):
        subprocess.run([*git, *arguments], check=True)


def main(folder: Path) -> None:
    (folder / "records").mkdir(parents=True, exist_ok=True)
    (folder / "records/one.json").write_text(record(1))

    def command(size: int) -> list[str | Path]:
        if not (folder / f"of-{size}").exists():
            generate(folder / f"of-{size}", size)
        shutil.rmtree(folder / f"run-{size}", ignore_errors=True)
        options = ["--project", f"of-{size}", "--advisories", "records", "--previous", "none"]
        return [PROGRAMS / "draftgate", "check", *options, "--out", f"run-{size}"]

    seconds = in_turns({str(size): lambda size=size: command(size) for size in SIZES}, folder, ROUNDS)
    print("| Packages | Verdict | Time | Ratio |\n|---|---|---|---|")
    for size, taken in seconds.items():
        verdict = json.loads((folder / f"run-{size}/report.json").read_bytes())["verdict"]
        print(f"| {size} | {verdict} | {taken:.1f} s | {taken / seconds[str(SIZES[0])]:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
