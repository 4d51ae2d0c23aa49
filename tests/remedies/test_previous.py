"""Remedies of the checks that compare with the previous release, or upgrade from it."""

import re
import sys

import pytest

from support import registry
from support.following import (
    given,
    put,
    replacing,
)
from support.remedies import INIT, UV, Case, python
from support.servers import closed_address
from support.settings import POLICY, table
from support.wheelhouse import write_wheel

OLD = {
    "acme/__init__.py": b"def greet():\n    return 'hello'\n\n\ndef wave(): ...\n",
    "acme-1.1.0.dist-info/METADATA": b"Metadata-Version: 2.1\nName: acme\nVersion: 1.1.0\n",
}


@pytest.fixture
def previous(tmp_path):
    return "--previous", write_wheel(tmp_path, "acme", "1.1.0", OLD)


@pytest.mark.parametrize("breaks_in", ["minor", "major"])
def test_the_version_that_may_break(follow, previous, breaks_in):
    files = python(version="1.1.1", tables=table("compatibility", breaks_in=breaks_in))
    renumber = replacing("pyproject.toml", "1.1.1", r"release this as ([\d.]+)")
    follow(Case("compatibility.removed", files, renumber, UV, checks="version,changes"), *previous, tag=None)


def test_declaring_a_lost_command(follow, tmp_path):
    script = {"acme-1.1.0.dist-info/entry_points.txt": b"[console_scripts]\nacme = acme:greet\n"}

    def declare(repository, remedy):
        name, target = re.search(r'`(\w+) = "(.+)"`', remedy).groups()
        put(repository, "pyproject.toml", f"project.scripts.{name}", target)

    case = Case("changes.lost", python({"README.md": "Run it:\n\n    $ acme\n"}), declare, checks="install")
    follow(case, "--previous", write_wheel(tmp_path, "acme", "1.1.0", OLD | script))


@pytest.mark.skipif(sys.platform == "win32", reason="the import itself fails there")
def test_saying_that_it_is_not_for_windows(follow, previous):
    def classify(repository, remedy):
        named = re.findall(r"classifier `(.+?)`", remedy)
        put(repository, "pyproject.toml", "project.classifiers", named)

    files = python({INIT: "import fcntl\n"})
    follow(Case("install.not-on-windows", files, classify, checks="metadata"), *previous)


def upgrading(command, more=""):
    settings = f'{more}[upgrade]\ncreate = "{command}"\ncheck = "python -V"\n'
    return python({POLICY: settings})


def test_a_program_for_the_upgrade(follow, previous):
    follow(Case("upgrade.incomplete", upgrading("linter"), given("dependencies", ["linter"])), *previous)


def test_the_time_for_the_upgrade(follow, previous, built):
    """The limit is the build's too, so the archives are given."""
    files = upgrading("python -c 'import time; time.sleep(1)'", "timeout = 0.01\n")
    case = Case("upgrade.incomplete", files, given("timeout", 600), said="deadline.*, with 1.1.0")
    follow(case, *previous, "--artifacts", built.run / "artifacts")


def test_saying_that_there_is_none(package, check):
    """The registry cannot be reached."""
    repository = package()
    registry.use(repository.env, closed_address())
    repository.commit(tag="v1.1.0")
    repository.commit()
    before = check(repository, only="changes")
    (found,) = before.findings("changes.incomplete")
    option, word = re.search(r"give (--previous) .* or `(\w+)`", found["remedy"]).groups()
    after = check(repository, option, word, only="changes")
    assert (after.status("changes"), after.exit_code) == ("PASS", 0)
