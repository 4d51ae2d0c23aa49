"""For a project's tests of its own checks and settings."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from draftgate.gate.stored import StoredRun
from draftgate.model import Report
from draftgate.programs import git, process
from draftgate.source import clone

_NOT_COPIED = (".git", ".tools", ".*_cache", ".venv", ".nox", ".tox", "node_modules", "__pycache__")
_TIMEOUT_SECONDS = 1800


def assert_codes(
    fixture: str | os.PathLike[str],
    expected: Iterable[str],
    *,
    only: str,
    changes: Mapping[str, str | bytes | None] | None = None,
    options: Sequence[str] = (),
) -> Report:
    """Assert that the real check `only` gives exactly these codes for a copy of the project in `fixture`.

    `changes` are files to write into the copy, or with None to remove. `options` go to `draftgate check`.
    """
    __tracebackhide__ = True
    with tempfile.TemporaryDirectory(prefix="draftgate-") as scratch, git.inherited_variables_hidden():
        project, run = Path(scratch, "project"), Path(scratch, "run")
        shutil.copytree(fixture, project, symlinks=True, ignore=shutil.ignore_patterns(*_NOT_COPIED))
        for name, content in (changes or {}).items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                (project / name).unlink()
            else:
                (project / name).write_bytes(content.encode() if isinstance(content, str) else content)
        clone.commit_folder(project, "Fixture", 0)
        command = [sys.executable, "-m", "draftgate", "check", "--only", only, "--out", str(run), *options]
        done = process.run(command, cwd=project, env=os.environ, timeout=_TIMEOUT_SECONDS)
        if not (run / "report.json").is_file():
            raise AssertionError(f"draftgate made no run:\n{done.output}")
        report = StoredRun.open(run).report
    checks = [check for check in report.checks if check.kind in only.split(",")]
    # A check that never started has no findings either.
    if any(check.status == "NOT_RUN" for check in checks):
        raise AssertionError(f"`{only}` did not run:\n{done.output}")
    found = {finding.code for check in checks for finding in check.findings if not finding.excepted}
    wanted = set(expected)
    if found != wanted:
        raise AssertionError(
            f"Missing: {sorted(wanted - found)}. Not expected: {sorted(found - wanted)}.\n{done.output}"
        )
    return report
