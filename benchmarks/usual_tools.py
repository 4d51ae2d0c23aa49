"""What the usual tools say of a release's archives."""

import subprocess
import sys
from pathlib import Path

PYTHON_TOOLS = ("check-wheel-contents==0.6.3",)
NODE_TOOLS = ("publint@0.3.15", "@arethetypeswrong/cli@0.18.5")


def install(folder: Path) -> None:
    """twine and pip-audit come with draftgate's own lock."""
    if not (folder / "python").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder / "python"]
        subprocess.run([*pip, *PYTHON_TOOLS], check=True)
    if not (folder / "node_modules").exists():
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *NODE_TOOLS], check=True
        )


def objections(index: str, name: str, version: str, archives: Path, tools: Path, osv: str) -> set[str]:
    """Returns the tools that fail. `osv` is the address of an advisory service."""
    files, python = sorted(archives.iterdir()), [sys.executable, "-m"]
    if index == "npm":
        programs = tools / "node_modules/.bin"
        commands = {
            "publint": [programs / "publint", "run", *files],
            "attw": [programs / "attw", "--no-definitely-typed", *files],
        }
    else:
        (pinned := archives.with_suffix(f"{archives.suffix}.txt")).write_text(f"{name}=={version}\n")
        audit = ["--no-deps", "--disable-pip", "--requirement", pinned, "-s", "osv", "--osv-url", osv]
        commands = {"twine": [*python, "twine", "check", *files], "pip-audit": [*python, "pip_audit", *audit]}
        if wheels := [file for file in files if file.suffix == ".whl"]:
            # Python finds the module in the folder that it is started in.
            commands["check-wheel-contents"] = [*python, "check_wheel_contents", *wheels]
    return {
        tool
        for tool, command in commands.items()
        if subprocess.run(command, cwd=tools / "python", capture_output=True).returncode
    }
