"""The workflows that the first released `init` wrote, with their pin moved to this draftgate."""

import shutil
from pathlib import Path

import pytest

from support.advisories import record
from support.ci import on_github, people
from support.ci.on_gitea import OnGitea
from support.projects import command_line, healthy_files
from support.registry import package_files

STORED = Path(__file__).parents[1] / "stored/workflows-1"
PIN = f"https://forge.invalid/tools/draftgate@{'1' * 40}"


@pytest.fixture(scope="module")
def source(world):
    return world.host_draftgate()


def adopt_as_then(repository, sample, source):
    folder = shutil.copytree(STORED / sample, repository.path / f".{sample.partition('-')[2]}/workflows")
    repository.commit(message="Add the workflows")
    repository.run(*command_line("init", "--update", "--source", source))
    for path in folder.iterdir():
        assert path.read_text() == (STORED / sample / path.name).read_text().replace(PIN, source)
    repository.commit(message="Move the pin", tag="v1.2.0")


def test_an_npm_package_on_gitea_gets_its_draft(world, source):
    repository = world.project(package_files(), "nodejs-24", folder="package")
    adopt_as_then(repository, "npm-gitea", source)
    site = OnGitea(world.gitea, repository, world.machine)
    tagged = site.push_tag("v1.2.0")
    assert tagged.has_passed
    assert site.releases()["v1.2.0"]["draft"]
    assert people.tested_archives(tagged)["acme-1.2.0.tgz"] == site.assets("v1.2.0")["acme-1.2.0.tgz"]


def test_all_four_work_for_a_python_project_on_github(world, source):
    repository = world.project(healthy_files(python=">=3.12", dependencies=["leaf>=1.0"]), "python-3.12")
    adopt_as_then(repository, "python-github", source)
    with on_github.hosting(repository, world.machine) as site:
        assert site.start("checks", "push", "refs/heads/main").has_passed
        tagged = site.push_tag("v1.2.0")
        assert tagged.has_passed
        people.review(site, tagged)
        assert site.publish("v1.2.0").has_passed
        assert world.uploads() == people.tested_archives(tagged) != {}

        world.advise(record("TEST-3", "leaf"))
        audit = site.let_a_week_pass()
        assert [(job.result, "TEST-3" in job.summary) for job in audit.jobs] == [("failure", True)] * 2
