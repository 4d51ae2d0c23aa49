"""install: what Windows could import in the previous release, it still can."""

import sys

import pytest

from support.wheelhouse import write_wheel

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the import itself fails there")
NOW = {
    "api.py": "from ._locks import lock\n",
    "_locks.py": "import fcntl\n\nlock = fcntl.flock\n",
    "always_did.py": "import pwd\n",
    "guarded.py": "import sys\n\nif sys.platform != 'win32':\n    from . import chosen\n    import grp\n",
    "chosen.py": "import termios\n",
    "tolerant.py": "try:\n    import resource\nexcept ImportError:\n    resource = None\n",
    "for_posix.py": "import pty\n",
    "new.py": "import syslog\n",
}


@pytest.mark.parametrize(
    ("classifiers", "places"),
    [
        ([], [("wheel!acme/_locks.py", 1)]),
        (["Operating System :: POSIX", "Operating System :: OS Independent"], [("wheel!acme/_locks.py", 1)]),
        (["Operating System :: POSIX"], []),
    ],
)
def test_a_new_need_of_unix(project, check, tmp_path, classifiers, places):
    before = {f"acme/{name}": b"" for name in (*NOW, "__init__.py") if name not in ("new.py", "_locks.py")}
    before["acme/always_did.py"] = b"import pwd\n"
    before["acme-1.1.0.dist-info/METADATA"] = b"Metadata-Version: 2.4\nName: acme\nVersion: 1.1.0\n"
    (tmp_path / "old").mkdir()
    write_wheel(tmp_path / "old", "acme", "1.1.0", before)
    files = {f"src/acme/{name}": code for name, code in NOW.items()}
    repository = project(files, project=f"classifiers = {classifiers}")
    found = check(repository, "--previous", tmp_path / "old", only="install").findings()
    assert [(one["where"], one["line"]) for one in found] == places
    assert all(one["code"] == "install.not-on-windows" and "acme.api" in one["message"] for one in found)
