"""The Pythons and Nodes that this machine has. Nothing is downloaded."""

import contextlib
import functools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from draftgate.errors import Blocked
from draftgate.programs import process

Kind = Literal["python", "node"]
Numbers = tuple[int, ...]

VARIABLE = "DRAFTGATE_RUNTIMES"
OLDEST: dict[Kind, Numbers] = {"python": (3, 7), "node": (14,)}
"""Our probes run on nothing older."""

_ANSWER_SECONDS = 30
_NAMES = {
    "python": re.compile(r"(?:python|pypy)(?:3(?:\.\d+t?)?)?(?:\.exe)?"),
    "node": re.compile(r"node(?:\.exe)?"),
}
_ASK_PYTHON = (
    "import sys; print('%d.%d.%d' % sys.version_info[:3], sys.version_info[3], sys.implementation.name, "
    "getattr(sys, 'abiflags', ''))"
)
_STARTS = {"python": ("python", "pypy"), "node": ("node",)}
_ASK_FOR_THE_INTERFACE = (
    "import importlib.machinery as m, platform, sys, sysconfig; print(sys.implementation.name, "
    "m.EXTENSION_SUFFIXES[0], sysconfig.get_platform(), '%s/%d' % (platform.machine(), sys.maxsize))"
)
_QUESTIONS = {"python": ("-I", "-S", "-c", _ASK_PYTHON), "node": ("--version",)}
# Each tool's variable, the folder that it uses without it, and where the runtimes are in there.
_KEEPERS = {
    "python": (
        ("UV_PYTHON_INSTALL_DIR", "{data}/uv/python", "*"),
        ("PYENV_ROOT", "~/.pyenv", "versions/*"),
        ("RUNNER_TOOL_CACHE", "", "Py[tP]*/*/*"),
        ("AGENT_TOOLSDIRECTORY", "", "Python/*/*"),
        ("ASDF_DATA_DIR", "~/.asdf", "installs/python/*"),
        ("MISE_DATA_DIR", "{data}/mise", "installs/python/*"),
    ),
    "node": (
        ("NVM_DIR", "~/.nvm", "versions/node/*"),
        ("NVM_HOME", "", "v*"),
        ("RUNNER_TOOL_CACHE", "", "node/*/*"),
        ("AGENT_TOOLSDIRECTORY", "", "node/*/*"),
        ("FNM_DIR", "{data}/fnm", "node-versions/*/installation"),
        ("VOLTA_HOME", "~/.volta", "tools/image/node/*"),
        ("ASDF_DATA_DIR", "~/.asdf", "installs/nodejs/*"),
        ("MISE_DATA_DIR", "{data}/mise", "installs/node/*"),
    ),
}


class Runtime(NamedTuple):
    kind: Kind
    numbers: Numbers
    path: Path
    is_ordinary: bool = True
    """False for a pre-release, a free-threaded build or another implementation, which no range promises."""

    @property
    def version(self) -> str:
        return dotted(self.numbers)

    @property
    def series(self) -> Numbers:
        """A minor version of Python, or a major one of Node."""
        return self.numbers[: len(OLDEST[self.kind])]

    def __str__(self) -> str:
        return named(self.kind, self.numbers)


class BinaryInterface(NamedTuple):
    """What a compiled module must be built for, to be loaded by one Python."""

    implementation: str
    suffix: str
    platform: str
    machine: str


def dotted(numbers: Numbers) -> str:
    return ".".join(map(str, numbers))


def named(kind: Kind, numbers: Numbers) -> str:
    return f"{kind.capitalize()} {dotted(numbers)}"


def install_command(kind: Kind, numbers: Numbers) -> str:
    # uv offers nothing older.
    tool = "nvm" if kind == "node" else "uv python" if numbers >= (3, 8) else "pyenv"
    return f"{tool} install {dotted(numbers)}"


@functools.cache
def identify(kind: Kind, path: Path) -> Runtime:
    """Asks the program what it is. Raises Blocked if it does not say."""
    done = _ask(path, *_QUESTIONS[kind])
    said = re.fullmatch(r"v?(\d+)\.(\d+)\.(\d+)(.*)", done.tail(1).strip())
    if not done.ok or not said:
        raise Blocked(f"{path} does not tell its version: it {done.describe()}.", "Mend it, or remove it.")
    is_ordinary = said[4] in ("", " final cpython", " final cpython m")
    return Runtime(kind, tuple(map(int, said.groups()[:3])), path, is_ordinary)


@functools.cache
def binary_interface(python: Path) -> BinaryInterface:
    words = _ask(python, "-I", "-S", "-c", _ASK_FOR_THE_INTERFACE).tail(1).split()
    return BinaryInterface(*words) if len(words) == 4 else BinaryInterface("unknown", "", "", "")


def _ask(program: Path, *question: str) -> process.Completed:
    env = {name: value for name, value in os.environ.items() if name != "NODE_OPTIONS"}
    command = [str(program), *question]
    return process.run(command, cwd=program.parent, env=env, timeout=_ANSWER_SECONDS, may_detach=False)


def at_hand(kind: Kind) -> list[Runtime]:
    """Returns one ordinary runtime of each version, the oldest first."""
    return sorted({one.numbers: one for one in reversed(every(kind)) if one.is_ordinary}.values())


@functools.cache
def every(kind: Kind) -> list[Runtime]:
    """Returns all that our probes run on, in the order in which they were found."""
    found = []
    for path in dict.fromkeys(_programs(kind)):
        with contextlib.suppress(Blocked):
            found.append(identify(kind, path))
    return [runtime for runtime in found if runtime.numbers >= OLDEST[kind]]


def _programs(kind: Kind) -> Iterator[Path]:
    for folder in _folders(kind):
        with contextlib.suppress(OSError):
            paths = (
                path for path in sorted(folder.glob(f"{kind[:2]}*")) if _NAMES[kind].fullmatch(path.name)
            )
            real = (path.resolve() for path in paths if path.is_file())
            # A link to a program of another name is a version manager's stand-in.
            yield from (path for path in real if path.name.startswith(_STARTS[kind]))


def _folders(kind: Kind) -> Iterator[Path]:
    """Yields the folders to look in. What the user named comes first."""
    listed = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    for folder in (Path(os.path.expanduser(entry)).absolute() for entry in listed):  # noqa: PTH111
        yield from (folder, folder / "bin")
    # A shim answers for whichever version is switched on, and not with another home.
    on_path = map(Path, os.get_exec_path())
    yield from (folder for folder in on_path if folder.is_absolute() and folder.name != "shims")
    data = os.environ.get("APPDATA" if sys.platform == "win32" else "XDG_DATA_HOME") or "~/.local/share"
    for variable, usual, pattern in _KEEPERS[kind]:
        if home := os.environ.get(variable) or usual.format(data=data):
            for folder in sorted(Path(os.path.expanduser(home)).absolute().glob(pattern)):  # noqa: PTH111
                yield from (folder, folder / "bin")
