"""A run's scratch folder, and the variables that the project's code may see."""

import contextlib
import os
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from draftgate.errors import Interrupted
from draftgate.filesystem.files import remove_tree
from draftgate.programs import interrupts, scratch

# What a program needs to start on each system. None of these holds a credential.
_SYSTEM_VARIABLES = (
    "COMSPEC",
    "DEVELOPER_DIR",
    "LD_LIBRARY_PATH",
    "LOGNAME",
    "NUMBER_OF_PROCESSORS",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "SDKROOT",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "USER",
    "WINDIR",
)
# In a file and not in variables, so that a test's own settings outrank it.
_GIT_IDENTITY = "[user]\n\tname = draftgate\n\temail = draftgate@example.invalid\n"


class RunWorkspace:
    """A private folder with no project above it. `hidden` folders are kept off PATH."""

    def __init__(
        self,
        root: Path,
        hidden: Iterable[Path] = (),
        temporary: Path | None = None,
        notices: Iterable[str] = (),
    ) -> None:
        self.root = root
        self.notices = list(notices)
        self.services = threading.Lock()
        """Held by each run of tests that may use a database or a port, so that those take turns."""
        self._path = _system_path(tuple(hidden))
        self._temporary = temporary or root
        self._owners: dict[str, int] = {}
        self._lock = threading.Lock()

    def path(self, *parts: str) -> Path:
        """Returns the path for the purpose that `parts` name. The path itself has none of their words."""
        return self.root.joinpath(*map(scratch.name_for, "/".join(parts).split("/")))

    def folder(self, *parts: str) -> Path:
        # A step that an interrupt left behind must not make the scratch folder again.
        if not self.root.exists():
            raise Interrupted
        path = self.path(*parts)
        path.mkdir(parents=True, exist_ok=True)
        return path

    def environment(
        self, owner: str, *, programs: Path | None = None, passed: Iterable[str] = ()
    ) -> dict[str, str]:
        """Returns the allowed variables, with a home and a temporary folder that only `owner` uses."""
        home, temporary = map(str, self._own_folders(owner))
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        env = {
            "GIT_CEILING_DIRECTORIES": str(self.root),
            "GIT_CONFIG_NOSYSTEM": "1",
            "HOME": home,
            "LANG": locale,
            "PATH": os.pathsep.join([str(programs), *self._path] if programs else self._path),
            "TEMP": temporary,
            "TMP": temporary,
            "TMPDIR": temporary,
            "TZ": "UTC",
        }
        if sys.platform == "win32":
            env |= {"APPDATA": home, "LOCALAPPDATA": home, "USERPROFILE": home}
            env |= {"PYTHONIOENCODING": "utf-8", "USERNAME": "draftgate"}
        if programs:
            env["VIRTUAL_ENV"] = str(programs.parent)
        return env | inherited(*_SYSTEM_VARIABLES, *passed)

    def _own_folders(self, owner: str) -> tuple[Path, Path]:
        """Returns a home and a temporary folder. The second has a short path, since sockets go there."""
        home = self.folder(owner, "home")
        with self._lock:
            if owner not in self._owners:
                (home / ".gitconfig").write_text(_GIT_IDENTITY, encoding="utf-8")
                self._owners[owner] = len(self._owners)
        temporary = self._temporary / f"dg{self._owners[owner]}"
        temporary.mkdir(exist_ok=True)
        return home, temporary


def inherited(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


@contextlib.contextmanager
def open_workspace(hidden: Iterable[Path] = ()) -> Iterator[RunWorkspace]:
    """Yields a new workspace. Signals are deferred meanwhile, so none cuts off the report or the removal."""
    trees = tuple(hidden)
    parent, notices = scratch.choose_parent(trees)
    with interrupts.deferred(), _private_folder(parent) as root:
        shorter = scratch.shorter_parent(root)
        with _private_folder(shorter) if shorter else contextlib.nullcontext() as temporary:
            yield RunWorkspace(root, trees, temporary, notices)


@contextlib.contextmanager
def _private_folder(parent: Path) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=scratch.PREFIX, dir=parent))
    try:
        yield folder
    finally:
        remove_tree(folder)


def _system_path(hidden: tuple[Path, ...]) -> list[str]:
    """Returns PATH without the user's virtual environments and working tree, which are not committed."""
    return [
        str(folder)
        for folder in map(Path, os.get_exec_path())
        if folder.is_absolute()
        and not os.path.lexists(folder.parent / "pyvenv.cfg")
        and not any(folder.resolve().is_relative_to(root) for root in hidden)
    ]
