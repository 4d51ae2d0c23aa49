"""A public Python project on Gitea."""

import pytest

from support.ci.on_gitea import OnGitea
from support.ci.world import adopt
from support.projects import healthy_files


@pytest.fixture(scope="module")
def site(world):
    tables = "[tool.draftgate]\nrequire_approval = true"
    repository = world.project(
        healthy_files(python=">=3.12", dependencies=["leaf>=1.0"], tables=tables), "python-3.12"
    )
    adopt(repository, "--to", "gitea", "--publish", "--source", world.host_draftgate())
    site = OnGitea(world.gitea, repository, world.machine)
    site.set_secret("PYPI_TOKEN", "any")
    return site


@pytest.fixture(scope="module")
def tagged(site):
    site.repository.git("tag", "--annotate", "--message", "Release", "v1.2.0")
    return site.push_tag("v1.2.0")


def test_a_tag_ends_in_a_draft(site, tagged):
    assert tagged.has_passed
    assert site.releases()["v1.2.0"]["draft"]
    assert site.api("GET", "/releases", anonymous=True) == []
