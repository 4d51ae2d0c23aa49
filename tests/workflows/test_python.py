"""A public Python project on Gitea, from its first tag to the weekly audit."""

import json
import secrets

import pytest

from support import ssh_keys
from support.advisories import record
from support.ci import people
from support.ci.on_gitea import OnGitea
from support.projects import healthy_files

SETTINGS = """
[tool.draftgate]
require_approval = true

[tool.draftgate.tests]
command = "python -m unittest discover -s tests"
env = ["ACME_MODE"]
"""
TEST = """import os
import unittest

import acme


class Greeting(unittest.TestCase):
    def test_it(self):
        self.assertEqual((acme.greet(), os.environ["ACME_MODE"]), ("hello", "friendly"))
"""
BOTH = ["acme-1.2.0-py3-none-any.whl", "acme-1.2.0.tar.gz"]


def files(**options):
    return healthy_files(python=">=3.10", tables=SETTINGS, **options) | {"tests/test_acme.py": TEST}


@pytest.fixture(scope="module")
def site(world):
    repository = world.project(files(dependencies=["leaf>=1.0"]), "python-3.12")
    people.adopt(repository, "--to", "gitea", "--publish", "--source", world.host_draftgate())
    site = OnGitea(world.gitea, repository, world.machine)
    site.set_secret("PYPI_TOKEN", secrets.token_hex(20))
    site.set_secret("ACME_MODE", "friendly")
    return site


@pytest.fixture(scope="module")
def tagged(site):
    site.repository.git("tag", "--annotate", "--message", "Release", "v1.2.0")
    run = site.push_tag("v1.2.0")
    assert run.results == [(job, "success") for job in ("build", "check", "draft", "merge")]
    return run


@pytest.fixture(scope="module")
def published(world, site, tagged):
    key = ssh_keys.make(world.folder / "key")
    site.api("POST", "/actions/variables/DRAFTGATE_SIGNERS", json={"value": key.allowed()})
    people.review(site, tagged, "--sign", key.private)
    return site.publish("v1.2.0")


@pytest.fixture(scope="module")
def faulty(site, published):
    """The next version has dropped the dependency, and fails its test."""
    broken = files(version="1.3.0") | {"src/acme/__init__.py": "def greet():\n    return 'go away'\n"}
    site.repository.commit(broken, tag="v1.3.0")
    return site.push_tag("v1.3.0")


def test_a_tag_ends_in_a_draft_of_the_tested_bytes(world, site, tagged):
    assert site.releases()["v1.2.0"]["draft"]
    assert (site.api("GET", "/releases", anonymous=True), world.uploads()) == ([], {})
    assert sorted(people.tested_archives(tagged)) == BOTH
    assert people.tested_archives(tagged).items() <= site.assets("v1.2.0").items()
    assert {path.name for path in (tagged.artifacts / "release-run").iterdir()} == {"report.json", "draft"}


def test_it_was_tried_at_both_ends_of_its_range(tagged):
    tried = json.loads((tagged.artifacts / "release-run/report.json").read_bytes())["environments"]
    assert {place["version"].rpartition(".")[0] for place in tried} == {"3.10", "3.12", "3.15"}


def test_the_log_has_no_spinner(tagged):
    assert "\x1b[2K" not in tagged.log


def test_nothing_is_uploaded_without_an_approval(world, site, tagged):
    refused = site.publish("v1.2.0")
    assert (refused.results, world.uploads()) == ([("upload", "failure")], {})
    assert "has no approval" in refused.log
    site.delete_release("v1.2.0")


def test_a_review_and_publish_upload_the_tested_bytes(world, tagged, published, tmp_path):
    assert published.results == [("confirm", "success"), ("upload", "success")]
    assert "Signed by maintainer@example.invalid" in published.log
    assert world.uploads() == people.tested_archives(tagged)
    assert people.greeting_after_pip_install(world, tmp_path, "acme==1.2.0", "acme") == "hello"


def test_a_faulty_tag_gets_no_draft_and_its_summary_says_why(site, faulty):
    assert faulty.results == [("build", "success"), ("check", "failure")]
    assert "v1.3.0" not in site.releases()
    # Gitea shows no summaries, so its log must do as well.
    for shown in (faulty.summary, faulty.log):
        assert "test_it" in shown
        assert "draftgate check" in shown
    assert [path.name for path in faulty.artifacts.iterdir()] == ["archives"]


def test_the_weekly_audit_finds_a_new_advisory_in_what_was_published(world, site, faulty):
    world.advise(record("TEST-3", "leaf"))
    branch, release = sorted(site.let_a_week_pass().jobs, key=lambda job: job.result == "failure")
    assert (branch.result, release.result) == ("success", "failure")
    assert all(words in release.summary for words in ("TEST-3", "leaf", "1.2.0"))


def test_a_pull_request_that_changes_the_published_files_fails(site):
    site.repository.git("switch", "--create", "more")
    site.repository.commit({"src/acme/notes.txt": "To do.\n"})
    site.repository.git("switch", "main")
    run = site.open_pull_request("more")
    assert len(run.failed) == 1
    assert "acme/notes.txt" in run.summary
    assert "draftgate files --write" in run.summary
