"""abi3audit, which finds what a compiled module uses beyond Python's stable ABI."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from draftgate.errors import Blocked
from draftgate.programs import pinned
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job

PIN = Path(__file__).with_name("abi3audit.txt")


class Usage(msgspec.Struct, frozen=True):
    outside: list[str] = msgspec.field(name="non_abi3_symbols")
    """The symbols that no version of the stable ABI has."""
    later: dict[str, str] = msgspec.field(name="future_abi3_objects")
    """The version of Python that added each symbol which the oldest one lacks."""


def run(job: Job, index: IndexSettings, modules: Sequence[Path], oldest: str) -> dict[Path, Usage]:
    """Returns what each module uses that Python `oldest` does not promise, if it could be read."""
    tool, answer = pinned.locate(job, index, PIN, "abi3audit"), job.folder() / f"abi3-{oldest}.json"
    done = tool.run(job, "--report", "--output", answer, "--assume-minimum-abi3", oldest, *modules)
    if not answer.is_file() or not answer.stat().st_size:
        raise Blocked(f"abi3audit {done.describe()}.\n{done.tail(3)}", f"Read {job.log_name}.")
    audited = msgspec.json.decode(answer.read_bytes())["specs"]
    return {Path(path): msgspec.convert(one["object"]["result"], Usage) for path, one in audited.items()}
