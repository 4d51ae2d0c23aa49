"""auditwheel, which copies a Linux wheel's libraries into it and gives it a tag that the index takes."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate.programs import pinned
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.process import Completed

PIN = Path(__file__).with_name("auditwheel.txt")
_COPIED = re.compile(r"(?m)Grafting: (/.+) -> (.+)$")
_NOT_FOUND = re.compile(r'required library "(.+)" could not be located')
_TAG = re.compile(r"(?:many|musl)linux_\d+_\d+_\w+")
_LOGGED = re.compile(r"(?m)^DEBUG:.*\n")


class Repaired(NamedTuple):
    wheel: Path
    copied_from: dict[str, str]
    """The path of each library that was copied in, by its name in the wheel."""


class Refusal(NamedTuple):
    said: str
    lacking: str = ""
    """The library that could not be found, if that is why."""


def repair(
    job: Job,
    index: IndexSettings,
    wheel: Path,
    external: Sequence[str],
    passed: Iterable[str],
    python_home: Path | None,
) -> Repaired | Refusal:
    """Repairs a copy of the wheel, but for the `external` libraries. Raises Blocked without the tool."""
    tool = pinned.locate(job, index, PIN, "auditwheel", ["patchelf"])
    options = [f"--exclude={library}" for library in external]
    variables = {}
    if python_home:
        wheel, dropped = _without_search_paths(job, tool.programs / "patchelf", wheel, python_home)
        variables["AUDITWHEEL_LD_LIBRARY_PATH"] = ":".join(dropped)

    def run(*more: str) -> tuple[Completed, Path | None]:
        into = job.folder(f"repaired-{len(more)}")
        # Only its most verbose log says where each library came from.
        command = ("--verbose", "repair", *options, *more, f"--wheel-dir={into}", str(wheel))
        done = tool.run(job, *command, passed=passed, variables=variables)
        job.log[-1] = _LOGGED.sub("", job.log[-1])
        return done, next(into.glob("*.whl"), None) if done.ok else None

    done, written = run()
    if "InvalidLibcError" in done.output:
        # The module calls nothing of the C library. Asked for this machine's newest tag, it finds the best.
        tags = _TAG.findall(tool.run(job, "repair", "--help").output)
        done, written = run(f"--plat={max(tags, key=_version)}")
        if written:
            done, written = run(f"--plat={min(_TAG.findall(written.name), key=_version)}", "--only-plat")
    if written:
        return Repaired(written, {name: path for path, name in _COPIED.findall(done.output)})
    if lacking := _NOT_FOUND.search(done.output):
        return Refusal(f"it needs {lacking[1]}, which is not on this machine's library path", lacking[1])
    last = _LOGGED.sub("", done.output).strip().rpartition("\n")[2] if done.exit_code else done.describe()
    said = re.sub(r"^(?:INFO:[\w.]+:|.*?(?:: error|Error): )", "", last).replace(str(wheel), wheel.name)
    return Refusal(f"auditwheel says: {said.rstrip('.')}")


def _version(tag: str) -> list[int]:
    return [*map(int, tag.split("_")[1:3])]


def _without_search_paths(job: Job, patchelf: Path, wheel: Path, home: Path) -> tuple[Path, list[str]]:
    """Returns a copy whose modules no longer look for libraries in `home`, and the folders that they named.

    pyenv's and conda's Pythons link that into every module, and auditwheel leaves it in most.
    """
    copy, module, dropped = job.folder("linked") / wheel.name, job.folder("linked") / "module", list[str]()

    def patch(*options: str) -> str:
        done = job.run([patchelf, *options, module], env=job.environment(), may_detach=False)
        return done.output.strip() if done.ok else ""

    with zipfile.ZipFile(wheel) as before, zipfile.ZipFile(copy, "w") as after:
        for entry in before.infolist():
            content = before.read(entry)
            if content.startswith(b"\x7fELF") and bytes(home) in content:
                module.write_bytes(content)
                folders = patch("--print-rpath").split(":")
                kept = [folder for folder in folders if not Path(folder).is_relative_to(home)]
                if kept != folders:
                    # Only setting it overwrites the old text.
                    patch("--force-rpath", "--set-rpath", ":".join(kept))
                    if not kept:
                        patch("--remove-rpath")
                    content = module.read_bytes()
                    dropped += [folder for folder in folders if folder not in (*kept, *dropped)]
            after.writestr(entry, content, zipfile.ZIP_STORED)
    return copy, dropped
