"""How many broken releases the gate stops, and how many healthy ones it refuses falsely.

The releases are listed in releases/. Their archives, and the last run on each, stay in FOLDER. Names after
FOLDER select some of them. This runs other people's code, so use a machine that you can throw away.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from http.server import ThreadingHTTPServer
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import published
import usual_tools
from audit import AnswersAtOnce
from draftgate import model

LISTS = Path(__file__).with_name("releases")
# The tests get no network, so that none reaches a real service.
SETTINGS = 'ecosystem = "python"\nisolation = "namespace"\n[tests]\nisolated = true\ntimeout = 120\n'
# A tarball has neither the tests nor the sources that its scripts would need.
SETTINGS_FOR_NPM = 'ecosystem = "npm"\nruntimes.tests = false\n'
CHECKS_FOR_NPM = "version,metadata,install,types,runtimes,audit,secrets,files,changes,compatibility"


class Release(NamedTuple):
    index: str
    name: str
    versions: list[str]
    report: str = ""
    fault: str = ""
    named_by: str = ""
    true_errors: Mapping[str, str] = MappingProxyType({})


class Bench(NamedTuple):
    folder: Path
    osv: str

    def home(self, release: Release) -> Path:
        return self.folder / release.index / release.name.replace("/", "+")

    def archives(self, release: Release, version: str) -> Path:
        return published.archives(release.index, release.name, version, self.home(release) / version)

    def errors(self, release: Release, version: str) -> list[model.Finding]:
        """Checks the published archives against the release before the broken one."""
        home, before, given = self.home(release), release.versions[0], self.archives(release, version)
        project = published.repository(given, before, version, home / f"source-{version}")
        shutil.rmtree(run := home / f"run-{version}", ignore_errors=True)
        options: list[Any] = ["--project", project, "--out", run, "--json"]
        options += ["--previous", self.archives(release, before), "--policy", self.folder / release.index]
        options += ["--advisories", self.osv]
        # A tarball is packed again from its own files.
        options += ["--only", CHECKS_FOR_NPM] if release.index == "npm" else ["--artifacts", given]
        done = subprocess.run([sys.executable, "-m", "draftgate", "check", *options], capture_output=True)
        if not done.stdout:
            # That refuses a healthy release, and names no fault of a broken one.
            print(f"{release.name} {version} gave no report:\n{done.stderr.decode()}", file=sys.stderr)
            return [model.Finding("no report", "error", False, "", "", "")]
        found = (one for check in json.loads(done.stdout)["checks"] for one in check["findings"])
        return [model.Finding(**one) for one in found if one["level"] == "error"]

    def objections(self, release: Release, version: str) -> set[str]:
        given, tools = self.archives(release, version), self.folder / "tools"
        return usual_tools.objections(release.index, release.name, version, given, tools, self.osv)

    def broken(self, release: Release) -> tuple[set[str], set[str]]:
        """Returns the codes that stop it, and the usual tools that fail on it and not on the mended one."""
        _, broken, mended = release.versions

        def naming(version: str) -> set[str]:
            told = (
                (one.code, f"{one.where} {one.message} {one.detail}") for one in self.errors(release, version)
            )
            return {code for code, words in told if re.search(release.named_by, words, re.IGNORECASE)}

        codes, tools = naming(broken), self.objections(release, broken)
        return codes and codes - naming(mended), tools and tools - self.objections(release, mended)

    def healthy(self, release: Release) -> tuple[set[str], set[str]]:
        """Returns the codes of its errors, and the usual tools that fail on it."""
        version = release.versions[-1]
        return {one.code for one in self.errors(release, version)}, self.objections(release, version)


class KnowsNothing(AnswersAtOnce):
    """An advisory service with no records. None of these faults was a known vulnerability when it shipped."""

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"results": [{} for _ in asked["queries"]]} if "queries" in asked else {}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def log_message(self, *_: object) -> None:
        pass


def listed(kind: str, names: list[str]) -> list[Release]:
    every = (Release(**one) for one in tomllib.loads((LISTS / f"{kind}.toml").read_text("utf-8"))["release"])
    return [release for release in every if not names or release.name in names]


def row(release: Release, *cells: set[str]) -> None:
    words = (", ".join(sorted(cell)) for cell in cells)
    print(f"| {release.name} {release.versions[1]} | {' | '.join(words)} |", flush=True)


def of_broken(bench: Bench, releases: list[Release], pool: ThreadPoolExecutor) -> str:
    print("| Broken release | Fault | Stopped by | Usual tools |\n|---|---|---|---|")
    ours = theirs = 0
    for release, (codes, tools) in zip(releases, pool.map(bench.broken, releases), strict=True):
        row(release, {release.fault}, codes, tools)
        ours, theirs = ours + bool(codes), theirs + bool(tools)
    return (
        f"Of {len(releases)} broken releases, draftgate stops {ours}, and the usual tools together {theirs}."
    )


def of_healthy(bench: Bench, releases: list[Release], pool: ThreadPoolExecutor) -> str:
    print("\n| Typical release | False errors | True errors | Usual tools |\n|---|---|---|---|")
    without_false = without_any = 0
    for release, (codes, tools) in zip(releases, pool.map(bench.healthy, releases), strict=True):
        false = codes - release.true_errors.keys()
        row(release, false, codes - false, tools)
        without_false, without_any = without_false + (not false), without_any + (not codes)
    return f"Of {len(releases)} typical ones, {without_false} have no false error; {without_any} have none."


def main(folder: Path, names: list[str]) -> None:
    for index, settings in (("pypi", SETTINGS), ("npm", SETTINGS_FOR_NPM)):
        (folder / index / "release").mkdir(parents=True, exist_ok=True)
        (folder / index / "release/policy.toml").write_text(settings)
    usual_tools.install(folder / "tools")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), KnowsNothing) as server,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        bench = Bench(folder, f"http://127.0.0.1:{server.server_port}")
        stopped = of_broken(bench, listed("broken", names), pool)
        spared = of_healthy(bench, listed("healthy", names), pool)
        print(f"\n{stopped}\n{spared}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
