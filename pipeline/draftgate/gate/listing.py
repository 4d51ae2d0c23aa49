"""`draftgate files`: release/files.txt, brought up to date with what the commit would publish."""

import collections
import itertools
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from draftgate import places, text
from draftgate.checks.files import approved
from draftgate.checks.files.transient import Transient
from draftgate.ecosystems.protocol import Built
from draftgate.filesystem.files import read_within
from draftgate.gate import check
from draftgate.gate.session import INTERRUPTED, Finished
from draftgate.policy import file_list, members
from draftgate.products import BUILD
from draftgate.products.subject import Request, Subject
from draftgate.report.grouping import grouped
from draftgate.report.progress import Progress
from draftgate.scan.redaction import MASK, mask_document
from draftgate.source.repository import Repository

_HEADING = (
    "# The files that a release may publish. `*` is any text. `draftgate files --write` updates this list.\n"
)


class Update(NamedTuple):
    path: Path
    content: str
    added: list[str]
    removed: list[str]


def propose(request: Request, progress: Progress, coming: Mapping[str, bytes]) -> list[Update] | Finished:
    """Returns the lists brought up to date, or the run itself if there are no archives to list.

    `coming` has files that are about to be committed, by their paths in the repository. An sdist may take
    them, and the list too.
    """
    listed = Repository.open(request.project).prefix + file_list.FILE
    with tempfile.TemporaryDirectory(prefix="draftgate-") as scratch:
        request = request._replace(out=Path(scratch, "run"), additions={listed: b"", **coming})
        with check.running("build", request, progress) as (finished, session, subject, _):
            builds = session.products(BUILD)
            if len(builds) < len(subject.members) or finished.exit_code == INTERRUPTED:
                return finished
            by_list = grouped(subject.members.values(), lambda member: _list_of(member, subject))
            return [_update(request.project, folder, own, builds) for folder, own in by_list.items()]


def _folder(member: Subject) -> str:
    return member.repository.prefix.removeprefix((member.whole or member).repository.prefix)


def _list_of(member: Subject, root: Subject) -> str:
    """Returns the folder of a package's list: its own if it has one there, and else the root."""
    return _folder(member) if (root.request.project / _folder(member) / file_list.FILE).is_file() else ""


def _update(project: Path, folder: str, own: list[Subject], builds: Mapping[str, Built]) -> Update:
    """Returns the new list. Comments, and lines that still match something, stay as they are."""
    path = project / folder / file_list.FILE
    before = read_within(path, file_list.MAX_BYTES) or _HEADING.encode()
    listed, used, new = file_list.parse(before), set[int](), set[str]()
    for member in own:
        built, unit, entries = builds[member.unit], member.unit, listed
        if unit:
            is_its_folder = _folder(member) == folder
            entries = members.lines_for(listed, unit, member.ecosystem.language, is_its_folder=is_its_folder)
        unlisted, gone = approved.compare(built, entries)
        still = sorted(set(entries) - set(gone))
        used |= {entry.line for entry in still}
        # A package's own list must serve `--project` too.
        new |= {places.qualified(line, "" if folder else unit) for line in _new_lines(unlisted, built, still)}
    dropped = {entry.line: entry.pattern for entry in listed if entry.line not in used}
    lines = text.decode(before).removesuffix("\n").split("\n")
    kept = [line for number, line in enumerate(lines, 1) if number not in dropped]
    added = sorted(new, key=lambda line: (places.unit_in(line), line))
    return Update(path, "".join(f"{line}\n" for line in _merged(kept, added)), added, [*dropped.values()])


def _new_lines(unlisted: list[str], built: Built, kept: list[file_list.ListedFile]) -> Iterator[str]:
    """Yields a line for each file, or a glob where files come and go, unless the list names those singly."""
    transient = Transient(built)
    singly = {transient.glob_for(entry.pattern) for entry in kept if not entry.is_glob}
    for where in unlisted:
        glob = transient.glob_for(where)
        # The folder's name may have a secret or the version in it.
        is_fit = glob and glob not in singly and _line_without_secrets(glob, built.version) == glob
        yield glob if glob and is_fit else _line_without_secrets(where, built.version)
    if not kept:
        yield from transient.ahead()


def _line_without_secrets(where: str, version: str) -> str:
    """Returns a line that matches the file, with `*` for any secret in its name."""
    public = mask_document(where)
    if public == where:
        return approved.line_for(where, version)
    return approved.line_for(re.sub(r"[][]", "?", public.replace(MASK, "*")), version)


def _merged(lines: list[str], added: list[str]) -> Iterator[str]:
    """Yields the lines, with the sorted new ones in order among those of the same archive."""
    waiting = {role: collections.deque(new) for role, new in itertools.groupby(added, _role)}
    last = {_role(line): number for number, line in enumerate(lines)}
    for number, line in enumerate(lines):
        new = waiting.get(_role(line), collections.deque())
        while new and new[0] < line:
            yield new.popleft()
        yield line
        while new and number == last[_role(line)]:
            yield new.popleft()
    yield from itertools.chain(*waiting.values())


def _role(line: str) -> str:
    return line[: line.find("!") + 1]
