"""Whether an archive keeps what its own metadata promises: RECORD, the tag and the licence files."""

import base64
import csv
import hashlib
import io
import posixpath
import re
from collections.abc import Iterator

from draftgate import layout, text
from draftgate.archives import native
from draftgate.archives.archive import Archive, Member
from draftgate.codes import finding
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.model import Finding

_MAX_RECORD_BYTES = 256 << 20
_STRONG_HASHES = ("sha256", "sha384", "sha512", "sha3_256", "sha3_384", "sha3_512", "blake2b", "blake2s")


def record(wheel: Archive) -> Iterator[Finding]:
    remedy = "Build the wheel again from the commit. If a tool edits it afterwards, it must rewrite RECORD."
    for name, message in _record_faults(wheel):
        yield finding("files.record", wheel.where(name), message, remedy)


def _record_faults(wheel: Archive) -> Iterator[tuple[str, str]]:
    name = f"{distribution.dist_info(wheel)}/RECORD"
    content = wheel.read(name.__eq__, _MAX_RECORD_BYTES).get(name)
    try:
        rows = [row for row in csv.reader(io.StringIO((content or b"").decode(), newline="")) if row]
    except (csv.Error, UnicodeDecodeError):
        rows = []
    if not rows or any(len(row) != 3 for row in rows):
        yield name, "RECORD is missing, or is no list of names, hashes and sizes."
        return
    listed = {path: (digest, size) for path, digest, size in rows}
    for member in wheel.members:
        entry = listed.get(member.stored_name)
        if member.name in (name, f"{name}.jws", f"{name}.p7s"):
            continue
        if entry is None:
            yield member.name, "This file is in the wheel, but not in its RECORD."
        elif not _has_digest(wheel, member, entry[0]) or entry[1] not in ("", str(member.size)):
            yield member.name, "Its hash or size is not the one in RECORD."
    stored = {*wheel.folders, *(member.stored_name for member in wheel.members)}
    if absent := [path for path in listed if path not in stored]:
        yield name, f"RECORD lists files that the wheel lacks: {text.some(absent)}."


def _has_digest(wheel: Archive, member: Member, recorded: str) -> bool:
    algorithm, _, value = recorded.partition("=")
    if algorithm not in _STRONG_HASHES:
        return False
    digest = bytes.fromhex(member.sha256)
    if algorithm != "sha256":
        content = next(content for other, content in wheel.streams() if other == member)
        digest = hashlib.new(algorithm, content.read()).digest()
    return value.rstrip("=") == base64.urlsafe_b64encode(digest).decode().rstrip("=")


def pure_tag(wheel: Archive) -> Iterator[Finding]:
    if not distribution.is_pure(wheel):
        return
    heads = wheel.read(bool, native.MAGIC_BYTES)
    found = {name: native.system_of(head) for name, head in heads.items() if native.is_native(name, head)}
    # A package may carry a library for each system, a launcher for Windows, or samples for its tests.
    serves_all = len(set(found.values()) - {None}) == 3
    for name in found:
        is_data = name.endswith(".exe") or layout.is_test(posixpath.dirname(name).replace("/", "."))
        yield finding(
            "files.pure-tag",
            wheel.where(name),
            "This is native code, but the wheel's tag says that it runs on every platform.",
            "Let the back end build a platform wheel, or leave the file out.",
            level="warning" if serves_all or is_data else None,
        )


def licence_files(archive: Archive, manifest: ProjectManifest) -> Iterator[Finding]:
    names = {member.name for member in archive.members}
    info = distribution.dist_info(archive) if archive.role == "wheel" else ""
    stated = distribution.metadata(archive).get("license_files", [])
    for path in stated:
        # Before the standard, each backend had a place of its own.
        places = [f"{info}/{folder}{path}" for folder in ("licenses/", "license_files/", "")]
        places = [*places, f"{info}/{posixpath.basename(path)}"] if info else [posixpath.normpath(path)]
        if not names.intersection(places):
            message = f"The metadata names the licence file {path}, which is not in the {archive.role}."
            remedy = "Commit that file inside the project's folder, and do not exclude it."
            yield finding("files.license", archive.where(places[0]), message, remedy)
    patterns = manifest.project.get("license-files")
    for pattern in patterns if isinstance(patterns, list) else ():
        # The sdist may bring it from the root of a workspace, and the wheel is built from that.
        is_brought = any(text.matches(str(pattern), path) for path in (*stated, *(() if info else names)))
        if not is_brought and not _matches_a_file(manifest, str(pattern)):
            message = f"`license-files` names {pattern}, but the commit has no such file."
            yield finding("files.license", "pyproject.toml", message, "Commit the licence, or mend the name.")


def _matches_a_file(manifest: ProjectManifest, pattern: str) -> bool:
    try:
        return any(manifest.folder.glob(re.sub(r"\*\*$", "**/*", pattern)))
    except (ValueError, NotImplementedError):
        return False


def installed_twice(wheel: Archive) -> Iterator[Finding]:
    first: dict[str, str] = {}
    for member in wheel.members:
        path = distribution.installed_path(member.name)
        if path and first.setdefault(path, member.name) != member.name:
            message = f"It is installed to the same place as {first[path]}, and one replaces the other."
            yield finding("files.duplicate", wheel.where(member.name), message, "Leave one of the two out.")
