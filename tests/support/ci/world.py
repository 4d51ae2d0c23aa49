"""All that a project's workflows reach: a Gitea with a copy of draftgate, the indexes and the advisories."""

import contextlib
import os
import shutil
from pathlib import Path
from urllib.parse import quote

from support import gitea, registry, wheelhouse
from support.advisories import record, write_records
from support.ci.act import Machine
from support.ci.on_gitea import host
from support.programs import require_fetched
from support.projects import Repository

_ROOT = Path(__file__).parents[3]


class World:
    def __init__(self, folder, server, index, cache):
        self.folder, self.gitea, self.index = folder, server, index
        self.registry = f"{server.address}/api/packages/{gitea.USER}/npm"
        (folder / "home").mkdir()
        programs = (require_fetched("act/bin"), Path(shutil.which("git")).parent)
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": os.pathsep.join([os.defpath, *map(str, programs)]),
            "LANG": "C.UTF-8",
            "XDG_CACHE_HOME": str(cache),
            "XDG_CONFIG_DIRS": str(folder / "home"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "DRAFTGATE_ADVISORIES": str(folder / "advisories"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{index}/simple",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            # A job imports few of the files that it installs.
            "PIP_COMPILE": "0",
            "TWINE_REPOSITORY_URL": index,
            "UV_NO_CONFIG": "1",
            "UV_PYTHON_DOWNLOADS": "never",
        }
        registry.use(self.env, self.registry)
        self.machine = Machine(folder, self.env)
        self.advise(record("TEST-1", "other"), record("TEST-2", "other", ecosystem="npm"))

    def advise(self, *records):
        write_records(self.folder / "advisories", *records)

    def host_draftgate(self, *, private=False):
        """Returns the `--source` of a copy of the working tree, with what is not committed yet."""
        copy = Repository(self.folder / "draftgate", self.env)
        for name in ("pipeline", "requirements"):
            shutil.copytree(_ROOT / name, copy.path / name, ignore=shutil.ignore_patterns("__pycache__"))
        commit = copy.commit(
            {name: (_ROOT / name).read_bytes() for name in ("pyproject.toml", "README.md", "LICENSE")}
        )
        return f"{self.gitea.address}/{host(self.gitea, copy, private=private)}@{commit}"

    def project(self, files, *runtimes, folder="acme"):
        """Returns a maintainer's repository, on a machine that has these runtimes."""
        path = [*(str(require_fetched(f"{name}/bin")) for name in runtimes), self.env["PATH"]]
        repository = Repository(self.folder / folder, self.env | {"PATH": os.pathsep.join(path)})
        repository.commit(files, "Add the greeting")
        return repository

    def uploads(self):
        """Returns what was uploaded to the Python index, by its name."""
        files = (self.folder / "index").glob("acme*")
        return {path.name: path.read_bytes() for path in files}

    def on_the_registry(self, name):
        return gitea.call("GET", f"{self.registry}/{quote(name, safe='')}").json()

    def tarball(self, name, version):
        return gitea.call("GET", self.on_the_registry(name)["versions"][version]["dist"]["tarball"]).content

    def publish_by_hand(self, repository, tarball):
        login = f"--{self.registry.removeprefix('http:')}/:_authToken={self.gitea.token}"
        repository.run("npm", "publish", tarball, login)


@contextlib.contextmanager
def running(folder, cache):
    with gitea.running(with_actions=True) as server, gitea.package_index(folder / "index") as index:
        wheelhouse.add_installed(folder / "index", "flit_core", "pytest")
        wheelhouse.add_package(folder / "index", "leaf", "1.0")
        # Last, since a copy that was packed again does not have the pinned hash.
        for wheel in require_fetched("workflow-wheels").glob("*.whl"):
            (folder / "index" / wheel.name).unlink(missing_ok=True)
            (folder / "index" / wheel.name).symlink_to(wheel)
        yield World(folder, server, index, cache)
