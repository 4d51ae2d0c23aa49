"""Witnesses: commands for a POSIX shell that show a fault outside the gate, with the run's own archive."""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from draftgate.archives.archive import Archive
from draftgate.programs.siblings import Sibling

_UV_RUN = "uv run --no-project --isolated"
_NPM_INSTALL = "npm install --prefix . --install-strategy=nested"


def in_python(
    python: Path, archive: Path, *arguments: str, extras: Sequence[str] = (), beside: Sequence[str] = ()
) -> str:
    """Returns a command that installs the archive and the `beside` requirements, and runs Python there."""
    own = f"{archive}[{','.join(extras)}]" if extras else str(archive)
    return with_uv(python, [own, *beside], ["python", *arguments])


def with_uv(python: Path, requirements: Sequence[str], command: Sequence[str]) -> str:
    packages = (word for requirement in requirements for word in ("--with", requirement))
    # A virtual environment of draftgate's own may be gone by the time that someone runs this.
    return f"{_UV_RUN} {shlex.join(['--python', str(python.resolve()), *packages, *command])}"


def installs(witness: str) -> bool:
    return _UV_RUN in witness or _NPM_INSTALL in witness


def with_siblings(witness: str, siblings: Sequence[Sibling]) -> str:
    """Returns the witness with their archives installed too. A native one's sdist fits every Python."""
    for sibling in siblings:
        wheel, *others = sibling.archives
        sdists = (other for other in others if other.suffix != ".whl" and not wheel.name.endswith("-any.whl"))
        archive = shlex.quote(str(next(sdists, wheel)))
        start, option = (_UV_RUN, "--with ") if sibling.language == "python" else (_NPM_INSTALL, "")
        witness = witness.replace(start, f"{start} {option}{archive}")
    return witness


def in_a_clone(repository: Path, commit: str, folder: str, *steps: str) -> str:
    """Returns a command that takes the steps in the project's folder, in a clone that is made for them."""
    cloning = shlex.join(["git", "clone", "-qn", str(repository), "."]), f"git checkout -q {commit:.12}"
    inside = [f"cd {shlex.quote(f'./{folder}')}"] if folder else []
    return "(" + " && ".join(['cd "$(mktemp -d)"', *cloning, *inside, *steps]) + ")"


def holding(archive: Path, *names: str) -> str:
    """Returns a command that fails unless a wheel has one of these files. It serves on every platform."""
    code = (
        "import sys, zipfile; wanted = sys.argv[2:]; "
        'assert set(wanted) & set(zipfile.ZipFile(sys.argv[1]).namelist()), "no " + " or ".join(wanted)'
    )
    return shlex.join([str(Path(sys.executable).resolve()), "-I", "-c", code, str(archive), *names])


def in_node(node: Path, tarball: Path, *command: str, beside: Sequence[str] = ()) -> str:
    """Returns a command that installs the tarball into an empty project, and runs `command` there."""
    return after_installing(node, tarball, shlex.join(command), beside=beside)


def after_installing(node: Path, tarball: Path, *lines: str, beside: Sequence[str] = ()) -> str:
    """Returns the same for any number of `lines`, which are quoted for the shell already."""
    install = f"{_NPM_INSTALL} {shlex.join([str(tarball), *beside])}"
    steps = ['cd "$(mktemp -d)"', with_node(node), install, *filter(None, lines)]
    return f"({' && '.join(steps)})"


def listing(tarball: Archive, *names: str) -> str:
    """Returns a command that fails unless the tarball has one of these files or folders. `*` is anything."""
    stored = list(dict.fromkeys(_stored(tarball, name) for name in names))
    command = ["tar", "-tzf", str(tarball.path)]
    if len(stored) == 1 and "*" not in stored[0]:
        return shlex.join([*command, *stored])
    patterns = (re.sub(r"[][.^$+?(){}|\\]", r"\\\g<0>", name).replace("*", ".*") for name in stored)
    return f"{shlex.join(command)} | {shlex.join(['grep', '-cxE', '|'.join(patterns)])}"


def reading(tarball: Archive, name: str) -> str:
    """Returns a command that prints one file of the tarball."""
    return shlex.join(["tar", "-xzOf", str(tarball.path), _stored(tarball, name)])


def _stored(tarball: Archive, name: str) -> str:
    first = tarball.members[0]
    return first.stored_name.removesuffix(first.name) + name


def with_node(node: Path) -> str:
    return f'PATH={shlex.quote(str(node.parent))}:"$PATH"'


def loading_in_node(specifier: str, how: str) -> tuple[str, ...]:
    """Returns the command that loads a specifier by `import` or by `require`."""
    quoted = json.dumps(specifier)
    if how == "import":
        return "node", "--input-type=module", "-e", f"import {quoted}"
    return "node", "-e", f"require({quoted})"
