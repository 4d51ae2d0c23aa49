"""A project on a real Gitea, as its maintainer and its runner see it."""

import contextlib
import sqlite3
from collections import defaultdict

from support.ci.act import Run
from support.ci.gitea_runner import Runner
from support.gitea import USER, call, wait_until


def host(gitea, repository, *, private):
    """Pushes the branch to a new repository that has no Actions yet, and returns that one's name."""
    name = f"{USER}/{repository.path.name}"
    gitea.api("POST", "/user/repos", json={"name": repository.path.name, "private": private})
    repository.git("remote", "add", "origin", f"{gitea.address}/{name}")
    push(gitea, repository, "main")
    # A tag that is pushed to a repository which Gitea still takes for empty starts nothing.
    wait_until(lambda: gitea.api("GET", f"/repos/{name}")["empty"] is False)
    return name


def push(gitea, repository, *arguments):
    repository.git("-c", f"http.extraheader=Authorization: token {gitea.token}", "push", "origin", *arguments)


class OnGitea:
    forge = "gitea"

    def __init__(self, gitea, repository, machine, *, private=False):
        self.gitea, self.repository, self.machine = gitea, repository, machine
        self.address, self.token = gitea.address, gitea.token
        self.name = host(gitea, repository, private=private)
        self._runner = Runner(gitea, self.name, machine)
        self._last_run = 0

    def api(self, method, path, **options):
        return self.gitea.api(method, f"/repos/{self.name}{path}", **options)

    def set_secret(self, name, value):
        self.api("PUT", f"/actions/secrets/{name}", json={"data": value})

    def releases(self):
        return {release["tag_name"]: release for release in self.api("GET", "/releases")}

    def assets(self, tag):
        login = {"Authorization": f"Bearer {self.token}"}
        return {
            asset["name"]: call("GET", asset["browser_download_url"], headers=login).content
            for asset in self.releases()[tag]["assets"]
        }

    def push(self, *arguments):
        push(self.gitea, self.repository, *arguments)

    def push_tag(self, tag):
        self.push("--force", "main", f"refs/tags/{tag}")
        return self.finish("release")

    def publish(self, tag):
        self.edit_release(tag, draft=False)
        return self.finish("publish")

    def edit_release(self, tag, **fields):
        self.api("PATCH", f"/releases/{self.releases()[tag]['id']}", json=fields)

    def delete_release(self, tag):
        self.api("DELETE", f"/releases/{self.releases()[tag]['id']}")

    def open_pull_request(self, branch):
        self.push(branch)
        wait_until(lambda: branch in [each["name"] for each in self.api("GET", "/branches")])
        self.api("POST", "/pulls", json={"title": branch, "head": branch, "base": "main"})
        return self.finish("checks", "pull_request")

    def let_a_week_pass(self):
        def make_due():
            with contextlib.closing(sqlite3.connect(self.gitea.database, timeout=60)) as database, database:
                return database.execute("UPDATE action_schedule_spec SET next = 1").rowcount

        wait_until(make_due)
        self.gitea.api("POST", "/admin/cron/start_schedule_tasks")
        return self.finish("audit")

    def finish(self, workflow, event=None):
        """Works until Gitea has started this workflow anew and no job is left. Returns its newest run."""
        file, jobs, task, newest = f"draftgate-{workflow}.yml", defaultdict(list), None, None

        def has_work_or_is_done():
            nonlocal task, newest
            task, runs = self._runner.take(), self.api("GET", "/actions/runs?limit=50")["workflow_runs"]
            own = [
                run["id"] for run in runs if run["path"].startswith(file) and event in (None, run["event"])
            ]
            newest = max(own, default=0)
            return task or (newest > self._last_run and all(run["status"] == "completed" for run in runs))

        while True:
            wait_until(has_work_or_is_done)
            if not task:
                break
            context = task["context"]
            # Each push of a branch starts these, and would cost as much as what the test is about.
            if (context["workflow"], context["event_name"]) == ("draftgate-checks.yml", "push"):
                self._runner.cancel(task)
            elif job := self._runner.run(task):
                jobs[int(context["run_id"])].append(job)
        self._last_run = newest
        assert jobs.keys() <= {newest}, f"Other runs did something too: {dict(jobs)}"
        return Run(jobs[newest], self.machine.artifacts / str(newest))
