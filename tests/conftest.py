import itertools
import os
import shutil
import signal
from typing import NamedTuple

import filelock
import pytest

from draftgate.cli import main
from support import registry, runs, warm, wheelhouse
from support.advisories import record, write_records
from support.gitea import running as running_gitea
from support.programs import require
from support.projects import Repository, healthy_files, isolated_environment, run_command
from support.servers import closed_address


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, and the tests that send it would wait for ever.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Wheels, advisories and caches for every test of one worker."""
    folder = tmp_path_factory.mktemp("shared")
    wheels = folder / "wheels"
    wheels.mkdir()
    wheelhouse.add_installed(wheels, "pytest", "pytest-xdist", "hatch-vcs", "poetry-core", "setuptools")
    wheelhouse.add_installed(wheels, "flit_core", more_files=warm.files_for_flit())
    for version in ("1.0", "2.0"):
        wheelhouse.add_package(wheels, "leaf", version)
    wheelhouse.add_package(wheels, "branch", "1.0", ["leaf<2"])
    for name in ("helper", "optional", "windows-only"):
        wheelhouse.add_package(wheels, name, "1.0")
    write_records(folder / "advisories", record("TEST-1", "leaf", fixed="2.0", aliases=["CVE-0000-0001"]))
    return folder


@pytest.fixture
def env(shared, tmp_path):
    """The variables of every process that a test starts. A test may change them."""
    return _environment(shared, tmp_path)


def _environment(shared, folder):
    (folder / "home").mkdir(parents=True)
    variables = isolated_environment(folder / "home", shared / "wheels", shared / "cache")
    return variables | {"DRAFTGATE_ADVISORIES": str(shared / "advisories")}


@pytest.fixture(scope="session")
def once(shared, tmp_path_factory):
    """Calls `make(folder, env)` once for all workers, and gives its folder."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def made(make):
        folder = base / make.__name__
        with filelock.FileLock(f"{folder}.lock"):
            if not (folder / "done").exists():
                shutil.rmtree(folder, ignore_errors=True)
                make(folder, _environment(shared, folder))
                (folder / "done").touch()
        return folder

    return made


@pytest.fixture(scope="session")
def drafted(once):
    return runs.Sample(once(runs.make_drafted) / "acme", once(runs.make_drafted) / "run")


@pytest.fixture(scope="session")
def built(once):
    return runs.Sample(once(runs.make_built) / "acme", once(runs.make_built) / "run")


@pytest.fixture(scope="session")
def gitea():
    with running_gitea() as server:
        yield server


class Said(NamedTuple):
    exit_code: int
    out: str
    err: str


@pytest.fixture
def command(capfd):
    """Runs the command in this process, as a Nox session does. For those that start no other."""

    def run(*arguments):
        exit_code = main([str(each) for each in arguments])
        return Said(exit_code, *capfd.readouterr())

    return run


@pytest.fixture
def project(env, tmp_path):
    """Makes a committed, healthy project. `options` go to its pyproject.toml."""

    def make(changes=None, *, tag=None, folder="acme", **options):
        repository = Repository(tmp_path / folder, env)
        repository.commit(healthy_files(**options) | (changes or {}), "Add the greeting", tag)
        return repository

    return make


@pytest.fixture
def package(env, tmp_path):
    """Makes a committed, healthy npm package. `fields` go to its package.json, and `lock` names a manager."""
    require("npm", "Install Node.")
    if not (tmp_path / "home/.npmrc").exists():
        registry.use(env, closed_address())

    def make(files=None, *, lock=None, tag=None, **fields):
        repository = Repository(tmp_path / "acme", env)
        repository.write(registry.package_files(**fields) | (files or {}))
        if lock:
            repository.run(lock, "install", "--package-lock-only" if lock == "npm" else "--lockfile-only")
        repository.commit(tag=tag)
        return repository

    return make


@pytest.fixture
def draftgate(env, tmp_path):
    numbers = itertools.count(1)
    return lambda *arguments, **options: run_command(
        arguments, tmp_path / f"run-{next(numbers)}", **{"env": env, "cwd": tmp_path, **options}
    )


@pytest.fixture
def check(draftgate):
    def run(repository, *arguments, only=None, **options):
        path = repository.path if isinstance(repository, Repository) else repository
        return draftgate(
            "check", "--project", path, *arguments, *(("--only", only) if only else ()), **options
        )

    return run
