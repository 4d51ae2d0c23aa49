"""Files that should not be published, by their names or their content."""

import re
from collections.abc import Iterator

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.model import Finding, Level
from draftgate.scan.blob import Blob
from draftgate.scan.credential_files import ENVIRONMENT, KEY_NAME, LOGINS, PERSONAL, SAMPLE_ENV, TOOL_FOLDER
from draftgate.scan.detector import Detector
from draftgate.source import lfs

_DENIED = {
    "An environment file": ENVIRONMENT,
    "A credentials file": LOGINS,
    "Bytecode": r"[^/]+\.py[co]",
    "A part of a repository": r"\.(?:git|hg|svn)(?:/.+)?",
    "One person's settings": PERSONAL,
}
_ANY_DENIED = re.compile(f"(?:^|/)(?:{'|'.join(f'({rule})' for rule in _DENIED.values())})$", re.IGNORECASE)
_ENVIRONMENT = re.compile(rf"/(?:{ENVIRONMENT})$", re.IGNORECASE)
_MAY_HOLD_A_CREDENTIAL = re.compile(rb"(?i)key|token|secret|pass|pwd|auth|cred|dsn|://|[\w+/-]{20}|\x00")
_SHARED_SETTINGS = re.compile(
    rf"(?:^|/)(?:{TOOL_FOLDER}(?=/)|(?:CLAUDE|AGENTS|GEMINI)\.md$|\.(?:cursorrules|windsurfrules|"
    r"mcp\.json)$|copilot-instructions\.md$)"
)
_EXCLUDE = "Exclude it in the back end's settings, or remove it from the repository."
_LEAVE_OUT = "Let the command that makes the asset leave it out, or narrow the pattern in `assets`."


def faults(archive: Archive) -> list[Finding]:
    return [*_denied(archive), *_by_content(archive), *_shared_settings(archive)]


def _removal(archive: Archive) -> str:
    return _LEAVE_OUT if archive.is_other_asset else _EXCLUDE


def _denial(name: str) -> str | None:
    found = _ANY_DENIED.search(name)
    return list(_DENIED)[found.lastindex - 1] if found and found.lastindex else None


def _denied(archive: Archive) -> Iterator[Finding]:
    in_tests = archive.read(lambda name: layout.is_under(name, *layout.TESTS) and _ENVIRONMENT.search(name))
    # A bundle runs as it is, so its bytecode may be meant.
    compiled = [
        member.name
        for member in archive.members
        if archive.is_other_asset and _denial(member.name) == "Bytecode"
    ]
    if compiled:
        message = (
            f"{text.count(len(compiled), 'file')} of bytecode would be published: {text.some(compiled, 3)}."
        )
        remedy = "Unless that is meant, leave them out. `pip install --no-compile` writes none."
        yield finding("files.denied", archive.place, message, remedy, level="warning")
    for name in (member.name for member in archive.members):
        is_fixture = name in in_tests and not _MAY_HOLD_A_CREDENTIAL.search(in_tests[name])
        if is_fixture or SAMPLE_ENV.search(name):
            message = f"A {'test' if is_fixture else 'sample'} environment file would be published."
            remedy = "Check that it holds no real value."
            yield finding("files.denied", archive.where(name), message, remedy, level="warning")
        elif (what := _denial(name)) and not (compiled and what == "Bytecode"):
            yield finding(
                "files.denied", archive.where(name), f"{what} would be published.", _removal(archive)
            )


def _by_content(archive: Archive) -> Iterator[Finding]:
    small = {member.name for member in archive.members if member.size <= lfs.MAX_POINTER_BYTES}
    contents = archive.heads(
        lambda name: name in small or name.endswith((".map", ".pem")) or KEY_NAME.search(name)
    )
    for name, content in contents:
        where = archive.where(name)
        if lfs.pointer_target(content):
            remedy = "Track the file with `git lfs track`, commit .gitattributes, and run `git lfs fetch`."
            message = "This is an LFS pointer, not the file that it stands for."
            yield finding("files.lfs-pointer", where, message, remedy)
        elif name.endswith(".map") and re.search(rb'"sourcesContent"\s*:\s*\[\s*"', content):
            remedy = "If those sources are not public, build the map without them, or leave it out."
            yield finding("files.source-map", where, "This source map embeds its sources.", remedy)
        elif KEY_NAME.search(name) or (name.endswith(".pem") and b"PRIVATE KEY" in content):
            yield from _key(where, name, content, _removal(archive))


def _key(where: str, name: str, content: bytes, remedy: str) -> Iterator[Finding]:
    """Yields a finding with each key's fingerprint, so that a test key's `[[secret]]` entry covers it."""
    secrets = Detector(guesses=False).secrets(Blob(content))
    fingerprints = dict.fromkeys(secret.fingerprint for secret in secrets)
    for fingerprint in fingerprints:
        message = "A private key would be published."
        yield finding("files.denied", where, message, remedy, fingerprint=fingerprint)
    if not fingerprints and not re.search(rb"PUBLIC KEY|CERTIFICATE", content):
        level: Level | None = "warning" if layout.is_under(name, *layout.TESTS) else None
        message = "A file that is named like a key would be published."
        yield finding("files.denied", where, message, remedy, level=level)


def _shared_settings(archive: Archive) -> Iterator[Finding]:
    names = (member.name for member in archive.members if not _denial(member.name))
    places = (name[: found.end()] for name in names if (found := _SHARED_SETTINGS.search(name)))
    for place in dict.fromkeys(places):
        message = "Editor or agent settings would be published."
        how = (
            "Leave them out of the asset"
            if archive.is_other_asset
            else "Exclude them in the back end's settings"
        )
        remedy = f"{how}, unless that is meant."
        yield finding("files.tool-settings", archive.where(place), message, remedy)
