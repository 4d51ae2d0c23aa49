"""SSH keys, made as the tests run."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from support.programs import require


class Key(NamedTuple):
    private: Path
    public: str

    def allowed(self, name="maintainer@example.invalid", options=""):
        return f"{name} {options} {self.public}\n"

    @property
    def signers(self):
        """A file that allows this key alone."""
        path = self.private.with_suffix(".signers")
        path.write_text(self.allowed())
        return path


def make(path, passphrase=""):
    program = require("ssh-keygen", "Install OpenSSH.")
    subprocess.run([program, "-q", "-t", "ed25519", "-N", passphrase, "-C", "test", "-f", path], check=True)
    return Key(path, Path(f"{path}.pub").read_text().strip())
