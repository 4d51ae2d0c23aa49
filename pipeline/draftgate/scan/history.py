"""Scans every object that the commit, a tag or a branch reaches, each once."""

from collections.abc import Iterator
from typing import IO, NamedTuple

from draftgate.policy.settings import ScanSettings
from draftgate.scan import reader
from draftgate.scan.blob import CHUNK_BYTES, Blob, Spool
from draftgate.scan.detector import Detector
from draftgate.tools.git import Git, GitError


class PastObject(NamedTuple):
    """An object in which something was found, or which could not be read."""

    id: str
    where: str
    commit: str | None
    """The first commit that has it, if it belongs to one."""
    shared: bool
    """False if only another local branch reaches it, which may never have been pushed."""
    reading: reader.Reading


class History(NamedTuple):
    refs: list[str]
    missing: list[str]
    """Objects that the repository should have, but has not."""
    objects: list[PastObject]
    """Oldest first."""
    examined: dict[str, int]


def scan_history(git: Git, commit: str, limits: ScanSettings) -> History:
    listing = ("rev-list", "--objects", "--no-object-names", "--missing=print")
    shared = git.lines(*listing, commit, "--tags", "--remotes")
    local = git.lines(*listing, "--branches", "--not", commit, "--tags", "--remotes")
    # `--not` only prunes at the boundary, so some shared objects are listed again.
    local_only = set(local).difference(shared)
    every = [*shared, *sorted(local_only)]
    missing = [name[1:] for name in every if name[0] == "?"]

    detector = Detector(guesses=False)
    examined = {"commits": 0, "tags": 0, "trees": 0, "blobs": 0, "bytes": 0}
    notable = {}
    wanted = "".join(f"{name}\n" for name in every if name[0] != "?").encode()
    with git.stream("cat-file", "--batch", "--buffer", stdin=wanted) as stream:
        for object_id, kind, blob in _objects(stream):
            examined[f"{kind}s"] += 1
            examined["bytes"] += blob.size
            reading = reader.read(blob, detector, limits)
            if reading.secrets or reading.gaps:
                notable[object_id] = (kind, reading)

    refs = git.lines("for-each-ref", "--format=%(refname)")
    objects = [
        PastObject(object_id, where, first, object_id not in local_only, notable[object_id][1])
        for object_id, where, first in _places(
            git, commit, {name: kind for name, (kind, _) in notable.items()}
        )
    ]
    return History(refs, missing, objects, examined | {"refs": len(refs)})


def _objects(stream: IO[bytes]) -> Iterator[tuple[str, str, Blob]]:
    while header := stream.readline():
        fields = header.decode().split()
        if len(fields) != 3:
            raise GitError(("cat-file",), f"the object {fields[0]} is missing")
        with Spool() as spool:
            left = int(fields[2])
            while left and (chunk := stream.read(min(left, CHUNK_BYTES))):
                spool.write(chunk)
                left -= len(chunk)
            stream.read(1)
            yield fields[0], fields[1], spool.blob()


def _places(git: Git, commit: str, kinds: dict[str, str]) -> Iterator[tuple[str, str, str | None]]:
    """Each object's place and first commit, oldest first."""
    left = dict(kinds)
    if any(kind in ("blob", "tree") for kind in left.values()):
        log = git.records(
            *(
                "log",
                "-z",
                "--reverse",
                "--date-order",
                "--format=%H %T",
                "--raw",
                "--no-abbrev",
                "--no-renames",
            ),
            *("-t", "-c", "--root", commit, "--tags", "--remotes", "--branches", "--"),
        )
        records = (record.lstrip("\n") for record in log)
        current = ""
        for record in records:
            if record.startswith(":"):
                object_id, path = record.split()[-2], next(records)
            elif record:
                (current, object_id), path = record.split(), "."
            else:
                continue
            if kind := left.pop(object_id, None):
                yield object_id, path if kind == "blob" else f"{path}/ (a file's name)", current
    tags = dict(
        line.split(" ")
        for line in git.lines("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/tags")
    )
    for object_id, kind in reversed(left.items()):
        if kind == "commit":
            yield object_id, f"commit {object_id:.12} (message)", object_id
        elif object_id in tags:
            yield object_id, f"tag {tags[object_id]}" + (" (message)" if kind == "tag" else ""), None
        else:
            yield object_id, f"{kind} {object_id:.12}", None
