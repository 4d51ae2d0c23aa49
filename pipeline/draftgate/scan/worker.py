"""A process that scans its share of the files or git objects.

    python -m draftgate.scan.worker REQUEST ANSWERS

It answers with a line for each item as soon as that is done, so a crash names its file.
"""

import json
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from draftgate.scan import reader
from draftgate.scan.blob import CHUNK_BYTES, MEMORY_BYTES, Blob, Spool
from draftgate.scan.detector import Detector
from draftgate.scan.reader import Limits, Reading

Item = tuple[str, Blob | str]
"""Its kind, and its content or why that cannot be had."""

_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))


def files(paths: list[str]) -> Iterator[Item]:
    for path in paths:
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                yield "links", Blob(os.fsencode(Path(path).readlink()))
            elif not stat.S_ISREG(mode):
                yield "files", "it is not a regular file"
            else:
                with os.fdopen(os.open(path, _OPEN_FLAGS), "rb", buffering=0) as file:
                    is_small = os.fstat(file.fileno()).st_size <= MEMORY_BYTES
                    yield "files", Blob(file.readall() if is_small else file)
        except OSError as error:
            yield "files", f"reading it failed ({error.strerror})"


def git_objects(stream: IO[bytes]) -> Iterator[Item]:
    """From the output of `git cat-file --batch`."""
    while header := stream.readline():
        _, kind, *sizes = header.decode().split()
        if not sizes:
            yield "blobs", "git cannot find it"
            continue
        left = int(sizes[0])
        with Spool() as spool:
            while left and (chunk := stream.read(min(left, CHUNK_BYTES))):
                spool.write(chunk)
                left -= len(chunk)
            if stream.read(1):
                yield f"{kind}s", spool.blob()


def main(request_file: str, answers_file: str) -> None:
    request = json.loads(Path(request_file).read_bytes())
    limits, paths = Limits(*request["limits"]), request["paths"]
    detector = Detector(guesses=paths is not None)
    with Path(answers_file).open("wb", buffering=0) as answers:
        answers.write(b"ready\n")
        for kind, content in git_objects(sys.stdin.buffer) if paths is None else files(paths):
            size = content.size if isinstance(content, Blob) else 0
            reading = (
                reader.read(content, detector, limits)
                if isinstance(content, Blob)
                else Reading([], [((), content)], 0)
            )
            notable = json.dumps(reading[:2]) if reading.secrets or reading.gaps else ""
            answers.write(f"{kind} {size} {reading.members} {notable}\n".encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
    # Taking the interpreter apart would cost as much as scanning a small project.
    os._exit(0)
