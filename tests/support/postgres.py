"""A real PostgreSQL on loopback."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.programs import require
from support.servers import closed_address

_ELSEWHERE = (
    *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
    Path(__file__).parents[2] / ".tools/postgresql/bin",
)


def programs():
    """Returns the folder of its programs. Debian keeps them off PATH."""
    found = shutil.which("initdb", path=os.pathsep.join(map(str, _ELSEWHERE)))
    remedy = "Install PostgreSQL. `make test-all` fetches it, if micromamba or conda is installed."
    return Path(found or require("initdb", remedy)).resolve().parent


def as_its_user():
    """Returns the words that go before its programs, since it refuses to run as root."""
    return [require("runuser", "Install util-linux."), "-u", "nobody", "--"] if os.geteuid() == 0 else []


@contextlib.contextmanager
def folder():
    """Yields a folder that its user can write."""
    # TMPDIR may be closed to other users, as it is when the gate runs these tests.
    with tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp" if as_its_user() else None) as name:
        if as_its_user():
            shutil.chown(name, "nobody")
        yield Path(name)


@contextlib.contextmanager
def running():
    """Yields the address of a database."""
    port = closed_address().rpartition(":")[2]
    with folder() as data:

        def run(name, *arguments):
            command = [*as_its_user(), programs() / name, "--pgdata", data, *arguments]
            subprocess.run(command, cwd=data, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username", "shop", "--auth", "trust", "--no-sync")
        run("pg_ctl", "start", "--log", data / "log", "--options", f"-p {port} -c unix_socket_directories=")
        try:
            yield f"postgres://shop@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode", "fast")
