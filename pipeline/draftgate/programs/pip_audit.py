"""pip-audit, which takes stock of an installation by itself and asks a relay on loopback about each package.

pip-audit has no offline mode, follows no pages and crashes on some records. So the relay answers from the
run's source of advisories, with each record's ids alone.
"""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer

import tomli_w
from packaging.utils import canonicalize_name

from draftgate.errors import Blocked
from draftgate.model import Release
from draftgate.programs.job import TOOL_TIMEOUT_SECONDS, Job

LookUp = Callable[[Release], set[str]]
"""Gives the ids of the records that affect a release."""


def of_folders(job: Job, folders: Sequence[Path], look_up: LookUp) -> dict[Release, set[str]]:
    """Returns each release that pip-audit finds installed in `folders`, with the ids that it reports."""
    return _run(job, [word for folder in folders for word in ("--path", str(folder))], look_up)


def of_pins(job: Job, releases: Sequence[Release], look_up: LookUp) -> dict[Release, set[str]]:
    """Returns the ids that affect each release. As a lock file, they may be for any platform."""
    packages = [{"name": name, "version": version} for name, version in releases]
    lock = {"lock-version": "1.0", "packages": packages}
    (job.folder("pins") / "pylock.toml").write_text(tomli_w.dumps(lock), encoding="utf-8")
    return _run(job, ["--locked", str(job.folder("pins"))], look_up)


def _run(job: Job, subject: list[str], look_up: LookUp) -> dict[Release, set[str]]:
    result, failures = job.folder() / "pip-audit.json", list[Exception]()
    with _relay(look_up, failures) as address:
        done = job.run_module(
            "pip_audit",
            *subject,
            *("--vulnerability-service", "osv", "--osv-url", address),
            *("--timeout", str(TOOL_TIMEOUT_SECONDS), "--cache-dir", job.folder("cache")),
            *("--format", "json", "--output", result, "--progress-spinner", "off"),
            yields=True,
        )
    if failures:
        raise failures[0]
    # Status 1 means a finding or a crash. Only the JSON tells which.
    try:
        entries = json.loads(result.read_bytes())["dependencies"]
    except (OSError, ValueError, KeyError) as error:
        raise Blocked(
            f"pip-audit {done.describe()} without a result.\n{done.tail(3)}", "Read logs/audit.log."
        ) from error
    return {
        (canonicalize_name(entry["name"]), entry["version"]): {
            name for found in entry["vulns"] for name in (found["id"], *found["aliases"])
        }
        for entry in entries
        if "version" in entry
    }


@contextmanager
def _relay(look_up: LookUp, failures: list[Exception]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                ids = look_up((canonicalize_name(query["package"]["name"]), query["version"]))
            except Exception as error:
                failures.append(error)
                self.send_error(503)
                return
            found = [{"id": name, "affected": []} for name in sorted(ids)]
            body = json.dumps({"vulns": found} if found else {}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Logs nothing, because standard error is the user's."""

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/v1/query"
        finally:
            server.shutdown()
