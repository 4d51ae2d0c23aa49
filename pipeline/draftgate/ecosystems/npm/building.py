"""A frozen install, the project's build, and its package manager's own `pack`."""

import re
import shutil
from pathlib import Path

from draftgate.ecosystems.npm import locks, packed_siblings, published_folder, root_build, scripts
from draftgate.ecosystems.npm.manager import REGISTRY_REMEDY, UNREACHABLE, Manager
from draftgate.ecosystems.npm.manifest import PRODUCTION, Package, Workspace
from draftgate.errors import Blocked
from draftgate.policy.settings import Settings
from draftgate.programs.job import Job
from draftgate.programs.process import Completed
from draftgate.source.checkout import Checkout
from draftgate.source.copying import copy_or_link

_STALE = re.compile(r"OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH|LOCKFILE_MISSING_DEPENDENCY|are in sync")
_NOT_FOUND = re.compile(r".*(?:No matching version|is not in (?:this|the npm) registry).*")
_INSTALLED = ".draftgate-installed"


class BuildFailed(Blocked):
    """The project is at fault. Outside the build, that is a gap like any other."""

    def __init__(self, kind: str, where: str, summary: str, remedy: str, detail: str = "") -> None:
        super().__init__(f"{summary}\n{detail}".strip(), remedy)
        self.kind, self.where, self.summary, self.detail = kind, where, summary, detail


class NpmBuilder:
    def __init__(self, job: Job, settings: Settings, manager: Manager, workplace: Checkout) -> None:
        self._job = job
        self._settings = settings
        self._manager = manager
        self._workplace = workplace
        self._workspace = Workspace.of(workplace)
        self._lock = manager.lock

    @property
    def needs_dependencies(self) -> bool:
        """Returns whether building or packing needs the dependencies installed."""
        package = Package.in_folder(self._workplace.project)
        is_bundling = package.fields.keys() & {"bundleDependencies", "bundledDependencies"}
        return bool(
            is_bundling
            or scripts.reached(package, "build", *scripts.ON_PACK)
            or self._workspace.member != "."
            or self._manager.name == "pnpm"
        )

    def install(self) -> None:
        root, name = self._workspace.root, self._manager.name
        # `npm ci` empties these folders, and would follow a committed link out of the clone to do so.
        for entry in self._workplace.files:
            if (
                f"/{entry.path}".endswith("/node_modules")
                and (self._workplace.root / entry.path).is_symlink()
            ):
                (self._workplace.root / entry.path).unlink()
        if (root / "node_modules" / _INSTALLED).exists():
            return
        unlinked = packed_siblings.outside_the_workspace(self._job, self._workplace, name)
        if name == "npm":
            arguments = (
                ["ci", "--include=dev"] if self._lock else ["install", "--include=dev", "--no-package-lock"]
            )
        else:
            frozen = "--frozen-lockfile" if self._lock else "--no-lockfile"
            arguments = ["install", frozen, "--reporter=append-only"]
        done = self._manager.fetch(*arguments, *([] if self._lock else unlinked), cwd=root)
        if unlinked and self._lock and done.ok:
            done = self._manager.fetch("install", "--include=dev", *unlinked, cwd=root)
        if not done.ok:
            self._blame_a_range_on_a_sibling(done)
        if self._lock and _STALE.search(done.output) and not done.ok:
            where = self._lock.relative_to(self._workplace.root).as_posix()
            remedy = f"Run {locks.refresh(name)}, and commit the lock."
            raise BuildFailed(
                "stale-lock", where, "The lock does not match package.json.", remedy, _cause(done)
            )
        # What is locked was once published, so a registry that lacks it is the likelier fault.
        is_absent = self._lock and re.search(r"\bE404|FETCH_404", done.output)
        if done.exit_code is None or (not done.ok and (is_absent or UNREACHABLE.search(done.output))):
            raise Blocked(f"The dependencies could not be installed.\n{_cause(done)}", REGISTRY_REMEDY)
        self._require(done, f"{name} {arguments[0]}", "Mend the dependencies.")
        if allowed := self._settings.npm.scripts:
            done = self._manager.rebuild(allowed, root, self._settings.timeout)
            self._require(done, f"{name} rebuild", "Mend `npm.scripts`.")
        (root / "node_modules").mkdir(exist_ok=True)
        (root / "node_modules" / _INSTALLED).touch()

    def _blame_a_range_on_a_sibling(self, done: Completed) -> None:
        complaints = " ".join(_NOT_FOUND.findall(done.output))
        for folder, name, wanted, version in packed_siblings.refused(self._job, self._workplace):
            if re.search(rf"[\s']{re.escape(name)}[@ ]", complaints):
                raise BuildFailed(
                    "failed",
                    (folder / "package.json").relative_to(self._workplace.root).as_posix(),
                    f"It requires {name}@{wanted}, but this repository has {version}, and the install found "
                    "no other version that would do.",
                    f"Change the requirement so that it admits {version}, or give {name} such a version.",
                    _cause(done),
                )

    def build(self, *, before_packing: bool) -> None:
        """Runs the `build` script, after those of the workspace's packages that this one needs."""
        project, kinds = self._workplace.project, (*PRODUCTION, "devDependencies", "peerDependencies")
        folders = [*self._workspace.local_dependencies(self._workplace, *kinds), project]
        root = self._workspace.root
        if any(root_build.is_needed(root, folder) for folder in folders):
            self._run(root, ["run", "build"], ("build",))
        for folder in folders:
            package = Package.in_folder(folder)
            is_packed = before_packing and folder == project and not published_folder.of(folder, root)
            is_left_to_pack = is_packed and "build" in scripts.reached(package, *scripts.ON_PACK)
            if "build" in package.table("scripts") and not is_left_to_pack:
                self._run(folder, ["run", "build"], ("build",))

    def pack(self, folder: Path, into: Path) -> Path:
        if inner := published_folder.of(folder, self._workspace.root):
            if not (folder / inner / "package.json").is_file():
                message = f"The project publishes {inner}, but the build left no package.json there."
                raise BuildFailed(
                    "failed", "tarball", message, "Let `prepare` or the `build` script write it."
                )
            folder /= inner
        output = self._job.folder("packed", str(len(self._job.commands)))
        # A project's own `ignore-scripts` is meant for its dependencies, and would leave the tarball unbuilt.
        with_scripts = (
            "--ignore-scripts=false" if self._manager.name == "npm" else "--config.ignore-scripts=false"
        )
        self._run(folder, ["pack", with_scripts, "--pack-destination", str(output)], scripts.ON_PACK)
        tarballs = list(output.glob("*.tgz"))
        if len(tarballs) != 1:
            raise BuildFailed("failed", "tarball", "Packing gave no tarball.", "Read logs/build.log.")
        return Path(shutil.move(tarballs[0], into / tarballs[0].name))

    def _run(self, folder: Path, arguments: list[str], started: tuple[str, ...]) -> None:
        if why := scripts.that_may_publish(
            Package.in_folder(folder), *started, members=scripts.members(self._workplace)
        ):
            where = (folder / "package.json").relative_to(self._workplace.root).as_posix()
            remedy = "Move the publishing to a script that neither the build nor packing starts."
            raise BuildFailed("may-publish", where, why, remedy)
        env = self._manager.environment(folder, self._workspace.root, passed=self._settings.env)
        env |= {"SOURCE_DATE_EPOCH": str(self._workplace.commit_time), "HUSKY": "0"}
        done = self._job.run(
            [self._manager.name, *arguments], cwd=folder, env=env, timeout=self._settings.timeout
        )
        remedy = "Mend what it reports. If a dependency needs its install script, name it in `npm.scripts`."
        self._require(
            done, f"{self._manager.name} {' '.join(arguments[: 2 if arguments[0] == 'run' else 1])}", remedy
        )

    def _require(self, done: Completed, what: str, remedy: str) -> None:
        if done.exit_code is None:
            raise Blocked(
                f"`{what}` {done.describe()}.", "Find what it waits for, or raise the `timeout` setting."
            )
        if not done.ok:
            raise BuildFailed("failed", "tarball", f"`{what}` {done.describe()}.", remedy, _cause(done))


def _cause(done: Completed) -> str:
    """Returns the end of the output, without the page of usage that npm adds to an error."""
    before_usage = re.split(r"\n(?:npm \w+!? )?Clean install a project", done.output)[0]
    return done._replace(output=before_usage).tail(10)


def furnish(workplace: Checkout, built_tree: Path) -> None:
    """Gives a copy of the source what the install and the build added to theirs."""

    def add(source: str, target: str) -> None:
        if not Path(target).exists():
            copy_or_link(source, target)

    def there_already(folder: str, names: list[str]) -> list[str]:
        here = workplace.root / Path(folder).relative_to(built_tree)
        return (
            [name for name in names if name == ".git" or (here / name).is_symlink()] if here.exists() else []
        )

    shutil.copytree(
        built_tree, workplace.root, symlinks=True, ignore=there_already, copy_function=add, dirs_exist_ok=True
    )
