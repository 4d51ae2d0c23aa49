"""A source release that nobody asked for says that it is one, and why. Tooling is no package."""

import json

import pytest

from support.projects import Repository, pyproject

GENERATOR = {"name": "acme", "version": "1.2.0", "private": True, "scripts": {"build": "node generate.js"}}


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"package.json": json.dumps(GENERATOR)}, "`private`"),
        ({"package.json": '{"name": "acme"}'}, "lacks a name or a version"),
        ({"pyproject.toml": pyproject(tables="[tool.uv]\npackage = false")}, "as an application"),
        ({"main.py": "", "lib/pyproject.toml": pyproject()}, "`packages` setting: lib"),
    ],
)
def test_the_notice_gives_the_reason_until_the_kind_is_set(env, tmp_path, check, files, why):
    repository = Repository(tmp_path / "acme", env)
    repository.commit(files)
    [notice] = check(repository, only="build").report["notices"]
    assert "source snapshot" in notice
    assert why in notice
    repository.commit({"release/policy.toml": 'kind = "source"'})
    assert check(repository, only="build").report["notices"] == []


@pytest.mark.parametrize(
    ("fields", "exit_code"),
    [
        ({}, 0),
        ({"main": "index.js"}, 0),
        ({"main": "postcss.config.js"}, 0),
        ({"main": "lib/a.js"}, 2),
        ({"bin": "a.js"}, 2),
    ],
)
def test_a_package_json_that_offers_nothing_yields_to_the_python_package(project, check, fields, exit_code):
    tooling = {"name": "acme", "version": "1.0.0", "scripts": {"build": "sass a.scss a.css"}}
    run = check(project({"package.json": json.dumps(tooling | fields)}), only="checkout")
    assert run.exit_code == exit_code
    assert (
        "both a Python package and an npm" in run.stderr
        if exit_code
        else run.report["project"]["ecosystem"] == "python"
    )
