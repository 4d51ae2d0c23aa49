"""What the arguments of `pip install` ask for."""

import argparse
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from draftgate.ecosystems.python import declared, development, requirements_file
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.errors import Blocked

# The installer's own settings say where packages come from, and where they go.
_IGNORED_WITH_A_VALUE = (
    *("-i", "--index-url", "--extra-index-url", "--index", "--default-index", "--index-strategy"),
    *("--trusted-host", "--cache-dir", "--timeout", "--retries", "--progress-bar", "--log", "--report"),
    *("-p", "--python", "--upgrade-strategy", "-P", "--upgrade-package", "--reinstall-package"),
    *("-C", "--config-settings", "--config-setting", "--use-feature", "--use-deprecated", "--link-mode"),
    *(
        "--root-user-action",
        "--refresh-package",
        "--prerelease",
        "--exists-action",
        "--only-binary",
        "--no-binary",
    ),
)
_EXTRAS = re.compile(r"(.*?)(\[[\w\s,.-]*\])?")


class Order(NamedTuple):
    requirements: list[str]
    """Without the project itself, but with what its extras need."""
    constraints: list[str]
    options: list[str]
    """For uv."""


def read(arguments: list[str], cwd: Path, manifest: ProjectManifest, project: Declared) -> Order:
    try:
        given, rest = _parser().parse_known_args(arguments)
    except argparse.ArgumentError as error:
        raise Blocked(f"The arguments of an install cannot be read: {error}.", "Mend them.") from error
    named = (*given.editable, *(word for word in rest if not word.startswith("-")))
    lines = [_line(word.strip(), cwd, manifest, project) for word in named]
    for file in (cwd / name.strip() for name in given.requirement):
        lines.append("." if file.name == "pyproject.toml" else f"-r {file}")
    extras = list(project.extras) if given.all_extras else given.extra
    lines += [f".[{extra}]" for extra in extras]
    lines += [line for group in given.group for line in manifest.group(group.rpartition(":")[2])]
    options = ["--no-deps"] * given.no_deps + ["--prerelease=allow"] * given.pre
    options += [f"--resolution={given.resolution}"] if given.resolution else []
    options += [f"--find-links={cwd / folder}" for folder in given.find_links if (cwd / folder).is_dir()]
    options += [f"--target={cwd / given.target}"] if given.target else []
    files = [cwd / name.strip() for name in given.constraint if (cwd / name.strip()).is_file()]
    bounds = [entry.requirement for file in files for entry in requirements_file.read(file)]
    return Order(
        without_itself(development.spell_out(lines, manifest, project), project),
        [str(bound) for bound in bounds if bound and not project.is_self(bound)],
        options,
    )


def without_itself(lines: list[str], project: Declared) -> list[str]:
    return [str(needed) for needed in declared.requirements(lines) if not project.is_self(needed)]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    repeated = (
        *(("-e", "--editable"), ("-r", "--requirement", "--requirements"), ("-f", "--find-links")),
        *(("-c", "--constraint", "--constraints"), ("--group",), ("--extra",)),
    )
    for names in repeated:
        parser.add_argument(*names, action="append", default=[])
    for flag in ("--no-deps", "--pre", "--all-extras", "-v", "-q", "-U", "-I"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--resolution")
    parser.add_argument("-t", "--target")
    parser.add_argument(*_IGNORED_WITH_A_VALUE, dest="ignored")
    return parser


def _line(word: str, cwd: Path, manifest: ProjectManifest, project: Declared) -> str:
    """Returns one argument as a line of a list of dependencies."""
    if egg := re.search(r"[#&]egg=([\w.-]+)", word):
        return f"{egg[1]} @ {word}"
    location, extras = found.groups("") if (found := _EXTRAS.fullmatch(word)) else (word, "")
    location = unquote(location.removeprefix("file://")) if location.startswith("file://") else location
    is_a_path = (
        location.startswith(".") or location.endswith((".whl", ".tar.gz", ".zip")) or os.sep in location
    )
    if not is_a_path or " @ " in word or "://" in location:
        if not declared.requirements([word]):
            raise Blocked(f"`{word}` names no package.", "Write it as `NAME @ ADDRESS`.")
        return word
    path = (cwd / location).resolve()
    if not path.is_file():
        return f"./{os.path.relpath(path, manifest.folder)}{extras}"
    name = re.split(r"-(?=\d)", path.name)[0]
    is_its_own = canonicalize_name(name) == canonicalize_name(project.name)
    return f".{extras}" if is_its_own else f"{name}{extras} @ {path.as_uri()}"
