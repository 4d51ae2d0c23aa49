"""The secret scan beside kingfisher and detect-secrets. `make benchmark ARGS="scan FOLDER"`.

The peers and the inputs come from the package index, and stay in FOLDER for the next run.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from measuring import Command, in_turns, peak_megabytes, time_by_process

KINGFISHER = "kingfisher-bin==2.14.0"
TREE_VERSION = "5.2.7"
HISTORY_VERSIONS = (
    "1.11.29",
    "2.0.13",
    "2.1.15",
    "2.2.28",
    "3.0.14",
    "3.1.14",
    "3.2.25",
    "4.0.10",
    "4.1.13",
    "4.2.25",
    "5.0.14",
    "5.1.13",
    TREE_VERSION,
)
PROGRAMS = Path(sys.executable).parent


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def django(folder: Path, version: str) -> Path:
    unpacked = folder / f"django-{version}"
    if not unpacked.exists():
        downloads = folder / "downloads" / version
        pip(
            "download",
            "--no-deps",
            "--no-binary",
            "django",
            "--no-build-isolation",
            "--dest",
            downloads,
            f"django=={version}",
        )
        with tarfile.open(next(downloads.glob("*.tar.gz"))) as sdist:
            sdist.extractall(downloads / "unpacked", filter="data")
        next((downloads / "unpacked").iterdir()).rename(unpacked)
    return unpacked


def history(folder: Path) -> Path:
    """A repository with one commit for each of thirteen releases."""
    repository = folder / "history"
    if not repository.exists():
        trees = [django(folder, version) for version in HISTORY_VERSIONS]
        git = [
            "git",
            "-C",
            str(repository),
            "-c",
            "user.name=Benchmark",
            "-c",
            "user.email=bench@example.invalid",
            "-c",
            "gc.auto=0",
        ]
        subprocess.run(["git", "init", "--quiet", repository], check=True)
        for tree in trees:
            subprocess.run([*git, "--work-tree", tree, "add", "--all", "--force"], check=True)
            subprocess.run(
                [*git, "--work-tree", tree, "commit", "--quiet", "--message", tree.name], check=True
            )
        subprocess.run([*git, "reset", "--quiet", "--hard"], check=True)
        subprocess.run([*git, "gc", "--quiet"], check=True)
    return repository


def copies(folder: Path, name: str, files: list[Path], root: Path, times: int) -> Path:
    for number in () if (folder / name).exists() else range(times):
        for file in files:
            target = folder / name / str(number) / file.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return folder / name


def large_member(folder: Path, sources: list[Path]) -> Path:
    path = folder / "large.zip"
    if not path.exists():
        text = b"".join(file.read_bytes() for file in sources)
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("large", "w", force_zip64=True) as member,
        ):
            for _ in range(2**31 // len(text) + 1):
                member.write(text)
    return path


def kind_of(words: list[str]) -> str:
    if "draftgate.scan.worker" in words:
        return "The workers"
    return "git" if Path(words[0]).name == "git" else "The command"


def main(folder: Path) -> None:
    tree = django(folder, TREE_VERSION)
    files = sorted(path for path in tree.rglob("*") if path.is_file())
    sources, size = [], 0
    for file in (file for file in files if file.suffix == ".py"):
        if (size := size + file.stat().st_size) <= 5_000_000:
            sources.append(file)
    small, tenfold = copies(folder, "small", sources, tree, 1), copies(folder, "tenfold", files, tree, 10)
    repository = history(folder)
    if not (folder / "peers").exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "peers"], check=True)
        pip("--python", folder / "peers/bin/python", "install", KINGFISHER)

    def ours(*arguments: str | Path) -> Command:
        def command() -> list[str | Path]:
            shutil.rmtree(folder / "run", ignore_errors=True)
            return [PROGRAMS / "draftgate", "scan", *arguments, "--out", folder / "run"]

        return command

    def kingfisher(path: Path) -> Command:
        return lambda: [
            folder / "peers/bin/kingfisher",
            "scan",
            path,
            "--no-validate",
            "--no-update-check",
            "--output",
            folder / "kingfisher.txt",
        ]

    def detect_secrets() -> list[str | Path]:
        return [PROGRAMS / "detect-secrets", "scan", "--all-files", "--no-verify", small.name]

    print("| Input | Size | draftgate | Beside | Ratio | Peak memory |\n|---|---|---|---|---|---|")
    for name, own, other_name, other, rounds in (
        (f"Django {TREE_VERSION}, unpacked", ours(tree), "kingfisher", kingfisher(tree), 5),
        (
            "Thirteen releases of Django as a history",
            ours("--project", repository),
            "kingfisher",
            kingfisher(repository),
            3,
        ),
        ("5 MB of its Python files", ours(small), "detect-secrets", detect_secrets, 1),
        ("Ten copies of the first", ours(tenfold), "one copy", ours(tree), 3),
        ("A zip with a 2 GiB member", ours(large_member(folder, sources)), "", None, 1),
    ):
        memory = peak_megabytes(own, folder)
        read = json.loads((folder / "run/report.json").read_bytes())["checks"][-1]["examined"]["bytes"]
        times = in_turns(
            {"own": own} | ({"other": other} if other else {}), folder, rounds, warm_up=rounds > 1
        )
        beside = ratio = ""
        if other:
            beside, faster = f"{other_name}: {times['other']:.2f} s", times["other"] / times["own"]
            ratio = (
                f"{1 / faster:.1f} times as long"
                if other_name == "one copy"
                else f"{faster:.2f} times as fast"
            )
        print(
            f"| {name} | {read / 1e6:.0f} MB | {times['own']:.2f} s | {beside} | {ratio} | {memory:.0f} MB |",
            flush=True,
        )
    print("\n| Process, in one scan of the history | Processor time |\n|---|---|")
    for kind, seconds in time_by_process(ours("--project", repository), folder, kind_of).most_common():
        print(f"| {kind} | {seconds:.1f} s |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
