"""A draft folder, or downloaded assets, against the manifest among them."""

import contextlib
import json
import re
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from draftgate import places, text
from draftgate.codes import NEVER_WAIVED
from draftgate.drafts import approval, migration
from draftgate.drafts.approval import APPROVAL_FORMAT, Approval
from draftgate.drafts.manifest import (
    APPROVAL,
    CHECKSUMS,
    LISTING,
    MANIFEST,
    MANIFEST_FORMAT,
    NOT_FOR_INDEX,
    NOTES,
    SIGNATURE,
    Manifest,
    checksums,
    is_prerelease,
)
from draftgate.errors import Refused
from draftgate.filesystem.digests import describe_file
from draftgate.filesystem.files import read_within
from draftgate.model import Asset, Report
from draftgate.programs import shell

MAX_RECORD_BYTES = 16 << 20
_OWN_FILES = (MANIFEST, CHECKSUMS, APPROVAL, SIGNATURE)
# The Finder leaves this in a folder that a reviewer has looked into. It is never uploaded.
_SYSTEM_FILES = (".DS_Store",) if sys.platform == "darwin" else ()
_UPLOADERS = {"python": ("twine", "upload"), "npm": ("npm", "publish")}
# Every draft of format 1 has these. A check that is required later is named by the manifest, never here.
_REQUIRED_IN_FORMAT_1 = (
    *("checkout", "build", "version", "metadata", "commands", "install"),
    *("tests", "audit", "secrets", "history", "files", "sbom"),
)
_FOR_A_SNAPSHOT = ("checkout", "build", "secrets", "files")
_ONCE = ("checkout", "secrets", "history", "packages")
_NOT_FOR_SOURCE = ("metadata", "install")
_REMEDY = "Do not publish these files. Fetch the draft again, or run the gate again."

Record = TypeVar("Record", Manifest, Approval)


class Draft(NamedTuple):
    """A folder that was found to be what its manifest says."""

    folder: Path
    manifest: Manifest
    files: dict[str, Asset]
    """Every file in it, the manifest and the approval too."""
    approval: Approval | None

    @property
    def notes(self) -> str:
        return (read_within(self.folder / NOTES) or b"").decode("utf-8", "replace")

    @property
    def upload_command(self) -> str | None:
        """Returns the command to publish by hand, or None for a rehearsal or where there is no index."""
        commands = []
        for package in self.manifest.for_an_index if self.manifest.tag else ():
            archives = [self.folder.absolute() / name for name in package.archives]
            # Without a tag of its own, a pre-release would become what `npm install` gives everyone.
            is_next = package.ecosystem == "npm" and is_prerelease(package.version or "")
            is_next = is_next and not _declares_a_dist_tag(archives[0])
            commands.append(
                shell.join([*_UPLOADERS[package.ecosystem], *archives, *["--tag", "next"] * is_next])
            )
        return " && ".join(commands) or None


def _declares_a_dist_tag(tarball: Path) -> bool:
    """Returns whether it has `publishConfig.tag`, which a --tag would override."""
    with (
        contextlib.suppress(tarfile.TarError, ValueError, LookupError, TypeError),
        tarfile.open(tarball) as tar,
    ):
        if packed := tar.extractfile("package/package.json"):
            return bool(json.loads(packed.read(MAX_RECORD_BYTES))["publishConfig"]["tag"])
    return False


def verify(folder: Path, *, ignore_approval: bool = False) -> Draft:
    """Returns the draft, or refuses it. `ignore_approval` is for a review, which is about to replace it."""
    manifest = _read(folder / MANIFEST, Manifest, MANIFEST_FORMAT)
    entries = sorted(path for path in folder.iterdir() if path.name not in _SYSTEM_FILES)
    files = {path.name: describe_file(path) for path in entries if path.is_file() and not path.is_symlink()}
    faults = [f"{path.name} is a folder or a link, not a file." for path in entries if path.name not in files]
    faults += [f"{MANIFEST} disagrees with itself: {why}." for why in _contradictions(manifest)]
    _refuse(folder, faults)
    for name in manifest.other_assets:
        if name not in files and (renamed := files.pop(name + NOT_FOR_INDEX, None)):
            files[name] = msgspec.structs.replace(renamed, name=name)
    _refuse(folder, [*_against_assets(manifest, files), *_against_checksums(folder, manifest, files)])
    if SIGNATURE in files and APPROVAL not in files and not ignore_approval:
        _refuse(folder, [f"{APPROVAL} is missing, though its signature is there."])
    if ignore_approval or APPROVAL not in files:
        return Draft(folder, manifest, files, None)
    approved = _read(folder / APPROVAL, Approval, APPROVAL_FORMAT)
    if why := approval.mismatch(approved, manifest, files[MANIFEST].sha256):
        raise Refused(f"{folder / APPROVAL} {why}.", "Review this run again, with `draftgate review`.")
    return Draft(folder, manifest, files, approved)


def against_report(draft: Draft, report: Report, report_sha256: str) -> None:
    faults, expected = [], Manifest.of(report, report_sha256, draft.manifest.assets)
    if draft.manifest not in (expected, msgspec.structs.replace(expected, required=[], excused={})):
        faults.append("report.json is not the report that the draft was made from.")
    faults += [
        f"{asset.name} is not an archive that the run examined."
        for asset in draft.manifest.artifacts
        if asset not in report.artifacts
    ]
    # Only a download has assets under other names.
    faults += [f"{name} is missing." for name in report.other_assets if not (draft.folder / name).is_file()]
    _refuse(draft.folder.parent, faults)


def against_expectation(draft: Draft, tag: str | None, commit: str | None, *, needs_approval: bool) -> None:
    manifest, faults = draft.manifest, []
    if tag is not None and manifest.tag != tag.removeprefix("refs/tags/"):
        faults.append(f"It is for {f'the tag {manifest.tag}' if manifest.tag else 'no tag'}, not for {tag}.")
    if commit is not None and not (manifest.commit or "").startswith(commit.lower()):
        if tag is not None and not faults:
            raise Refused(
                f"{draft.folder} is of commit {manifest.commit}, not of {commit}. If the tag is on that "
                f"commit now, then {manifest.tag} was moved after these files were drafted.",
                "Do not publish them. Delete the release on the forge, and draft the tagged commit. If this "
                "version has been published already, move the tag back, and release a new version.",
            )
        faults.append(f"It is of commit {manifest.commit}, not of {commit}.")
    _refuse(draft.folder, faults)
    if (needs_approval or manifest.require_approval) and draft.approval is None:
        raise Refused(f"{draft.folder} has no approval.", "Review the run first, with `draftgate review`.")


def _refuse(folder: Path, faults: list[str]) -> None:
    if faults:
        listed = "".join(f"\n  {text.one_line(fault)}" for fault in faults[:20])
        raise Refused(f"{folder} is not the draft that was validated.{listed}", _REMEDY)


def _read(path: Path, record: type[Record], newest_format: int) -> Record:
    if not path.is_file():
        raise Refused(
            f"{path.parent} has no {path.name}.",
            "Name a run's `draft` folder, or all of its downloaded assets.",
        )
    with path.open("rb") as file:
        content = file.read(MAX_RECORD_BYTES)
    try:
        found = msgspec.json.decode(content, type=record)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise Refused(f"{path} cannot be read: {error}.", _REMEDY) from error
    if not 1 <= found.format <= newest_format:
        raise Refused(
            f"{path} has format {found.format}, which this draftgate does not know.", "Upgrade draftgate."
        )
    return found


def _contradictions(manifest: Manifest) -> Iterator[str]:
    names = [asset.name for asset in manifest.assets]
    if manifest.verdict != ("VALIDATED_WITH_LIMITATIONS" if manifest.limitations else "VALIDATED"):
        yield f"it is {manifest.verdict}, with {text.count(len(manifest.limitations), 'limitation')}"
    for check, status in manifest.statuses.items():
        if status == "FAIL" or (status != "PASS" and not _is_excused(check, manifest)):
            yield f"it is {manifest.verdict}, but `{check}` is {status}"
    if absent := [check for check in _required_checks(manifest) if check not in manifest.statuses]:
        yield f"it has no status for {text.some(absent)}"
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", manifest.commit or ""):
        yield "it names no commit"
    if not manifest.archives:
        yield "it lists no archive"
    if unlisted := set(manifest.other_assets) - {asset.name for asset in manifest.artifacts}:
        yield f"it has no digest for {text.some(sorted(unlisted))}"
    if len({name.casefold() for name in (*names, *_OWN_FILES)}) < len(names) + len(_OWN_FILES):
        yield "it lists a name twice"
    owned = [(package.version or "?", name) for package in manifest.released for name in package.archives]
    if sorted(name for _, name in owned) != sorted(asset.name for asset in manifest.archives):
        yield "its packages do not have exactly its archives"
    for version, name in owned:
        if _alphanumeric(version) not in _alphanumeric(name):
            yield f"it is for version {version}, but lists {name}"
    for position, package in enumerate(manifest.packages):
        if package.ecosystem not in _UPLOADERS or not re.fullmatch(r"(?:sbom-.+\.cdx\.json)?", package.sbom):
            yield f"package {position + 1} has an unknown ecosystem, or an SBOM of another name"


def _is_excused(check: str, manifest: Manifest) -> bool:
    excuse = migration.excused_checks(manifest).get(check, "")
    # People and earlier draftgates see only the limitations, so an excuse that they would miss is void.
    return (
        places.kind_of(check) not in NEVER_WAIVED
        and excuse in manifest.limitations
        and f"`{check}`" in excuse
    )


def _required_checks(manifest: Manifest) -> list[str]:
    is_snapshot = any(asset.name == LISTING for asset in manifest.assets)
    skipped = _NOT_FOR_SOURCE if manifest.project.ecosystem == "source" else ()
    least = _FOR_A_SNAPSHOT if is_snapshot else _REQUIRED_IN_FORMAT_1
    if units := [package.unit for package in manifest.packages]:
        each = (f"{check}@{unit}" for unit in units for check in least if check not in _ONCE)
        return list(dict.fromkeys([*_ONCE, *each, *manifest.required]))
    return list(dict.fromkeys([*(check for check in least if check not in skipped), *manifest.required]))


def _alphanumeric(name: str) -> str:
    """Returns the name without separators, which each backend spells in its own way."""
    return re.sub(r"[^a-z0-9]+", "", name.lower())


def _against_assets(manifest: Manifest, files: dict[str, Asset]) -> Iterator[str]:
    for asset in manifest.assets:
        if asset.name not in files:
            yield f"{asset.name} is missing."
        elif files[asset.name] != asset:
            yield f"{asset.name} was changed: its SHA-256 or its size is not the one in {MANIFEST}."
    expected = {*_OWN_FILES, *(asset.name for asset in manifest.assets)}
    yield from (f"{name} is not in {MANIFEST}." for name in files if name not in expected)


def _against_checksums(folder: Path, manifest: Manifest, files: dict[str, Asset]) -> Iterator[str]:
    expected = checksums([*manifest.assets, files[MANIFEST]])
    if CHECKSUMS not in files:
        yield f"{CHECKSUMS} is missing."
    elif files[CHECKSUMS].size != len(expected) or (folder / CHECKSUMS).read_bytes() != expected:
        yield f"{CHECKSUMS} and {MANIFEST} disagree, so one of them was changed."
