"""zizmor, which finds weaknesses in workflows. It is large, so it is fetched when it is first needed."""

import contextlib
import re
import shutil
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from draftgate.errors import Blocked
from draftgate.filesystem import cache
from draftgate.filesystem.files import staged
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.uv import Uv

PIN = Path(__file__).with_name("zizmor.txt")
_PROGRAM = "zizmor.exe" if sys.platform == "win32" else "zizmor"
_OPTIONS = ("--offline", "--format=json-v1", "--no-exit-codes", "--strict-collection", "--no-progress", "-qq")


class Weakness(NamedTuple):
    audit: str
    description: str
    severity: str
    path: str
    line: int
    annotation: str
    quoted: str
    """The text of the workflow that it is about."""


def locate(job: Job, index: IndexSettings) -> Path:
    version = re.findall(r"zizmor==(\S+)", PIN.read_text("utf-8"))[0]
    for installed in (found for found in metadata.distributions(name="zizmor") if found.version == version):
        for file in (file for file in installed.files or () if file.name == _PROGRAM):
            return Path(str(file.locate()))
    kept = cache.folder() / f"zizmor-{version}" / _PROGRAM
    if kept.is_file():
        return kept
    uv = Uv(job, index, {})
    venv = uv.create("venv", Path(sys.executable))
    uv.install_hashed(venv, PIN, what="zizmor", remedy="Run the gate once where the index can be reached.")
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with staged(kept) as partial:
            shutil.copy(venv.programs / _PROGRAM, partial)
    return venv.programs / _PROGRAM


def run(job: Job, program: Path, root: Path, paths: Sequence[str]) -> list[Weakness] | str:
    """Returns the weaknesses in these workflows, or as a string why zizmor could not read one of them."""
    answer, command = job.folder() / "zizmor.json", [str(program), *_OPTIONS, "--", *paths]
    with answer.open("wb") as output:
        done = job.run(command, cwd=root, env=job.environment(), stdout=output, may_detach=False)
    if not done.ok:
        if done.exit_code != 1:
            raise Blocked(
                f"zizmor {done.describe()}.\n{done.tail(3)}", f"Remove {program}, and run the gate again."
            )
        return done.output.partition("Stack backtrace")[0].strip()
    return [_weakness(found) for found in msgspec.json.decode(answer.read_bytes()) if not found["ignored"]]


def _weakness(found: dict[str, Any]) -> Weakness:
    places = found["locations"]
    place = next((place for place in places if place["symbolic"]["kind"] == "Primary"), places[0])
    return Weakness(
        found["ident"],
        found["desc"],
        found["determinations"]["severity"].lower(),
        Path(place["symbolic"]["key"]["Local"]["verbatim_path"]).as_posix(),
        place["concrete"]["location"]["start_point"]["row"] + 1,
        place["symbolic"]["annotation"],
        place["concrete"]["feature"],
    )
