"""Two Python packages and two npm packages, released together on Gitea. Each `app` requires its `core`."""

import json
import re

import pytest

from support.ci import people
from support.ci.on_gitea import OnGitea
from support.workspaces import npm_app, npm_package, uv_workspace


@pytest.fixture(scope="module")
def site(world):
    files = uv_workspace() | npm_app(folder="web/app/") | npm_package("core", folder="web/core/")
    files["pyproject.toml"] = files["pyproject.toml"].replace('packages = ["', 'packages = ["web/*", "')
    files["package.json"] = json.dumps({"name": "acme", "private": True, "workspaces": ["web/*"]})
    repository = world.project(files | {".gitignore": "node_modules\n"}, "python-3.12", "nodejs-24")
    people.adopt(repository, "--to", "gitea", "--publish", "--source", world.host_draftgate())
    site = OnGitea(world.gitea, repository, world.machine)
    site.set_secret("PYPI_TOKEN", "any")
    site.set_secret("NPM_TOKEN", site.token)
    return site


def test_a_healthy_pull_request_passes(site):
    site.repository.git("switch", "--create", "more")
    site.repository.commit({"packages/core/README.md": "# core\n\nIt greets.\n"})
    site.repository.git("switch", "main")
    assert site.open_pull_request("more").has_passed


def test_one_draft_has_them_all_and_an_upload_that_stopped_halfway_is_finished(world, site, tmp_path):
    site.repository.git("tag", "v1.2.0")
    tagged = site.push_tag("v1.2.0")
    assert tagged.has_passed
    tested = people.tested_archives(tagged)
    assert len(tested) == 6

    # An earlier attempt got this far. Both indexes refuse a second upload of a file.
    first = "acme_core-1.2.0-py3-none-any.whl"
    (world.folder / "index" / first).write_bytes(tested[first])
    world.publish_by_hand(site.repository, tagged.artifacts / "release-run/draft/acme-core-1.2.0.tgz")
    people.review(site, tagged)
    published = site.publish("v1.2.0")
    assert published.results == [("confirm", "success"), ("upload", "success")]
    assert re.findall(r"Uploading (acme\S+)", published.log) == [
        "acme_core-1.2.0.tar.gz",
        "acme_app-1.2.0-py3-none-any.whl",
        "acme_app-1.2.0.tar.gz",
    ]
    tarballs = {f"acme-{name}-1.2.0.tgz": world.tarball(f"@acme/{name}", "1.2.0") for name in ("app", "core")}
    assert world.uploads() | tarballs == tested
    assert people.greeting_after_pip_install(world, tmp_path, "acme-app", "acme_app") == "hello"
    assert people.greeting_after_npm_install(world, tmp_path, "@acme/app", "1.2.0") == "hello"
