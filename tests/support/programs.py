"""Programs that some tests need, and that a contributor may not have."""

import os
import shutil
import sys
from pathlib import Path

import pytest

_FETCHED = Path(__file__).parents[2] / ".tools"
_OF_REMEDIES = ("remedies/bin", "remedies/Scripts", "git-lfs/bin", "changesets/node_modules/.bin")
MISSING = "is not on PATH"


def require(program_name, remedy):
    """The program's path. Without it the test is skipped, or fails where every test must run, as in CI."""
    folders = [
        Path(sys.executable).parent,
        _FETCHED / "bin",
        _FETCHED / "node_modules/.bin",
        _FETCHED / "Library/bin",
        _FETCHED / "geckodriver/bin",
        *(_FETCHED / name for name in _OF_REMEDIES),
        *os.get_exec_path(),
    ]
    if path := shutil.which(program_name, path=os.pathsep.join(map(str, folders))):
        return path
    return _skip(f"{program_name} {MISSING}. {remedy}")


def put_on_path(env, *program_names):
    """Lets the processes of a test find these programs. The last one's folder comes first."""
    for name in program_names:
        folder = Path(require(name, "`make test-all` fetches it, unless it comes with Node.")).parent
        env["PATH"] = os.pathsep.join([str(folder), env["PATH"]])


def require_fetched(name):
    """The same for a file or folder that `make test-all` fetches."""
    path = _FETCHED / name
    return path if path.exists() else _skip(f"{name} {MISSING}. `make test-all` fetches it.")


def _skip(reason):
    if os.environ.get("DRAFTGATE_ALL_TESTS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
