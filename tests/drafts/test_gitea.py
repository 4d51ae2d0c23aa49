"""What a real Gitea does to a draft whose tag moves, and what it lets a job's own token do."""

import pytest

from draftgate.forges.connecting import connect
from support import gitea as server
from support.gitea import USER, call, wait_until
from support.projects import Repository
from support.runs import approve, contents, rewrite_run

pytestmark = pytest.mark.xdist_group("gitea-with-actions")
TAG = "v1.2.0"
WORKFLOW = "on: push\njobs:\n  any:\n    runs-on: {label}\n    steps:\n      - run: 'true'\n"


@pytest.fixture(scope="module")
def gitea():
    with server.running(with_actions=True) as running:
        yield running


class Hosted:
    """The drafted project in a private repository."""

    def __init__(self, gitea, drafted, command, env, folder):
        self.gitea, self.command = gitea, command
        self.run = drafted.copy_run(folder / "run")
        self.clone = Repository(folder / "clone", env)
        self.clone.git("pull", "--quiet", "--tags", drafted.project, "main")
        self.name = gitea.host(self.clone.path, env)
        self.api = f"/repos/{self.name}"
        self.options = ("--repo", self.name, "--url", gitea.address)
        gitea.api("PATCH", self.api, json={"private": True})

    def push(self, *what):
        address = self.gitea.address.replace("://", f"://{USER}:{self.gitea.token}@")
        self.clone.git("-c", "http.proxy=", "push", "--force", f"{address}/{self.name}.git", *what)

    def move_the_tag(self):
        commit = self.clone.commit()
        self.clone.git("tag", "--force", TAG)
        self.push(TAG)
        return commit

    def draft(self, *options):
        return self.command("draft", self.run, "--to", "gitea", *self.options, *options)

    def download(self, folder, *options):
        return self.command("download", TAG, folder, "--from", "gitea", *self.options, *options)

    @property
    def release(self):
        (release,) = self.gitea.api("GET", f"{self.api}/releases")
        return release

    def job_token(self):
        """Takes a job as a runner would, and never ends it."""
        label = self.name.rpartition("/")[2]
        self.clone.commit({".gitea/workflows/any.yml": WORKFLOW.format(label=label)})
        self.push("main")
        service = f"{self.gitea.address}/api/actions/runner.v1.RunnerService"
        ticket = self.gitea.api("POST", f"{self.api}/actions/runners/registration-token")["token"]
        registration = {"name": label, "token": ticket, "labels": [label]}
        runner = call("POST", f"{service}/Register", json=registration).json()["runner"]
        headers, answer = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}, {}

        def fetch():
            answer.update(call("POST", f"{service}/FetchTask", json={}, headers=headers).json())
            return "task" in answer

        wait_until(fetch)
        return answer["task"]["context"]["token"]


@pytest.fixture
def hosted(gitea, drafted, command, env, tmp_path, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", gitea.token)
    return Hosted(gitea, drafted, command, env, tmp_path)


@pytest.mark.parametrize("is_deleted_first", [False, True])
def test_a_moved_tag_is_noticed_and_the_remedy_works(
    hosted, gitea, command, tmp_path, monkeypatch, is_deleted_first
):
    assert f"delete this draft before you move or delete {TAG}" in hosted.draft().out
    assert "still a draft" in hosted.download(tmp_path / "early", "--published").err
    if is_deleted_first:
        hosted.push(f":refs/tags/{TAG}")
    commit = hosted.move_the_tag()
    wait_until(lambda: not hosted.release["draft"])
    public = hosted.release

    assert hosted.download(tmp_path / "assets", "--published").exit_code == 0
    refusals = [command("verify", tmp_path / "assets", "--tag", TAG, "--commit", commit), hosted.draft()]
    rewrite_run(hosted.run, source={"commit": commit})
    if is_deleted_first:
        monkeypatch.setenv("GITEA_TOKEN", hosted.job_token())
    refusals.append(hosted.draft("--replace-assets"))
    assert [(said.exit_code, f"{TAG} was moved" in said.err) for said in refusals] == [(1, True)] * 3
    assert "delete the release there, keep the tag" in refusals[-1].err
    assert (hosted.release["draft"], hosted.release["body"]) == (False, public["body"])

    gitea.api("DELETE", f"{hosted.api}/releases/{public['id']}")
    assert (hosted.draft().exit_code, hosted.release["draft"], commit in hosted.release["body"]) == (
        0,
        True,
        True,
    )


def test_a_draft_that_comes_before_gitea_has_taken_the_push_in_stays_a_draft(hosted, gitea):
    def push(_):
        assert gitea.api("GET", f"{hosted.api}/releases") == []
        hosted.push("main:refs/tags/v9")

    store = connect("gitea", hosted.name, gitea.address, allow_http=False, on_wait=push)
    store.releases.create_draft("v9", "", prerelease=False)
    assert (store.commit_of("v9") is not None, hosted.release["draft"]) == (True, True)


def test_a_draft_under_another_name_survives_but_is_published_under_that_name(hosted, gitea):
    """So no such draft is of use, and the warning in the other test is all that can be done."""
    assert hosted.draft().exit_code == 0
    own = f"{hosted.api}/releases/{hosted.release['id']}"
    fields = {"tag_name": f"draft/{TAG}", "name": TAG, "draft": True, "target_commitish": "main"}
    other = f"{hosted.api}/releases/{gitea.api('POST', f'{hosted.api}/releases', json=fields)['id']}"
    hosted.move_the_tag()
    wait_until(lambda: not gitea.api("GET", own)["draft"])
    assert gitea.api("GET", other)["draft"]
    gitea.api("DELETE", own)
    with pytest.raises(AssertionError):
        gitea.api("PATCH", other, json={"tag_name": TAG})
    assert gitea.api("PATCH", other, json={"draft": False})["tag_name"] == f"draft/{TAG}"


def test_a_protected_tag_cannot_be_moved_and_its_draft_can_be_published(hosted, gitea):
    other = {"username": "other", "email": "other@example.invalid", "password": hosted.name * 2}
    gitea.api("POST", "/admin/users", json=other)
    gitea.api("PUT", f"{hosted.api}/collaborators/other", json={"permission": "write"})
    rule = {"name_pattern": TAG, "whitelist_usernames": ["other"]}
    gitea.api("POST", f"{hosted.api}/tag_protections", json=rule)
    assert hosted.draft().exit_code == 0
    for attempt in (hosted.move_the_tag, lambda: hosted.push(f":refs/tags/{TAG}")):
        with pytest.raises(AssertionError, match="protected"):
            attempt()
    assert hosted.release["draft"]
    gitea.api("PATCH", f"{hosted.api}/releases/{hosted.release['id']}", json={"draft": False})


def test_a_jobs_token_makes_a_whole_draft_that_it_cannot_read(hosted, gitea, command, tmp_path, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", job := hosted.job_token())
    for _ in range(2):
        said = hosted.draft()
        assert (said.exit_code, "checked only by their size" in said.out) == (0, True), said
    assert "incomplete" not in hosted.release["body"]
    refused = hosted.download(tmp_path / "assets")
    assert (refused.exit_code, "secrets.RELEASE_TOKEN" in refused.err) == (3, True)

    monkeypatch.setenv("GITEA_TOKEN", gitea.token)
    approve(command, hosted.run)
    assert "only by their size" not in hosted.draft().out
    assert hosted.download(tmp_path / "assets").exit_code == 0
    assert contents(tmp_path / "assets") == contents(hosted.run / "draft")

    # It cannot tell whether the approval is of its own bytes, so it leaves everything alone.
    before = [asset["id"] for asset in hosted.release["assets"]]
    monkeypatch.setenv("GITEA_TOKEN", job)
    (hosted.run / "draft/approval.json").unlink()
    assert (hosted.draft().exit_code, [asset["id"] for asset in hosted.release["assets"]]) == (3, before)
