"""A Django application with PostgreSQL, by the recipes of docs/applications.md."""

import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

import psutil
import pytest
import tomli_w

from support import django_site, following, postgres, registry, wheelhouse
from support.advisories import record, write_records
from support.django_site import FRONT_END, under
from support.programs import require, require_fetched
from support.projects import Repository, pyproject
from support.servers import closed_address

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The recipes are for Linux.")
MANUAL = Path(__file__).parents[2] / "docs/applications.md"


def recipe(heading):
    written = re.search(rf"(?s)## {heading}\n.*?```toml\n(.*?)```", MANUAL.read_text("utf-8"))[1]
    return tomllib.loads(written)["tool"]["draftgate"]


def closed_database():
    return f"postgres://shop@{closed_address().removeprefix('http://')}/postgres"


@pytest.fixture
def site(env, tmp_path):
    shutil.copytree(require_fetched("django"), wheelhouse.beside(env, tmp_path), dirs_exist_ok=True)

    def make(files):
        repository = Repository(tmp_path / "shop", env)
        repository.commit(files, tag="v1.0.0")
        return repository

    return make


@pytest.fixture(scope="module")
def database():
    with postgres.running() as address:
        yield address


def test_a_database_that_the_setup_starts(site, check, env, tmp_path):
    env["PATH"] = f"{postgres.programs()}{os.pathsep}{env['PATH']}"
    port, settings = closed_address().rpartition(":")[2], recipe("A database that the setup starts")
    records = write_records(
        tmp_path / "records", record("PY-1", "left"), record("JS-1", "django", ecosystem="npm")
    )
    with postgres.folder() as data:
        steps = [shlex.split(step.replace("54329", port)) for step in settings["tests"]["setup"]]
        if user := postgres.as_its_user():
            steps[:2] = [
                [*user, *(word.replace(".pgdata", str(data)) for word in step)] for step in steps[:2]
            ]
        files = django_site.files(f"postgres://shop@127.0.0.1:{port}/postgres") | under("web", FRONT_END)
        policy = {"release/policy.toml": tomli_w.dumps({"tests": {"setup": steps}})}
        run = check(site(files | policy), "--advisories", records)

    assert (run.exit_code, run.has_draft, run.check("tests")["examined"]["passed"]) == (0, True, 1), run
    log = (run.folder / "logs/tests.log").read_text()
    assert "Applying orders.0001_initial... OK" in log and "database system is shut down" in log
    assert not psutil.pid_exists(int(re.search(r"\[(\d+)\] LOG: +starting PostgreSQL", log)[1]))
    components = json.loads((run.folder / "draft/sbom.cdx.json").read_bytes())["components"]
    packages = {component["purl"].partition("@")[0] for component in components}
    assert packages >= {"pkg:pypi/django", "pkg:pypi/sqlparse", "pkg:pypi/psycopg", "pkg:npm/left"}


def test_a_database_that_a_variable_names(site, check, env, database):
    policy = {"release/policy.toml": tomli_w.dumps(recipe("A database outside the gate"))}
    repository = site(django_site.files() | policy)
    run = check(repository, only="tests", env=env | {"DATABASE_URL": database})
    assert (run.status("tests"), run.codes) == ("PASS", set())

    (found,) = check(repository, only="tests", env=env | {"DATABASE_URL": closed_database()}).findings()
    assert (found["code"], found["where"]) == ("tests.setup-failed", "python manage.py migrate --noinput")
    assert "was not reached" in found["remedy"]


def test_with_no_settings_the_remedy_passes_the_variable_on(site, check, env, database):
    env["DATABASE_URL"] = database
    repository = site(under("backend", django_site.files()) | under("frontend", FRONT_END))
    (found,) = check(repository, only="tests").findings()
    assert (found["code"], found["where"]) == (
        "tests.failed",
        "python backend/manage.py test --noinput backend/",
    )

    following.settings(repository, found["remedy"])
    repository.commit()
    assert check(repository, only="tests").check("tests")["examined"]["passed"] == 1


def test_a_site_that_poetry_cannot_build_is_told_to_release_its_source(site, check):
    manifest = pyproject(back_end="poetry").replace('readme = "README.md"', "")
    repository = site({"manage.py": django_site.files()["manage.py"], "pyproject.toml": manifest})
    following.settings(repository, check(repository, only="build").findings("build.failed")[0]["remedy"])
    repository.commit()
    assert check(repository, only="build").status("build") == "PASS"


def test_the_commands_of_a_site_reach_the_registry_of_its_front_end(site, check, tmp_path):
    require("npm", "Install Node.")
    files = {
        "manage.py": django_site.files()["manage.py"],
        "web/package.json": '{"private": true, "dependencies": {"branch": "1"}}',
        "release/policy.toml": 'commands = ["npm install --prefix web", "ls web/node_modules/leaf"]',
    }
    with registry.running(None) as address:
        (tmp_path / "home/.npmrc").write_text(f"registry={address}/\naudit=false\nupdate-notifier=false\n")
        assert check(site(files), only="commands").status("commands") == "PASS"


def test_the_remedy_collects_static_files(site, check):
    settings = (
        'INSTALLED_APPS = ["django.contrib.staticfiles", "orders"]\nSTATIC_URL = STATIC_ROOT = "static/"\n'
    )
    storage = "django.contrib.staticfiles.storage.ManifestStaticFilesStorage"
    files = {
        "manage.py": django_site.files()["manage.py"],
        "requirements.txt": "django\n",
        "shop/settings.py": f"{settings}STORAGES = { ({'staticfiles': {'BACKEND': storage}}) }\n",
        "orders/__init__.py": "",
        "orders/static/shop.css": "",
        "orders/tests.py": "from django import test\nfrom django.templatetags.static import static\n\n"
        "class Page(test.SimpleTestCase):\n    def test_style(self):\n        static('shop.css')\n",
    }
    repository = site(files)
    following.settings(repository, check(repository, only="tests").findings()[0]["remedy"])
    repository.commit()
    assert check(repository, only="tests").status("tests") == "PASS"


@pytest.mark.parametrize(
    "declared",
    [
        {"Pipfile": '[packages]\ndjango = "*"\npsycopg = {version = "*", extras = ["binary"]}\n'},
        {
            "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0.0"\n',
            "requirements.txt": "django\npsycopg[binary]",
        },
    ],
)
def test_neither_manifest_makes_a_site_a_package(site, check, database, declared):
    files = {
        name: content for name, content in django_site.files(database).items() if "requirements" not in name
    }
    run = check(site(files | declared | FRONT_END), only="tests")
    assert (run.report["project"]["ecosystem"], run.status("tests")) == ("source", "PASS")
