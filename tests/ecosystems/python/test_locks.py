"""The production set of each kind of lock."""

import json
import subprocess

import pytest
import uv

from draftgate.ecosystems.python import declared, markers, production
from draftgate.errors import Blocked
from draftgate.policy.settings import AuditSettings
from support import wheelhouse
from support.projects import pyproject

POETRY = """
[[package]]
name = "Branch"
version = "1.0"
python-versions = "*"
groups = ["main"]
dependencies.leaf = "<2"
dependencies.windows-only = { version = "*", markers = "os_name == 'nt'" }
dependencies.helper = { version = "*", optional = true }
extras = { more = ["helper (>=1)"] }
[[package]]
name = "leaf"
version = "1.0"
groups = ["main", "dev"]
[[package]]
name = "windows-only"
version = "1.0"
groups = ["main"]
[[package]]
name = "helper"
version = "1.0"
groups = ["dev"]
[metadata]
content-hash = ""
"""
PDM = """
[metadata]
content_hash = ""
[[package]]
name = "branch"
version = "1.0"
groups = ["default"]
dependencies = ["leaf<2", "windows-only; os_name == 'nt'"]
[[package]]
name = "leaf"
version = "1.0"
groups = ["default", "test"]
[[package]]
name = "windows-only"
version = "1.0"
groups = ["default"]
[[package]]
name = "helper"
version = "1.0"
groups = ["test"]
"""
PYLOCK = """
lock-version = "1.0"
[[packages]]
name = "branch"
version = "1.0"
dependencies = [{ name = "leaf" }]
[[packages]]
name = "leaf"
version = "1.0"
[[packages]]
name = "windows-only"
version = "1.0"
marker = "os_name == 'nt'"
[[packages]]
name = "helper"
version = "1.0"
marker = "'dev' in dependency_groups"
"""
PIN = {"version": "==1.0"}
PIPENV = json.dumps(
    {
        "_meta": {"pipfile-spec": 6},
        "default": dict.fromkeys(["branch", "leaf", "windows-only"], PIN),
        "develop": {"helper": PIN},
    },
    indent=4,
)


def locked(path):
    return production.of_lock(path, path.name, AuditSettings()).dependencies


@pytest.mark.parametrize(
    ("name", "content"),
    [("poetry.lock", POETRY), ("pdm.lock", PDM), ("pylock.toml", PYLOCK), ("Pipfile.lock", PIPENV)],
)
@pytest.mark.parametrize("renamed", [False, True])
def test_development_packages_are_left_out(tmp_path, name, content, renamed):
    path = tmp_path / ("copy.lock" if renamed else name)
    path.write_text(content)
    found = {each.name: each for each in locked(path)}
    assert list(found) == ["branch", "leaf", "windows-only"]
    assert found["leaf"].via == (("leaf",) if name == "Pipfile.lock" else ("branch", "leaf"))
    assert '"leaf"' in content.split("\n")[found["leaf"].line - 1]


def test_a_manifest_beside_the_lock_chooses_the_extras(tmp_path):
    (tmp_path / "poetry.lock").write_text(POETRY)
    (tmp_path / "pyproject.toml").write_text(
        '[tool.poetry.dependencies]\nbranch = { version = "^1", extras = ["more"] }\nabsent = "*"'
    )
    found = {each.name: each for each in locked(tmp_path / "poetry.lock")}
    assert (found["helper"].via, found["windows-only"].marker) == (("branch", "helper"), 'os_name == "nt"')
    assert "the lock does not have it" in found["absent"].unauditable


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_requirements_file(tmp_path, encoding):
    lines = [
        "--index-url https://example.invalid/simple",
        "-r below/more.txt",
        "--constraint=pins.txt",
        "-e .",
        "Twice==1.0 \\",
        "    --hash=sha256:00",
        "twice[extra]==1.0",
        "old==1.0 ; python_version < '3.9'",
        "old==2.0 ; python_version >= '3.9'  # why",
        "local==2.0+cpu",
        "constrained>=1",
        "floor>=1",
        "-e git+https://example.invalid/tool.git#egg=tool",
        "wheel @ https://example.invalid/wheel.whl",
        "/somewhere/private/lib",
        "what is this",
        "-r absent.txt",
    ]
    (tmp_path / "below").mkdir()
    (tmp_path / "below/more.txt").write_text("-r ../requirements.txt\nincluded==3\n    # via twice\n")
    (tmp_path / "pins.txt").write_text("constrained==1.5\nunused==1\n")
    (tmp_path / "requirements.txt").write_bytes("\r\n".join(lines).encode(encoding))
    found = locked(tmp_path / "requirements.txt")
    assert [(each.name, each.version) for each in found if not each.unauditable] == [
        ("constrained", "1.5"),
        ("included", "3"),
        ("local", "2.0+cpu"),
        ("old", "1.0"),
        ("old", "2.0"),
        ("twice", "1.0"),
    ]
    assert [each.name for each in found if each.unauditable] == [
        "-r absent.txt",
        "floor",
        "lib",
        "tool",
        "what is this",
        "wheel",
    ]
    assert next(each.via for each in found if each.name == "included") == ("twice", "included")


@pytest.mark.parametrize(
    ("name", "content"),
    [("uv.lock", "version = 2"), ("uv.lock", "["), ("poetry.lock", ""), ("Pipfile.lock", "[]")],
)
def test_a_lock_that_cannot_be_read_is_not_an_empty_one(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(Blocked, match="cannot be read"):
        locked(tmp_path / name)


def test_a_uv_lock_gives_what_uv_exports(env, tmp_path):
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    for name in ("never", "on-windows", "of-an-extra", "unasked", "for-tests", "feature"):
        wheelhouse.add_package(wheels, name, "1.0")
    for version in ("1.0", "2.0"):
        wheelhouse.add_package(wheels, "forked", version)
    needs = [
        "never; sys_platform == 'linux'",
        "on-windows",
        "of-an-extra; extra == 'a'",
        "unasked; extra == 'b'",
    ]
    wheelhouse.add_package(wheels, "top", "1.0", needs, ["a", "b"])
    dependencies = [
        "top[a]; os_name == 'nt'",
        "forked<2; python_version < '3.10'",
        "forked>=2; python_version >= '3.10'",
    ]
    tables = (
        '[project.optional-dependencies]\nx = ["feature"]\ndev = ["for-tests"]\n[dependency-groups]\n'
        'dev = ["for-tests"]'
    )
    (tmp_path / "pyproject.toml").write_text(
        pyproject(dependencies=dependencies, tables=tables, python=">=3.9")
    )
    export = [
        "export",
        "--no-index",
        "-f",
        wheels,
        "--no-default-groups",
        "--extra",
        "x",
        "--no-emit-project",
        "--no-hashes",
        "--no-annotate",
        "--no-header",
    ]
    exported = subprocess.run(
        [uv.find_uv_bin(), *export], cwd=tmp_path, env=env, capture_output=True, text=True, check=True
    ).stdout
    expected = [line.split()[0] for line in exported.splitlines()]
    assert len(expected) == 6
    assert [f"{each.name}=={each.version}" for each in locked(tmp_path / "uv.lock")] == expected


@pytest.mark.parametrize(
    ("marker", "expected"),
    [
        ("sys_platform == 'win32' and os_name == 'posix'", False),
        ("sys_platform == 'freebsd14' and platform_system != 'Linux'", True),
        ("python_version < '3.9'", False),
        ("python_full_version > '3.9.1' and python_full_version < '3.9.3'", True),
        ("platform_machine == 'arm64' and platform_machine == 'x86_64'", False),
        ("implementation_name == 'graalpy' or python_version < '3'", True),
    ],
)
def test_whether_any_supported_system_meets_a_marker(marker, expected):
    assert bool(markers.possible(markers.parse(marker), ">=3.9")) == expected


def test_which_extras_are_for_development():
    assert all(
        declared.is_for_development(name, ["anything"])
        for name in ("dev", "Tests", "docs", "test-slow", "unit_tests")
    )
    assert not any(
        declared.is_for_development(name, ["anything"])
        for name in ("cli", "google-docs", "gitlab-ci", "check")
    )
    assert declared.is_for_development("check", ["pytest-ruff"])
