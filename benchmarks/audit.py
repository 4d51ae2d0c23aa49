"""A repeated audit against 250,000 local records, beside a bare pip-audit.

The records and the 500 locked packages are generated, and stay in FOLDER for the next run.
"""

import json
import shutil
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from measuring import Command, in_turns, peak_megabytes

RECORDS, NAMES, LOCKED = 250_000, 50_000, 500
PROGRAMS = Path(sys.executable).parent


class AnswersAtOnce(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")


def record(number: int) -> str:
    """Five for each name. One in a hundred affects the locked version."""
    events = [{"introduced": "0"}, {"fixed": "2.0" if number % 101 == 0 else f"0.{number % 9 + 1}"}]
    package = {"ecosystem": "PyPI", "name": f"package-{number % NAMES}"}
    fields = {"id": f"SYNTHETIC-{number}", "modified": "2026-01-01T00:00:00Z", "details": "Made up. " * 60}
    affected = [{"package": package, "ranges": [{"type": "ECOSYSTEM", "events": events}]}]
    return json.dumps(fields | {"affected": affected, "database_specific": {"severity": "HIGH"}})


def generate(folder: Path) -> None:
    (folder / "records").mkdir(parents=True)
    with zipfile.ZipFile(folder / "records.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(RECORDS):
            archive.writestr(f"{number}.json", content := record(number))
            (folder / f"records/{number}.json").write_text(content)
    (folder / "lock").mkdir()
    packages = "".join(
        f'[[packages]]\nname = "package-{number}"\nversion = "1.0"\n' for number in range(LOCKED)
    )
    (folder / "lock/pylock.toml").write_text(f'lock-version = "1.0"\n{packages}')


def main(folder: Path) -> None:
    if not folder.exists():
        generate(folder)

    def ours(records: str) -> Command:
        def command() -> list[str | Path]:
            shutil.rmtree(folder / "run", ignore_errors=True)
            return [
                PROGRAMS / "draftgate",
                "audit",
                "--lock",
                "lock/pylock.toml",
                "--advisories",
                records,
                "--out",
                "run",
            ]

        return command

    with ThreadingHTTPServer(("127.0.0.1", 0), AnswersAtOnce) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        service = ("-s", "osv", "--osv-url", f"http://127.0.0.1:{server.server_port}/v1/query")
        bare = [
            PROGRAMS / "pip-audit",
            "--locked",
            "lock",
            *service,
            "-f",
            "json",
            "--progress-spinner",
            "off",
        ]
        times = in_turns(
            {"bare": lambda: bare, "records.zip": ours("records.zip"), "records": ours("records")}, folder, 3
        )
        server.shutdown()
    print("| Records in | draftgate | Bare pip-audit | Ratio | Peak memory |\n|---|---|---|---|---|")
    for name, records in (("A zip", "records.zip"), ("A folder", "records")):
        memory, ratio = peak_megabytes(ours(records), folder), times[records] / times["bare"]
        if json.loads((folder / "run/report.json").read_bytes())["checks"][0]["examined"] != {
            "packages": LOCKED,
            "records": RECORDS,
        }:
            raise SystemExit("The audit did not examine everything.")
        print(
            f"| {name} | {times[records]:.2f} s | {times['bare']:.2f} s | {ratio:.1f} times as long | "
            f"{memory:.0f} MB |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() / "audit")
