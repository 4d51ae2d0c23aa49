"""pip-audit, run on exact pins against a relay on loopback.

pip-audit reads a lock without dropping other platforms' packages, but it has no offline mode, follows no
pages and crashes on some records. So the advisories are fetched first, and the relay serves their ids.
"""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import tomli_w
from packaging.version import Version

from draftgate.errors import Blocked
from draftgate.model import Release
from draftgate.tools.job import TOOL_TIMEOUT_SECONDS, Job

Advisories = Future[dict[Release, list[str]]]
"""The ids for each release, once they are fetched."""


def run(job: Job, releases: Sequence[Release], advisories: Advisories) -> dict[Release, set[str]]:
    """Each release that pip-audit says it audited, with the ids that it reports."""
    # pip-audit spells versions its own way.
    spellings = {(name, Version(version)): (name, version) for name, version in releases}
    lock = {
        "lock-version": "1.0",
        "packages": [{"name": name, "version": version} for name, version in releases],
    }
    (job.folder("pins") / "pylock.toml").write_text(tomli_w.dumps(lock), encoding="utf-8")
    result = job.folder() / "pip-audit.json"
    with _relay(spellings, advisories) as address:
        done = job.run_module(
            "pip_audit",
            *("--locked", job.folder("pins"), "--strict"),
            *("--vulnerability-service", "osv", "--osv-url", address),
            *("--timeout", str(TOOL_TIMEOUT_SECONDS), "--cache-dir", job.folder("cache")),
            *("--format", "json", "--output", result, "--progress-spinner", "off"),
        )
    # Status 1 means a finding or a crash. Only the JSON tells which.
    try:
        entries = json.loads(result.read_bytes())["dependencies"]
    except (OSError, ValueError, KeyError) as error:
        raise Blocked(
            f"pip-audit {done.describe()} without a result.\n{done.tail(3)}", "Read logs/audit.log."
        ) from error
    reported = {
        (entry["name"], Version(entry["version"])): {
            name for each in entry["vulns"] for name in (each["id"], *each["aliases"])
        }
        for entry in entries
        if "version" in entry
    }
    return {
        (name, version): reported[key]
        for name, version in releases
        if (key := (name, Version(version))) in reported
    }


@contextmanager
def _relay(spellings: Mapping[tuple[str, Version], Release], advisories: Advisories) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                ids = advisories.result()[spellings[query["package"]["name"], Version(query["version"])]]
            except CancelledError:
                self.send_error(503)
                return
            body = json.dumps(
                {"vulns": [{"id": name, "affected": []} for name in ids]} if ids else {}
            ).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Standard error is the user's."""

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/v1/query"
        finally:
            server.shutdown()
