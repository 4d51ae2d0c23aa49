"""A real Gitea, and a real package index, on loopback."""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import requests

from support.programs import require
from support.servers import closed_address

USER = "dev"
_NOBODY = 65534
_SETTINGS = """RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {address}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
DISABLE_GIT_HOOKS = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = {with_actions}
"""


def call(method, address, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, address, timeout=60, **options)


class Gitea(NamedTuple):
    address: str
    token: str
    database: Path

    def api(self, method, path, *, anonymous=False, **options):
        headers = {} if anonymous else {"Authorization": f"Bearer {self.token}"}
        reply = call(method, f"{self.address}/api/v1{path}", headers=headers, **options)
        assert reply.ok, reply.text
        return reply.json() if reply.content else None

    def host(self, project, env):
        """Pushes a repository's branch and tags to a new public one, and gives its name."""
        name = f"p{secrets.token_hex(4)}"
        self.api("POST", "/user/repos", json={"name": name})
        remote = f"{self.address.replace('://', f'://{USER}:{self.token}@')}/{USER}/{name}.git"
        push = ["git", "-c", "http.proxy=", "push", "--quiet", "--tags", remote, "main"]
        subprocess.run(push, cwd=project, env=env, check=True, capture_output=True)
        # Gitea takes a push in afterwards, and would then remove a release that came first.
        wait_until(lambda: self.api("GET", f"/repos/{USER}/{name}")["empty"] is False)
        return f"{USER}/{name}"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with contextlib.suppress(requests.ConnectionError):
            if condition():
                return
        time.sleep(0.1)
    raise TimeoutError


@contextlib.contextmanager
def _serving(command, health, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as server:
        try:
            wait_until(lambda: server.poll() is not None or call("GET", health).ok)
            assert server.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            server.kill()


@contextlib.contextmanager
def running(*, with_actions=False):
    program, address = (
        require("gitea", "`make test-all` fetches it, if micromamba or conda is installed."),
        closed_address(),
    )
    with tempfile.TemporaryDirectory(prefix="gitea-") as home:
        settings = Path(home, "app.ini")
        port = address.rpartition(":")[2]
        settings.write_text(_SETTINGS.format(address=address, port=port, with_actions=with_actions))
        options = {"cwd": home, "env": {"HOME": home, "PATH": os.environ["PATH"], "USER": USER}}
        # It refuses to run as root, and another user may not be able to reach the program where it is.
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            program = shutil.copy(program, home)
            for path in (home, settings):
                os.chown(path, _NOBODY, _NOBODY)
            options |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            options["env"]["PATH"] = os.defpath
        gitea = [program, "--work-path", home, "--config", settings]

        def run(*arguments):
            return subprocess.run(
                [*gitea, *arguments], capture_output=True, text=True, check=True, **options
            ).stdout

        run("migrate")
        account = (
            "--username",
            USER,
            "--random-password",
            "--email",
            "dev@example.invalid",
            "--must-change-password=false",
            "--admin",
        )
        run("admin", "user", "create", *account)
        scopes = "write:repository,write:user,write:package,write:admin"
        token = run(
            "admin", "user", "generate-access-token", "--username", USER, "--scopes", scopes, "--raw"
        ).split()[-1]
        with _serving([*gitea, "web"], f"{address}/api/healthz", **options):
            yield Gitea(address, token, Path(home, "data/gitea.db"))


@contextlib.contextmanager
def package_index(folder):
    folder.mkdir()
    address = closed_address()
    options = (
        "-i",
        "127.0.0.1",
        "-p",
        address.rpartition(":")[2],
        "-a",
        ".",
        "-P",
        ".",
        "--disable-fallback",
    )
    with _serving([sys.executable, "-m", "pypiserver", "run", *options, folder], f"{address}/health"):
        yield address
