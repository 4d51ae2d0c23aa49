"""Whole runs of the gate that many tests read. Each is made once, by whichever worker needs it first."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import msgspec

from draftgate.drafts import local
from draftgate.filesystem.digests import describe_file
from draftgate.gate.stored import StoredRun
from support.projects import Repository, healthy_files, run_command

CHANGELOG = "# Changes\n\n## v1.2 (today)\n\n- Greets.\n\n## 1.1.0\n\n- Older.\n"
EXCEPTIONS = (
    '[[advisory]]\nid = "TEST-1"\npackage = "leaf"\nreason = "Never given <input>"\nexpires = 2999-01-01\n'
)


class Sample(NamedTuple):
    project: Path
    run: Path

    def copy_run(self, target):
        return Path(shutil.copytree(self.run, target))

    @property
    def report(self):
        return json.loads((self.run / "report.json").read_bytes())


def make_drafted(folder, env):
    """A tagged release with a warning, an exception, a limitation and a generated file."""
    tables = (
        "[tool.draftgate]\nprepare = [['python', '-c', 'open(\"src/acme/built.txt\", "
        '"w").write("made")\']]'
    )
    files = healthy_files(dependencies=["leaf<2"], tables=tables)
    files |= {"CHANGELOG.md": CHANGELOG, "release/exceptions.toml": EXCEPTIONS}
    Repository(folder / "acme", env).commit(files, "Add the greeting", "v1.2.0")
    run = run_command(("check", "--project", folder / "acme"), folder / "run", env)
    assert run.has_draft, run


def make_built(folder, env):
    Repository(folder / "acme", env).commit(healthy_files(), "Add the greeting", "v1.2.0")
    run = run_command(("build", "--project", folder / "acme"), folder / "run", env)
    assert run.exit_code == 0, run


def contents(folder):
    return sorted((path.name, path.read_bytes()) for path in folder.iterdir())


def approve(command, run, *options):
    path = run / "decisions.json"
    path.unlink(missing_ok=True)
    command("review", run, "--template", path, *options)
    document = json.loads(path.read_bytes())
    decided = [each | {"passed": True} for each in document["decisions"]]
    path.write_text(json.dumps(document | {"reviewer": "Tests", "decisions": decided}))
    said = command("review", run, "--decisions", path, *options)
    assert said.exit_code == 0, said
    return said


def rewrite_run(run, archives=None, **changes):
    """The run as it would be with these fields of its report, and these more archives."""
    kept = run / "before"
    (run / "draft").rename(kept)
    for name, content in (archives or {}).items():
        (kept / name).write_bytes(content)
    paths = sorted(kept.glob("acme-*"))
    report = json.loads((run / "report.json").read_bytes())
    report |= {
        key: report[key] | value if isinstance(value, dict) else value for key, value in changes.items()
    }
    report["artifacts"] = msgspec.to_builtins([describe_file(path) for path in paths])
    (run / "report.json").write_text(json.dumps(report))
    stored = StoredRun.open(run)
    if stored.report.validated:
        documents = {name: (kept / name).read_text() for name in ("notes.md", "sbom.cdx.json")}
        local.write(run / "draft", stored.report, stored.report_sha256, paths, documents)
    shutil.rmtree(kept)
