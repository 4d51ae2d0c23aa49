"""A project on the loopback GitHub. act runs each workflow whole, for an event that is made up here."""

import contextlib
import secrets
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import yaml

from support import github
from support.ci.act import Run
from support.servers import serving

# `gh` speaks plain HTTP to this host alone, and reaches it through a proxy, which is our server.
_GH_HOST = "github.localhost"
# Gitea's runs keep their artifacts in the same store.
_FIRST_RUN = 1001


class OnGitHub:
    forge, name = "github", github.REPOSITORY

    def __init__(self, server, repository, machine):
        self.server, self.repository, self.machine = server, repository, machine
        self.address, self.token = server.api, server.token
        self.variables = {}
        self._runs = []

    def releases(self):
        return {release["tag_name"]: release for release in self.server.releases}

    def assets(self, tag):
        return {asset["name"]: asset["content"] for asset in self.releases()[tag]["assets"]}

    def push_tag(self, tag):
        self.server.tags[tag] = self.repository.git("rev-parse", f"{tag}^{{commit}}")
        return self.start("release", "push", f"refs/tags/{tag}")

    def publish(self, tag):
        self.releases()[tag]["draft"] = False
        release = {"tag_name": tag, "draft": False}
        return self.start("publish", "release", f"refs/tags/{tag}", action="published", release=release)

    def let_a_week_pass(self):
        return self.start("audit", "schedule", "refs/heads/main")

    def start(self, workflow, event_name, ref, **event):
        path = self.repository.path / f".github/workflows/draftgate-{workflow}.yml"
        # YAML 1.1 reads the key `on` as a boolean.
        filters = yaml.safe_load(path.read_text())[True][event_name]
        assert "action" not in event or event["action"] in filters["types"]
        number, (_, kind, short) = _FIRST_RUN + len(self._runs), ref.split("/", 2)
        context = {
            "event_name": event_name,
            "event": event
            | {"repository": {"full_name": self.name, "private": False, "visibility": "public"}},
            "repository": self.name,
            "ref": ref,
            "ref_name": short,
            "ref_type": "tag" if kind == "tags" else "branch",
            "sha": self.repository.git("rev-parse", f"{ref}^{{commit}}"),
            "run_id": number,
            "server_url": self.address,
            "api_url": f"{self.address}/api/v3",
            "token": self.token,
        }
        jobs = self.machine.run(path.read_text(), context, {}, self.variables)
        self._runs.append((path.name, Run(jobs, self.machine.artifacts / str(number))))
        return self._runs[-1][1]

    def answer_gh(self, request, _):
        """The part of the Actions API that `gh run list` and `gh run download` use."""
        asked = urlsplit(request.path)
        if request.headers["Authorization"] != f"token {self.token}":
            return 401, {"message": "Bad credentials"}
        files = [file for file, _ in self._runs]
        match asked.path.removeprefix(f"/repos/{self.name}/actions/").split("/"):
            case ["workflows", file]:
                return 200, {"id": [*files, file].index(file) + 1, "name": file, "state": "active"}
            case ["workflows", first, "runs"]:
                assert dict(parse_qsl(asked.query))["status"] == "success"
                passed = [
                    {"id": number, "workflow_id": int(first)}
                    for number, (file, run) in enumerate(self._runs, _FIRST_RUN)
                    if files.index(file) + 1 == int(first) and run.has_passed
                ]
                return 200, {"total_count": len(passed), "workflow_runs": passed[::-1]}
            case ["runs", number, "artifacts"]:
                names = (folder.name for folder in self.machine.artifacts.glob(f"{number}/*"))
                listed = [
                    {"name": name, "archive_download_url": f"{asked.geturl().partition('?')[0]}/{name}"}
                    for name in names
                ]
                return 200, {"artifacts": listed}
            case ["runs", number, "artifacts", name]:
                packed = self.machine.artifacts / f"{number}-{name}"
                return 200, Path(
                    shutil.make_archive(packed, "zip", self.machine.artifacts / number / name)
                ).read_bytes()
        return 404, {"message": "Not Found"}


@contextlib.contextmanager
def hosting(repository, machine):
    with github.running(secrets.token_hex(20)) as server:
        site = OnGitHub(server, repository, machine)
        repository.git("config", "--global", f"url.{repository.path}.insteadOf", f"{server.api}/{site.name}")
        with serving(site.answer_gh) as proxy:
            for env in (machine.env, repository.env):
                env |= {
                    "GH_HOST": _GH_HOST,
                    "GH_REPO": site.name,
                    "http_proxy": proxy,
                    "no_proxy": "127.0.0.1",
                }
                env |= {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}
            yield site
