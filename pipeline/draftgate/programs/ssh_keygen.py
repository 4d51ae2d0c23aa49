"""Signatures with SSH keys, by OpenSSH's own program."""

import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from draftgate.errors import Blocked
from draftgate.programs import process

_PROGRAM = "ssh-keygen"
_SECONDS = 60


class Verification(NamedTuple):
    principal: str = ""
    """Who the allowed signer is that made the signature. It is empty if none did."""
    key: str = ""
    """The fingerprint of the key. It is empty if the signature does not fit the content."""
    why_not: str = ""


def require() -> None:
    if process.find(_PROGRAM, Path(), os.environ) is None:
        raise Blocked(
            f"The program `{_PROGRAM}` was not found, and signatures need it.",
            "Install OpenSSH 8.2 or later. On Debian and Ubuntu that is the package openssh-client.",
        )


def sign(content: bytes, key: Path, namespace: str) -> bytes | None:
    """Returns the signature, or None after the program has said why there is none."""
    require()
    return process.run_attended([_PROGRAM, "-q", "-Y", "sign", "-f", str(key), "-n", namespace], content)


def verify(content: bytes, signature: bytes, allowed: list[str], namespace: str) -> Verification:
    """Verifies the signature against lines of an `allowed_signers` file."""
    require()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "content").write_bytes(content)
        (folder / "signature").write_bytes(signature)

        def run(*arguments: str) -> process.Completed:
            with (folder / "content").open("rb") as stdin:
                argv = [_PROGRAM, "-Y", *arguments, "-s", "signature"]
                return process.run(
                    argv, cwd=folder, env=os.environ, timeout=_SECONDS, stdin=stdin, may_detach=False
                )

        fits = run("check-novalidate", "-n", namespace)
        if not fits.ok or not (key := re.search(r"SHA256:\S+", fits.output)):
            return Verification(why_not=fits.tail(2))
        why_not = ""
        # A line at a time: the program stops at the first that has the key, which may be for git only.
        for line in allowed:
            (folder / "signers").write_bytes(f"{line}\n".encode())
            found = run("find-principals", "-f", "signers")
            for principal in found.output.splitlines() if found.ok else ():
                verified = run("verify", "-f", "signers", "-I", principal, "-n", namespace)
                if verified.ok:
                    return Verification(principal, key[0])
                found = verified
            why_not = next(iter(re.findall(r"(?m)^signers:1: (.+)", found.output)), why_not)
        return Verification(key=key[0], why_not=why_not)
