"""Where each published file came from."""

import collections
import hashlib
import itertools
import os
import posixpath
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from draftgate import text
from draftgate.archives import differences
from draftgate.archives.archive import Archive, Member
from draftgate.archives.differences import MAX_COMPARED_BYTES
from draftgate.checks.files.provenance import Explanation, Provenance
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.python import bundled
from draftgate.engine import Step
from draftgate.filesystem.digests import link_target
from draftgate.model import Finding, PublishedFile
from draftgate.products import BUILD, CHECKOUT
from draftgate.products.subject import Subject
from draftgate.source import tags
from draftgate.source.checkout import Checkout, Stamp
from draftgate.source.clone import LINK_MODE

MOST_DIFFS = 300
# Alpine's compiler links the home of its own builder into all that it makes.
_HOME_FOLDER = (
    rb"(?<![\w.:/-])(?!/home/buildozer/aports/)"
    rb"(?:/(?:home|Users)/[\w.-]+|/root|[A-Z]:\\+Users\\+[\w.-]+)[/\\][\w./\\-]+"
)
_OVERLAP = 512
_STAMP = "`version_from`, which wrote the release's version"
_PREPARE = "`prepare`"


class Tracer:
    def __init__(self, step: Step[Subject]) -> None:
        self._comparable = step.subject.ecosystem.archives.comparable_name
        self._commit = commit = step[CHECKOUT]
        self._prepared = step[BUILD].source
        self._declared = step.subject.settings.files.generated
        self._scratch = os.fsencode(step.job.workspace.root)
        self._tracked = {entry.path: entry for entry in commit.files}
        self._by_size: dict[int, list[str]] = {}
        for path in self._tracked:
            if os.path.lexists(commit.root / path):
                self._by_size.setdefault((commit.root / path).lstat().st_size, []).append(path)
        self._digests: dict[Path, str] = {}
        self._diffs: collections.Counter[str | None] = collections.Counter()

    def trace(
        self, archive: Archive, reference: Archive | None, provenance: Provenance
    ) -> tuple[list[PublishedFile], list[Finding]]:
        """Returns each member's origin, and the faults. `reference` is the archive from our own build."""
        twins = {self._comparable(twin.name): twin for twin in (reference.members if reference else ())}
        files, findings = [], []
        for member, stream in archive.streams():
            twin = twins.get(self._comparable(member.name))
            # Only our own build can show that the backend takes a file from another place than the obvious.
            is_vouched = twin.sha256 == member.sha256 if twin else reference is None and member.size > 0
            file, content = self._trace(archive, member, stream, twin, is_vouched, provenance)
            files.append(file)
            if file.origin == "unexplained":
                findings.append(unexplained(file))
            # The paths in a library that a repair has copied are not the project's to map away.
            elif file.origin != "commit" and not bundled.is_from_a_repair(member.name):
                findings += self.builder_paths(file, content, stream)
        have = {self._comparable(member.name) for member in archive.members}
        for name, lacking in twins.items():
            if name not in have and provenance.is_essential(lacking.name):
                message = "The commit builds this file, but the given archive lacks it."
                remedy = "Build it again from the commit."
                shown = witness.holding(archive.path, lacking.name) if archive.role == "wheel" else ""
                where = archive.where(lacking.name)
                findings.append(finding("files.missing", where, message, remedy, witness=shown))
        return files, findings

    def _trace(
        self,
        archive: Archive,
        member: Member,
        stream: IO[bytes],
        twin: Member | None,
        is_vouched: bool,
        provenance: Provenance,
    ) -> tuple[PublishedFile, bytes]:
        """Returns the member's record, with as much of its content as had to be read."""
        file = PublishedFile(archive.where(member.name), member.sha256, member.size, archive.path.name)
        prefix = self._commit.prefix
        expected = [posixpath.normpath(prefix + path) for path in provenance.sources(member.name)]
        accepted = expected if is_vouched else expected[:1]
        if copied := next((path for path in accepted if self._equals(self._commit, path, member)), None):
            return replace(file, origin="commit", source=copied), b""

        source = next((path for path in expected[:1] if self._inside(self._commit, path)), "")
        source = source or (not is_vouched and twin and self.tracked_copy(twin)) or ""
        content, original = stream.read(MAX_COMPARED_BYTES), self._read(source) if source else None
        stamp = self._prepared.stamp
        # As with any tracked file, a backend may publish it under another name.
        accepted = [*accepted, *(stamp.around if stamp and is_vouched and not source else ())]
        if stamp and (
            stamped := next((path for path in accepted if _is_stamped(stamp, path, member, content)), "")
        ):
            file = replace(file, origin="generated", source=stamped, made_by=_STAMP)
            return replace(file, diff=self.diff(file, self._read(stamped), content)), content
        given = stamp.content(source) if stamp and source in stamp.around else original
        known = provenance.explain(member, content, given) or Explanation("unexplained", "")
        if known.origin == "unexplained":
            known = (
                self.declaration(archive, member) or self._prepare_output(member, expected, source) or known
            )
        # A backend may publish a tracked file under any name. But nothing explains replacing another.
        if is_vouched and not (source or known.made_by) and (copied := self.tracked_copy(member)):
            return replace(file, origin="commit", source=copied), content
        file = replace(file, origin=known.origin, source=source, made_by=known.made_by)
        return replace(file, diff=self.diff(file, known.expected or original, content)), content

    def diff(self, file: PublishedFile, original: bytes | None, content: bytes) -> str:
        """Returns the file's diff. Each origin has its own allowance, so none crowds out an error's."""
        if (file.origin == "metadata" and not file.source) or self._diffs[file.origin] >= MOST_DIFFS:
            return ""
        names = (f"commit!{file.source}" if file.source else "as the commit builds it", file.where)
        diff = differences.show(original, content, names, [file.path, file.source])
        self._diffs[file.origin] += bool(diff)
        return diff

    def declaration(self, archive: Archive, member: Member) -> Explanation | None:
        for pattern in self._declared:
            # The same file is `acme/a.py` in the wheel and `src/acme/a.py` in the sdist.
            tail = pattern.removeprefix("src/") if archive.role == "wheel" else f"src/{pattern}"
            spellings = ((pattern, archive.where(member.name)), (pattern, member.name), (tail, member.name))
            if any(text.matches(re.sub(r"/\Z", "/*", glob), name) for glob, name in spellings):
                return Explanation("generated", f"the build, as `files.generated` declares ({pattern})")
        return None

    def _prepare_output(self, member: Member, expected: list[str], source: str) -> Explanation | None:
        if self._prepared.root == self._commit.root:
            return None
        if any(self._equals(self._prepared, path, member) for path in expected):
            return Explanation("unexplained" if source else "generated", _PREPARE)
        # The backend may have taken it from any folder.
        made = () if source else self._prepared.root.rglob(_escaped(posixpath.basename(member.name)))
        paths = (path.relative_to(self._prepared.root).as_posix() for path in made)
        if any(path not in self._tracked and self._equals(self._prepared, path, member) for path in paths):
            return Explanation("generated", _PREPARE)
        return None

    def tracked_copy(self, member: Member) -> str | None:
        name = f"/{posixpath.basename(member.name)}"
        alike = sorted(self._by_size.get(member.size, ()), key=lambda path: not path.endswith(name))
        return next((path for path in alike if self._equals(self._commit, path, member)), None)

    def _inside(self, checkout: Checkout, path: str) -> bool:
        """Returns whether a path is a file of the checkout, also through the commit's own links."""
        entry = self._tracked.get(path)
        if entry and entry.mode != LINK_MODE:
            return (checkout.root / path).is_file()
        real = Path(os.path.realpath(checkout.root / path.replace("\0", "")))
        is_within = real.is_relative_to(checkout.root) and not real.is_relative_to(checkout.root / ".git")
        return is_within and os.path.isfile(real)  # noqa: PTH113 (it takes a name that is too long)

    def _equals(self, checkout: Checkout, path: str, member: Member) -> bool:
        file = checkout.root / path
        if stat.S_ISLNK(member.mode):
            entry = self._tracked.get(path)
            is_link = entry is not None and entry.mode == LINK_MODE and os.path.lexists(file)
            return is_link and hashlib.sha256(os.fsencode(link_target(file))).hexdigest() == member.sha256
        if not self._inside(checkout, path) or file.stat().st_size != member.size:
            return False
        if file not in self._digests:
            with file.open("rb") as content:
                self._digests[file] = hashlib.file_digest(content, "sha256").hexdigest()
        return self._digests[file] == member.sha256

    def _read(self, path: str) -> bytes:
        with (self._commit.root / path).open("rb") as file:
            return file.read(MAX_COMPARED_BYTES)

    def builder_paths(
        self, file: PublishedFile, head: bytes, rest: IO[bytes], *, own_only: bool = False
    ) -> Iterator[Finding]:
        """Yields a warning of a builder's path. `own_only` is for a file that may be another project's."""
        own = re.escape(self._scratch) + rb"[\w./\\-]*"
        # A README may well show a home folder, and the metadata repeats the README.
        is_prose = posixpath.basename(file.where.partition("!")[2]) in ("METADATA", "PKG-INFO")
        pattern = re.compile(own if own_only or is_prose or file.source else b"%s|%s" % (own, _HOME_FOLDER))
        carried = b""
        for piece in itertools.chain([head], iter(lambda: rest.read(MAX_COMPARED_BYTES), b"")):
            if found := pattern.search(carried + piece):
                yield finding(
                    "files.builder-path",
                    file.where,
                    "It holds a path of the machine that built it, which users do not have.",
                    "Make the build write relative paths. For compiled code, map the folder away with "
                    "`-ffile-prefix-map` or `--remap-path-prefix`.",
                    detail=found[0].decode("utf-8", "replace"),
                )
                return
            carried = piece[-_OVERLAP:]


def _is_stamped(stamp: Stamp, path: str, member: Member, content: bytes) -> bool:
    """Returns whether only the version was written in. A build elsewhere may spell it in another way."""
    if path not in stamp.around or len(content) < member.size:
        return False
    found = re.fullmatch(rb"([\w.+!-]{1,100})".join(map(re.escape, stamp.around[path])), content)
    spellings = {tags.version_of(each.decode()) for each in found.groups()} if found else set()
    return spellings == {tags.version_of(stamp.version)}


def _escaped(name: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", name) or "-"


def unexplained(file: PublishedFile) -> Finding:
    name = text.toml_string(file.where)
    remedy = (
        "If you did not expect this, do not release: find what wrote it. If the build is meant to, add "
        f"{name} to `generated` under [tool.draftgate.files]."
    )
    if file.source:
        cause = f" It was changed by {file.made_by}." if file.made_by == _PREPARE else f" {file.made_by}"
        message = f"It differs from {file.source} in the commit.{cause}".strip()
        return finding("files.modified", file.where, message, remedy, detail=file.diff)
    message = file.made_by or "The commit has no such file, and nothing is known to generate it."
    detail = file.diff or f"{text.size(file.size)}, SHA-256 {file.sha256}"
    return finding("files.unexplained", file.where, message, remedy, detail=detail)
