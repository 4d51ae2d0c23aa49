"""@arethetypeswrong/core, with its TypeScript. It is large, so it is fetched when it is first needed."""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from draftgate.errors import Blocked
from draftgate.filesystem import cache
from draftgate.filesystem.files import staged
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job
from draftgate.programs.process import Completed

NAME = "@arethetypeswrong/core"
PIN = Path(__file__).with_name("attw-lock.json")
LOCK = "package-lock.json"
_SECONDS = 600
# npm would otherwise wait for a minute where there is no network.
_OPTIONS = ("--prefer-offline", "--fetch-retries=0", "--fetch-timeout=60000")
_STRICT = ("--noEmit", "--strict", "--target", "esnext", "--esModuleInterop")


class Mode(NamedTuple):
    """A kind of TypeScript project."""

    shown: str
    file: str
    options: tuple[str, ...]


MODES = {
    "node16-esm": Mode("`import` under node16", "use.mts", (*_STRICT, "--module", "node16")),
    "node16-cjs": Mode("`require` under node16", "use.cts", (*_STRICT, "--module", "node16")),
    "bundler": Mode("bundler", "use.ts", (*_STRICT, "--module", "esnext", "--moduleResolution", "bundler")),
    "node10": Mode("node10", "use.ts", (*_STRICT, "--module", "commonjs", "--moduleResolution", "node10")),
}


class Diagnostic(msgspec.Struct, frozen=True):
    code: int
    message: str
    member: str
    """The tarball's file that it is in. Empty for the user's own."""
    line: int
    column: int
    specifier: str
    """The import that it is about, within the tarball."""


class Entry(msgspec.Struct, frozen=True):
    """One subpath in one mode."""

    subpath: str
    mode: str
    types: str
    code: str
    """With `types`: the tarball's files that it leads to, if any."""
    had_types: bool
    """For one that has none: whether the previous release had them."""
    problems: list[str]
    """The tool's names for what it objects to."""
    on_import: list[Diagnostic]
    on_call: list[Diagnostic]
    within: list[Diagnostic]
    """Bad syntax and failed imports in the declarations that it reaches."""


class Analysis(msgspec.Struct, frozen=True):
    typescript: str
    entries: list[Entry]


def importing(specifier: str) -> str:
    return f"import * as all from {json.dumps(specifier)}"


def calling(specifier: str) -> str:
    """Returns a statement that compiles only if the default export can be called or constructed."""
    return f"import main from {json.dumps(specifier)}; main satisfies Function"


def write_project(folder: Path) -> None:
    """Makes a project in which `npm ci` installs the pinned tool."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps(_pinned("")), encoding="utf-8")
    shutil.copyfile(PIN, folder / LOCK)


def locate(job: Job, fetch: Callable[..., Completed], projects: Iterable[Path]) -> Path:
    """Returns the tool's folder. `fetch` runs npm, and a copy in one of the `projects` is the last resort."""
    version = _pinned(f"node_modules/{NAME}")["version"]
    kept = cache.folder() / f"attw-{hashlib.sha256(PIN.read_bytes()).hexdigest()[:12]}"
    # These are where PATH leads from `node_modules/.bin`, and from a global install on each system.
    beside = (Path(entry, up) for entry in os.get_exec_path() for up in ("../..", "../lib", "."))
    if found := next(_copies([kept, *filter(Path.is_absolute, beside)], version), None):
        return found
    write_project(folder := job.folder("attw"))
    done = fetch("ci", *_OPTIONS, cwd=folder)
    if done.ok:
        with contextlib.suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            with staged(kept) as partial:
                shutil.copytree(folder, partial, symlinks=True)
    if found := next(_copies([folder] if done.ok else projects, version), None):
        return found
    raise Blocked(
        f"{NAME} {version}, which checks the types, could not be fetched.\n{done.tail(6)}",
        f"Run the gate once with a registry that has it. Or install {NAME}@{version} globally, or as a "
        "development dependency.",
    )


def run(
    job: Job,
    boundary: Boundary,
    env: Mapping[str, str],
    *,
    tool: Path,
    user: Path,
    name: str,
    subpaths: Sequence[str],
    tarball: Path,
    previous: Path | None,
) -> Analysis:
    """Returns what TypeScript makes of the subpaths, in the project `user` that has the tarball installed."""
    request, answer = job.folder() / "request.json", job.folder() / "answer.json"
    statements = {subpath: [say(name + subpath[1:]) for say in (importing, calling)] for subpath in subpaths}
    modes = {key: mode._asdict() for key, mode in MODES.items()}
    asked = {"name": name, "statements": statements, "modes": modes}
    paths = {"tool": tool, "user": user, "tarball": tarball, "previous": previous}
    request.write_text(json.dumps(asked | paths, default=str), encoding="utf-8")
    command = ["node", str(Path(__file__).with_suffix(".cjs")), str(request), str(answer)]
    done = boundary.run(job, command, cwd=job.folder(), env=env, timeout=_SECONDS)
    if not done.ok:
        raise Blocked(
            f"{NAME} {done.describe()}.\n{done.tail(12)}",
            f"Use Node 20 or later. If {tool} is damaged, remove it, and run the gate again.",
        )
    return msgspec.json.decode(answer.read_bytes(), type=Analysis)


def _pinned(path: str) -> Any:
    return json.loads(PIN.read_bytes())["packages"][path]


def _copies(projects: Iterable[Path], version: str) -> Iterator[Path]:
    """Yields the installed copies that differ from that version at most in the patch."""
    for project in projects:
        modules = project / "node_modules"
        # Most people have it through its command, which has it inside, or with pnpm beside itself.
        command = Path(os.path.realpath(modules / "@arethetypeswrong/cli"))
        for folder in (modules / NAME, command / "node_modules" / NAME, command.with_name("core")):
            with contextlib.suppress(OSError, ValueError, KeyError):
                found = json.loads((folder / "package.json").read_bytes())["version"]
                if found.split(".")[:2] == version.split(".")[:2]:
                    yield folder.resolve()
