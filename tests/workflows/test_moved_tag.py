"""Gitea publishes a draft when its tag is moved."""

from support import registry
from support.ci import people
from support.ci.on_gitea import OnGitea

QUICK = {"release/policy.toml": "[runtimes]\nversions = []\n"}


def test_the_old_draft_is_noticed_and_never_uploaded(world):
    repository = world.project(registry.package_files() | QUICK, "nodejs-24")
    people.adopt(repository, "--to", "gitea", "--publish", "--source", world.host_draftgate())
    repository.git("tag", "v1.2.0")
    site = OnGitea(world.gitea, repository, world.machine)
    site.set_secret("NPM_TOKEN", site.token)
    assert site.push_tag("v1.2.0").has_passed

    repository.commit({"index.js": "exports.greet = () => 'hel' + 'lo';\n"})
    repository.git("tag", "--force", "v1.2.0")
    moved = site.push_tag("v1.2.0")
    assert (moved.failed, site.releases()["v1.2.0"]["draft"]) == (["draft"], False)
    assert "was moved" in moved.log

    site.edit_release("v1.2.0", name="Greetings")
    assert site.finish("publish").results == [("upload", "failure")]
    assert "versions" not in world.on_the_registry("acme")

    # What the message says to do.
    site.delete_release("v1.2.0")
    forge = ("--to", "gitea", "--repo", site.name, "--url", site.address)
    said = people.draftgate(site, "draft", moved.artifacts / "release-run", *forge)
    assert (said.exit_code, site.releases()["v1.2.0"]["draft"]) == (0, True), said.out
    assert people.tested_archives(moved).items() <= site.assets("v1.2.0").items()
