import itertools

import pytest

from support import wheelhouse
from support.advisories import record, write_records
from support.projects import Repository, healthy_files, isolated_environment, run_command


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Wheels, advisories and caches for every test of one worker."""
    folder = tmp_path_factory.mktemp("shared")
    wheels = folder / "wheels"
    wheels.mkdir()
    wheelhouse.add_installed(
        wheels, "pytest", "pytest-xdist", "flit_core", "hatch-vcs", "poetry-core", "setuptools"
    )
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
    (tmp_path / "home").mkdir()
    variables = isolated_environment(tmp_path / "home", shared / "wheels", shared / "cache")
    return variables | {"DRAFTGATE_ADVISORIES": str(shared / "advisories")}


@pytest.fixture
def project(env, tmp_path):
    """Makes a committed, healthy project. `options` go to its pyproject.toml."""

    def make(changes=None, *, tag=None, folder="acme", **options):
        repository = Repository(tmp_path / folder, env)
        repository.commit(healthy_files(**options) | (changes or {}), "Add the greeting", tag)
        return repository

    return make


@pytest.fixture
def draftgate(env, tmp_path):
    numbers = itertools.count(1)
    return lambda *arguments, **options: run_command(
        arguments, tmp_path / f"run-{next(numbers)}", env, **{"cwd": tmp_path, **options}
    )


@pytest.fixture
def check(draftgate):
    def run(repository, *arguments, only=None, **options):
        path = repository.path if isinstance(repository, Repository) else repository
        return draftgate(
            "check", "--project", path, *arguments, *(("--only", only) if only else ()), **options
        )

    return run
