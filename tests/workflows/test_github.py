"""GitHub's workflows, against a server on loopback. The jobs for macOS run on this machine too."""

import json

import pytest

from support import ssh_keys
from support.advisories import record
from support.ci import on_github, people
from support.projects import healthy_files
from support.workspaces import QUICK


@pytest.fixture(scope="module")
def site(world):
    files = healthy_files(python=">=3.12", dependencies=["leaf>=1.0"], tables=QUICK)
    repository = world.project(files, "python-3.12")
    people.adopt(repository, "--to", "github", "--publish", "--source", world.host_draftgate())
    with on_github.hosting(repository, world.machine) as site:
        yield site


@pytest.fixture(scope="module")
def tagged(site):
    site.variables["DRAFTGATE_ATTEST"] = "true"
    site.repository.git("tag", "v1.2.0")
    return site.push_tag("v1.2.0")


@pytest.fixture(scope="module")
def reviewed(site, tagged):
    people.review(site, tagged)


@pytest.fixture(scope="module")
def published(site, reviewed):
    return site.publish("v1.2.0")


def test_a_tag_ends_in_a_draft_whose_archives_are_attested(site, tagged):
    jobs = ("attest", "build", "check", "check", "draft", "merge")
    assert tagged.results == [(job, "success") for job in jobs]
    assert site.releases()["v1.2.0"]["draft"]
    tested = people.tested_archives(tagged)
    assert len(tested) == 2
    assert tested.items() <= site.assets("v1.2.0").items()
    attested = {path.name: path.read_bytes() for path in (tagged.artifacts / "attested").iterdir()}
    assert tested.items() <= attested.items() <= site.assets("v1.2.0").items()


def test_a_forges_variable_demands_a_signature(world, site, reviewed, monkeypatch):
    monkeypatch.setitem(site.variables, "DRAFTGATE_SIGNERS", ssh_keys.make(world.folder / "key").allowed())
    refused = site.publish("v1.2.0")
    assert (refused.results, "nobody has signed" in refused.log) == ([("upload", "failure")], True)


def test_a_review_and_publish_upload_the_tested_bytes(world, site, tagged, published):
    assert published.results == [("confirm", "success"), ("upload", "success")]
    assert json.loads(site.assets("v1.2.0")["approval.json"])["reviewer"] == "Tests"
    assert world.uploads() == people.tested_archives(tagged)


def test_the_weekly_audit_says_what_is_new_since_the_last_one(world, site, published):
    assert site.let_a_week_pass().has_passed
    world.advise(record("TEST-3", "leaf"))
    audit = site.let_a_week_pass()
    assert audit.results == [("audit", "failure")] * 2
    for job in audit.jobs:
        assert "TEST-3" in job.summary.partition("New")[2]
        assert "No earlier report" not in job.summary
