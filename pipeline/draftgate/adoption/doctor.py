"""`draftgate doctor`: what would stand in a run's way. It asks no server, and creates nothing."""

import datetime
import functools
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from draftgate import __version__, text
from draftgate.adoption import pin, workflows
from draftgate.adoption.init import pinned_files
from draftgate.advisories import open_source
from draftgate.checks.runtimes import ends
from draftgate.ecosystems import detection
from draftgate.ecosystems.protocol import Ecosystem
from draftgate.errors import GateError
from draftgate.policy import exceptions, file_list
from draftgate.policy.loading import Policy, folder_reader, load_policy
from draftgate.policy.settings import RuntimeSettings
from draftgate.policy.verdict import EXPIRY_WARNING_DAYS
from draftgate.products.subject import Request, Subject
from draftgate.programs import isolation, runtimes
from draftgate.programs.git import Git, require_git
from draftgate.source import tags
from draftgate.source.repository import Repository

OLDEST_GIT = (2, 32)
_LIBRARIES = ("uv", "pip-audit", "twine", "cyclonedx-bom", "detect-secrets", "nox")


class Diagnosis(NamedTuple):
    state: Literal["ok", "warning", "problem"]
    message: str
    remedy: str = ""
    subject: str = ""
    """Empty for that of the part of the examination that makes it."""


_ok = functools.partial(Diagnosis, "ok")
_warning = functools.partial(Diagnosis, "warning")
_problem = functools.partial(Diagnosis, "problem")


def examine(project: Path, advisories: str | None) -> list[Diagnosis]:
    parts = {
        "tools": _tools(),
        "system": _system(),
        "repository": _repository(project),
        "settings": _settings(project),
        "advisories": _advisories(advisories),
        "isolation": _isolation(),
    }
    found: list[Diagnosis] = []
    for subject, part in parts.items():
        try:
            found.extend(seen._replace(subject=seen.subject or subject) for seen in part)
        except GateError as error:
            if all(seen.message != error.message for seen in found):
                found.append(_problem(error.message, error.remedy, subject))
    return found


def _tools() -> Iterator[Diagnosis]:
    yield _ok(f"draftgate {__version__} on Python {platform.python_version()}")
    versions = {
        name: found.version for name in _LIBRARIES for found in [*metadata.distributions(name=name)][:1]
    }
    yield _ok(", ".join(f"{name} {version}" for name, version in versions.items()))
    if missing := [name for name in _LIBRARIES if name not in versions]:
        yield _problem(
            f"{text.some(missing)} is not installed.", "Install draftgate again, with its dependencies."
        )
    require_git()
    said = Git(Path())("version")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        yield _problem(f"{said} is too old.", "Install git 2.32 or later.")
    else:
        yield _ok(said)


def _system() -> Iterator[Diagnosis]:
    if not _allows_long_paths():
        yield _warning(
            "Paths end at 260 characters here, which a run's copy of a deep project may pass.",
            "Turn on Windows' LongPathsEnabled setting, or set TEMP to a folder with a short name.",
        )


def _allows_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        settings = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, settings) as key:
                return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
        except OSError:
            return False
    return True


def _repository(project: Path) -> Iterator[Diagnosis]:
    repository = Repository.open(project)
    git, commit = repository.git, repository.resolve("HEAD")
    name = detection.declared_name(functools.partial(repository.read, commit)) or repository.label
    own, every = git.lines("tag", "--points-at", commit), git.lines("tag")
    tag = tags.choose(own, every, name, repository.prefix, None)
    tagged = f"tagged {tag}" if tag else "with no version tag: a run is a rehearsal"
    yield _ok(f"HEAD is {commit:.12}, {tagged}")
    if changed := repository.uncommitted():
        yield _warning(f"Uncommitted changes are not part of a run: {text.some(changed, 3)}.", "Commit them.")
    if git.path("shallow").is_file():
        yield _problem(
            "The clone is shallow, so its history cannot be scanned.", "Run `git fetch --unshallow --tags`."
        )
    if git.is_partial():
        yield _problem(
            "The clone is partial, so its history cannot be scanned.", "Clone it again without --filter."
        )
    modules = git.lines("config", "--file", ".gitmodules", "--get-regexp", r"\.path$", ok=(0, 1))
    paths = (line.partition(" ")[2] for line in modules)
    if absent := [path for path in paths if not (git.folder / path / ".git").exists()]:
        yield _warning(
            f"A run would have to fetch the submodule {text.some(absent)}.",
            "Run `git submodule update --init --recursive`.",
        )
    if b"filter=lfs" in (repository.read(commit, ".gitattributes") or b"") and not shutil.which("git-lfs"):
        yield _warning(
            "The project uses Git LFS, which is not installed.", "Install it, and run `git lfs fetch`."
        )


def _settings(project: Path) -> Iterator[Diagnosis]:
    policy = load_policy(folder_reader(project))
    listed = f"there is no {file_list.FILE}"
    if policy.file_list is not None:
        listed = f"{file_list.FILE} has {text.count(len(policy.file_list), 'line')}"
    yield _ok(f"valid, with {text.count(len(policy.exceptions.entries), 'exception')}; {listed}")
    yield from _expiries(policy)
    repository = Repository.open(project)
    commit = repository.resolve("HEAD")
    if load_policy(functools.partial(repository.read, commit)).digest != policy.digest:
        yield _warning(
            "A run reads them from the commit, where they differ.",
            "Commit them, or try them with `--policy .`.",
        )
    subject = Subject("check", Request(project, policy=project), repository, commit, policy, Path())
    for unit, member in subject.members.items():
        ecosystem, folder = member.ecosystem, repository.git.folder / member.repository.prefix
        seen = [_ok(f"{ecosystem.name}, with {ecosystem.project.toolchain(folder)}", subject="project")]
        seen += () if ecosystem.is_source else _runtimes(ecosystem, folder, member.settings.runtimes)
        yield from (one._replace(message=f"{unit}: {one.message}") if unit else one for one in seen)
    yield from _workflows(repository, policy)


def _runtimes(ecosystem: Ecosystem, project: Path, settings: RuntimeSettings) -> Iterator[Diagnosis]:
    main = runtimes.identify(ecosystem.runs_on, ecosystem.project.runtime(project))
    promised = ends.Range(main.kind, ecosystem.project.admitted_runtimes(project))
    chosen, missing = ends.choose(promised, main, settings)
    yield _ok("; ".join(map(str, chosen)) or "no other environment is tried", subject="runtimes")
    for untried in missing:
        yield (_problem if settings.strict else _warning)(*untried, "runtimes")


def _expiries(policy: Policy) -> Iterator[Diagnosis]:
    today = datetime.date.today()
    for entry in policy.exceptions.entries:
        if entry.expires and (entry.expires - today).days <= EXPIRY_WARNING_DAYS:
            message = f"{entry} {'expired' if entry.expired(today) else 'expires'} on {entry.expires}."
            yield _warning(
                message, f"Mend the cause, or give it a new date in {exceptions.FILE}.", "exceptions"
            )


def _workflows(repository: Repository, policy: Policy) -> Iterator[Diagnosis]:
    root = repository.git.folder
    contents = pinned_files(root, root / repository.prefix)
    if len(pin.written_in(*contents.values())) > 1:
        yield _warning(
            "The noxfile and the workflows pin different draftgates.",
            "Run `draftgate init --update`.",
            "workflows",
        )
    for path, content in contents.items():
        lacking = [name for name in policy.settings.platforms if f"run-{name}" not in content]
        is_ours = path.name.startswith(workflows.stem(repository.folder) + "-release")
        if is_ours and lacking and "draftgate merge" in content:
            message = f"{path.name} has no run on {text.some(lacking)}, which `platforms` asks for."
            yield _problem(message, "Remove that file, and run `draftgate init` again.", "workflows")


def _advisories(location: str | None) -> Iterator[Diagnosis]:
    open_source(location, 1)
    if not location or "://" in location:
        host = urlsplit(location).hostname if location else "osv.dev"
        yield _ok(f"{host}, which was not asked. `draftgate download-advisories DIR` is for use offline")
    elif not _has_records(Path(location).expanduser()):
        yield _problem(f"{location} has no OSV records.", "`draftgate download-advisories DIR` fetches them.")
    else:
        yield _ok(f"local records in {location}")


def _has_records(path: Path) -> bool:
    files = path.rglob("*") if path.is_dir() else [path]
    return any(file.suffix.lower() in (".json", ".zip", ".yaml", ".yml") for file in files)


def _isolation() -> Iterator[Diagnosis]:
    if why := isolation.why_no_namespace():
        remedy = "Only deterministic lanes need it. On Linux, allow unprivileged user namespaces."
        yield _warning(f"There is no network namespace ({why}), only a guard inside Python and Node.", remedy)
    else:
        yield _ok("a network namespace, with loopback alone")
