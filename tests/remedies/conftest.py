import sys

import pytest

from support import following, registry, wheelhouse
from support.advisories import record, write_records
from support.programs import put_on_path
from support.projects import Repository
from support.remedies import NPM, PNPM, assert_cleared


@pytest.fixture(scope="package")
def address():
    old, new = ({"name": "moving", "version": version} for version in ("1.0.0", "2.0.0"))
    more = [
        (old, {"index.js": "exports.old = () => 1"}),
        (new, {"index.js": "exports.fresh = () => 1"}),
        (
            {"name": "linter", "version": "1.0.0", "bin": {"linter": "cli.js"}},
            {"cli.js": "#!/usr/bin/env node"},
        ),
        ({"name": "typed", "version": "1.0.0"}, {"index.d.ts": "export type A = 1;"}),
    ]
    with registry.running(None, more) as served:
        yield served


@pytest.fixture(scope="package")
def supplies(shared, tmp_path_factory):
    """A folder with more wheels, and with advisories for both ecosystems."""
    folder = tmp_path_factory.mktemp("remedies")
    wheels = wheelhouse.beside({"PIP_FIND_LINKS": shared / "wheels"}, folder)
    wheelhouse.add_installed(wheels, "pytest-cov")
    for version, code in {"1.0": "OLD = OLDEST = 1", "1.1": "OLD = NEW = 1", "2.4": "NEW = 1"}.items():
        wheelhouse.add_package(wheels, "moving", version, ["helper; extra == 'more'"], ["more"], code=code)
    wheelhouse.add_package(wheels, "above", "1.0", ["moving"], code="from moving import OLDEST")
    for version in ("1.0", "2.0"):
        wheelhouse.add_package(wheels, "still", version)
    wheelhouse.add_package(wheels, "twig", "1.0", ["leaf"])
    wheelhouse.add_package(wheels, "modal", "1.0", extras=["fast"])
    wheelhouse.add_package(wheels, "recent", "1.0", python=">=3.11")
    wheelhouse.add_package(wheels, "modern", "1.0", python=">=3.14")
    wheelhouse.add_package(wheels, "linter", "1.0", code="def main(): ...", is_a_program=True)
    wheelhouse.add_package(
        wheels, "runner", "1.0", ["pytest"], code="from pytest import main", is_a_program=True
    )
    metadata = b"Metadata-Version: 2.4\nName: PyYAML\nVersion: 6\n"
    wheelhouse.write_wheel(wheels, "pyyaml", "6", {"yaml.py": b"", "pyyaml-6.dist-info/METADATA": metadata})
    advisories = (record(f"TEST-{name}", "leaf", fixed="2.0.0", ecosystem=name) for name in ("PyPI", "npm"))
    write_records(folder / "osv", *advisories)
    return folder


@pytest.fixture
def env(env, address, supplies):
    registry.use(env, address)
    return env | {
        "DRAFTGATE_ADVISORIES": str(supplies / "osv"),
        "PIP_FIND_LINKS": str(supplies / "wheels"),
        "UV_FIND_LINKS": str(supplies / "wheels"),
        "UV_OFFLINE": "1",
        "UV_PYTHON": sys.executable,
        "CI": "true",
    }


@pytest.fixture
def follow(env, tmp_path, check):
    """Makes a case's project, and follows its remedy. `arguments` go to each check."""

    def follow(case, *arguments, tag="v1.2.0"):
        needed = [*case.programs, *case.lock.split()[:1], *["npm"] * ("package.json" in case.files)]
        put_on_path(env, *needed, "uv")
        repository = Repository(tmp_path / "acme", env)
        repository.write(case.files)
        if case.lock:
            following.run(repository, case.lock)
        repository.write(case.then or {})
        # So a lock keeps an old version under a wide range.
        if case.then and case.lock in (NPM, PNPM):
            following.run(repository, case.lock)
        only = ",".join(filter(None, (case.code.partition(".")[0], "commands", case.checks)))

        def run():
            repository.git("add", "--all")
            repository.git("commit", "--quiet", "--allow-empty", "--message", "Change")
            return check(
                repository.path / case.folder, *arguments, *(("--tag", tag) if tag else ()), only=only
            )

        assert_cleared(repository, run, case.code, case.follow, case.said)

    return follow
