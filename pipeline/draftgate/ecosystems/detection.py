"""Which ecosystem a project belongs to, and whether it is released as a package or as source."""

import functools
import posixpath
import re
from pathlib import Path

from draftgate import text
from draftgate.ecosystems import source_release
from draftgate.ecosystems.npm import adapter as npm
from draftgate.ecosystems.npm import locks as npm_locks
from draftgate.ecosystems.npm import relations as npm_relations
from draftgate.ecosystems.npm.manifest import FILE, Package
from draftgate.ecosystems.protocol import Ecosystem, Relations
from draftgate.ecosystems.python import adapter as python
from draftgate.ecosystems.python import locks
from draftgate.ecosystems.python import relations as python_relations
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.project import MANIFESTS, REQUIREMENTS
from draftgate.errors import UsageError
from draftgate.policy.loading import Reader
from draftgate.policy.settings import Settings
from draftgate.programs.index import IndexSettings
from draftgate.source.repository import Repository

ECOSYSTEMS = {"python": python.ecosystem, "npm": npm.ecosystem}
RELATIONS: dict[str, Relations] = {"python": python_relations, "npm": npm_relations}
PACKAGE_MANIFESTS = (*MANIFESTS, FILE)
DECLARATIONS = (*MANIFESTS, "setup.cfg", "Pipfile", FILE)
_OFFERS = {"exports", "bin", "files", "module", "types", "typings", "browser", "style", "publishConfig"}
# `npm init` makes `main` of whatever script lies beside it.
_TOOL_SETTINGS = re.compile(r"(?i)\..*|.*\.(?:config|conf|mix)\.\w+|(?:gulp|grunt)file\..*")
_ONLY_TOOLING = (
    "package.json offers nothing to import or to run, so the Python package is released. To release the npm "
    'package, set `ecosystem = "npm"`.'
)


def declared_name(read: Reader) -> str | None:
    return ProjectManifest.of_commit(read).name or Package(read(FILE)).name or None


def ecosystem_of_lock(lock: Path, settings: Settings, index: IndexSettings) -> Ecosystem:
    if lock.name in npm_locks.UNSUPPORTED:
        raise _unsupported(npm_locks.UNSUPPORTED[lock.name])
    return ECOSYSTEMS["npm" if npm_locks.is_one(lock) else "python"](settings, index)


def ecosystem_of(
    repository: Repository,
    commit: str,
    settings: Settings,
    index: IndexSettings,
    *,
    runs_its_code: bool = True,
) -> Ecosystem:
    read, names = functools.partial(repository.read, commit), set(repository.names(commit))
    manifest, package = ProjectManifest.of_commit(read), Package(read(FILE) if FILE in names else None)
    publishes = {"python": manifest.builds_a_package, "npm": package.publishes}
    if settings.version_from == "tag" and package.name and not package.is_private:
        publishes["npm"] = True
    is_tooling = (
        all(publishes.values()) and settings.ecosystem is None and not _offers_something(package, names)
    )
    publishes["npm"] &= not is_tooling
    # A Django site's package.json is that of its front end, though `npm init` does not make it private.
    is_a_site = manifest.is_a_django_site and settings.ecosystem is None
    publishes["npm"] &= not is_a_site or _offers_something(package, names)
    python_files = sorted(names & {*locks.TOOLS, REQUIREMENTS}) or (
        ["pyproject.toml"] if manifest.declares_a_package else []
    )
    if all(publishes.values()) and settings.ecosystem is None and runs_its_code:
        raise UsageError(
            "This folder has both a Python package and an npm package.",
            'Say which one this run releases, with `ecosystem = "python"` or `"npm"` in the settings.',
        )
    by_files = "npm" if FILE in names and not python_files and not is_a_site else "python"
    detected = next((name for name, does in publishes.items() if does), by_files)
    chosen = settings.ecosystem or detected
    if chosen == "npm" and runs_its_code:
        _refuse_other_managers(repository, commit)
    inner = ECOSYSTEMS[chosen](settings, index)
    if publishes[chosen] and settings.kind != "source":
        return inner._replace(notices=[_ONLY_TOOLING] * is_tooling)

    paths = repository.git.records(
        "ls-tree", "-r", "-z", "--name-only", commit, "--", f":(literal)./{repository.prefix}"
    )
    others = sorted(
        {posixpath.dirname(path) or "." for path in paths if posixpath.basename(path) in PACKAGE_MANIFESTS}
        - {repository.folder}
    )
    if settings.kind != "package":
        notices = [] if settings.kind else [_source_notice(chosen, manifest, package, others)]
        return source_release.ecosystem(inner, settings.snapshot, repository.label)._replace(notices=notices)
    if chosen == "npm" and package.fields.get("private"):
        raise UsageError(
            "The package is `private`, so it can be released as a source snapshot only.",
            'Set `kind = "source"`, or remove `private`.',
        )
    raise UsageError(
        f"Commit {commit:.12} has no package to build in {repository.prefix or 'its top folder'}.",
        f"Name the project's folder with --project: {text.some(others)}."
        if others
        else 'Commit a pyproject.toml or a package.json, or set `kind = "source"`.',
    )


def offers_an_npm_package(repository: Repository, commit: str) -> bool:
    return _offers_something(Package(repository.read(commit, FILE)), set(repository.names(commit)))


def _offers_something(package: Package, names: set[str]) -> bool:
    """Returns whether a package.json is for users, and does not just list tools and scripts."""
    main = posixpath.normpath(package.string("main") or "index.js")
    is_leftover = (main == "index.js" and main not in names) or _TOOL_SETTINGS.fullmatch(main)
    return package.is_malformed or not is_leftover or bool(package.fields.keys() & _OFFERS)


def _source_notice(chosen: str, manifest: ProjectManifest, package: Package, others: list[str]) -> str:
    """Returns why no package is released, for a user who did not ask for a snapshot."""
    if chosen == "npm" and package.fields.get("private"):
        why = "package.json is `private`"
    elif chosen == "npm":
        why = "package.json lacks a name or a version"
    elif manifest.is_a_django_site:
        why = "manage.py marks the project as an application"
    elif manifest.declares_a_package:
        why = "the settings or the lock of uv or Poetry mark the project as an application"
    else:
        why = "no pyproject.toml or setup.py in this folder declares a package"
    choices = "name its folder with --project, or several in the `packages` setting"
    elsewhere = f" For a package, {choices}: {text.some(others)}." if others else ""
    return (
        f"This release is a source snapshot, because {why}. No package is built or checked, not even one "
        f'that a script generates. If that is right, set `kind = "source"`.{elsewhere}'
    )


def _refuse_other_managers(repository: Repository, commit: str) -> None:
    """Refuses all but npm and pnpm. The nearest folder that names a manager, or has a lock file, decides."""
    parts = repository.prefix.split("/")[:-1]
    for depth in range(len(parts), -1, -1):
        folder = repository._replace(prefix="".join(f"{part}/" for part in parts[:depth]))
        names = set(folder.names(commit))
        named = Package(folder.read(commit, FILE)).string("packageManager").partition("@")[0]
        if named in ("npm", "pnpm") or (not named and names.intersection(npm_locks.NAMES)):
            return
        if other := named.capitalize() or next(
            (npm_locks.UNSUPPORTED[name] for name in sorted(names & npm_locks.UNSUPPORTED.keys())), ""
        ):
            raise _unsupported(other)


def _unsupported(manager: str) -> UsageError:
    return UsageError(
        f"This project uses {manager}. draftgate supports npm and pnpm, and will not guess at another's "
        f"results.",
        "Move to one of those. `draftgate scan` and `draftgate snapshot` work with any project.",
    )
