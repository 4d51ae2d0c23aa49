"""Whole runs of the gate that many tests read. Each is made once, by whichever worker needs it first."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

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
