"""approval.json.sig. The approval has the digest of every asset, so its signature covers them all."""

import hashlib
import re
from pathlib import Path

from draftgate import text
from draftgate.drafts.manifest import APPROVAL, SIGNATURE
from draftgate.drafts.verification import MAX_RECORD_BYTES, Draft
from draftgate.errors import Refused, UsageError
from draftgate.filesystem.files import read_within
from draftgate.programs import ssh_keygen

NAMESPACE = "draftgate-approval"
"""A signature that the same key made for git, or for a file, is no approval."""
_KEY = re.compile(r"(?:^|\s)(?:ssh-|ecdsa-|sk-)\S+\s+AAAA[A-Za-z0-9+/=]+(?:\s|$)")
_FORM = "Write each signer on one line: a name, a space, and the content of the key's .pub file."
_MAX_SIGNERS_BYTES = 1 << 20


def signing_key(given: Path) -> Path:
    """Returns the key's path. What would fail after the review is told before it."""
    ssh_keygen.require()
    if not (key := given.expanduser().absolute()).is_file():
        raise UsageError(
            "--sign does not name a file.",
            "Name your private SSH key. If an agent holds it, name its .pub file.",
        )
    return key


def sign(approval: bytes, key: Path) -> bytes | None:
    return ssh_keygen.sign(approval, key, NAMESPACE)


def read_signers(path: Path) -> list[str]:
    """Returns the lines of an `allowed_signers` file. It may be a pipe."""
    try:
        content = text.read(path, _MAX_SIGNERS_BYTES)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        raise UsageError(f"--signers: {path} cannot be read: {why}.", f"Name a file. {_FORM}") from None
    lines = {number: line.strip() for number, line in enumerate(content.split("\n"), 1)}
    lines = {number: line for number, line in lines.items() if line and not line.startswith("#")}
    for number, line in lines.items():
        if not (key := _KEY.search(line)) or key.start() == 0:
            lack = "no name before its key" if key else "no public SSH key"
            raise UsageError(f"{path}:{number} has {lack}.", _FORM)
    if not lines:
        raise UsageError(f"{path} lists no signer.", _FORM)
    return list(lines.values())


def signer(draft: Draft, allowed: list[str]) -> str:
    """Returns who of the allowed signers has signed the approval, or refuses the draft."""
    again = "Let one of the signers review the run, with `draftgate review RUN --sign KEY`."
    if draft.approval is None or SIGNATURE not in draft.files:
        lack = "an approval that nobody has signed" if draft.approval else "no approval, so no signature"
        raise Refused(f"{draft.folder} has {lack}.", again)
    approval, signature = (
        read_within(draft.folder / name, MAX_RECORD_BYTES) or b"" for name in (APPROVAL, SIGNATURE)
    )
    found = ssh_keygen.verify(approval, signature, allowed, NAMESPACE)
    detail = f" ssh-keygen says: {text.one_line(found.why_not)}" if found.why_not else ""
    if not found.key or hashlib.sha256(approval).hexdigest() != draft.files[APPROVAL].sha256:
        raise Refused(
            f"{draft.folder / SIGNATURE} is no signature of this approval. Something was changed after "
            f"signing.{detail}",
            f"Do not publish these files. {again}",
        )
    if not found.principal:
        raise Refused(
            f"The approval is signed with the key {found.key}, which is not an allowed signer's.{detail}",
            f"{again} To allow this key, add it to the signers' file. If its line has `namespaces`, "
            f"add {NAMESPACE} to them.",
        )
    return f"{found.principal} ({found.key})"
