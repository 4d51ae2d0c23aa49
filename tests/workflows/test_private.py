"""An npm package in a private repository on Gitea, which pins a private copy of draftgate."""

import pytest

from support import registry
from support.ci import people
from support.ci.on_gitea import OnGitea

TARBALL = "acme-1.2.0.tgz"


@pytest.fixture(scope="module")
def site(world):
    repository = world.project(registry.package_files(), "nodejs-24")
    people.adopt(repository, "--to", "gitea", "--publish", "--source", world.host_draftgate(private=True))
    site = OnGitea(world.gitea, repository, world.machine, private=True)
    site.set_secret("NPM_TOKEN", site.token)
    return site


@pytest.fixture(scope="module")
def tagged(site):
    site.set_secret("DRAFTGATE_TOKEN", site.token)
    site.repository.git("tag", "v1.2.0")
    return site.push_tag("v1.2.0")


def test_without_the_secret_for_draftgate_a_job_names_it(site):
    site.api("POST", "/actions/workflows/draftgate-release.yml/dispatches", json={"ref": "main"})
    run = site.finish("release")
    assert run.results == [("build", "failure")]
    assert "DRAFTGATE_TOKEN" in run.log


def test_a_tag_ends_in_a_whole_draft(site, tagged):
    assert tagged.has_passed
    assert site.releases()["v1.2.0"]["draft"]
    drafted = (tagged.artifacts / "release-run/draft").iterdir()
    assert site.assets("v1.2.0") == {path.name: path.read_bytes() for path in drafted}
    assert site.token not in tagged.log


def test_a_backport_is_uploaded_once_the_secret_is_set_and_does_not_become_latest(
    world, site, tagged, tmp_path
):
    (tmp_path / "newer.tgz").write_bytes(registry.tarball({"name": "acme", "version": "2.0.0"}))
    world.publish_by_hand(site.repository, tmp_path / "newer.tgz")
    people.review(site, tagged)
    refused = site.publish("v1.2.0")
    assert refused.results == [("upload", "failure")]
    assert "RELEASE_TOKEN" in refused.log

    site.set_secret("RELEASE_TOKEN", site.token)
    site.edit_release("v1.2.0", name="Greetings")
    uploaded = site.finish("publish")
    assert uploaded.results == [("confirm", "success"), ("upload", "success")]
    assert site.token not in uploaded.log
    assert world.tarball("acme", "1.2.0") == people.tested_archives(tagged)[TARBALL]
    assert world.on_the_registry("acme")["dist-tags"]["latest"] == "2.0.0"
    assert people.greeting_after_npm_install(world, tmp_path, "acme", "1.2.0") == "hello"
