"""The package managers and node_modules for a Node project's tools, its users and its tests."""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from draftgate.ecosystems import evidence
from draftgate.ecosystems.npm import building, installer, packed_siblings, scripts, testing
from draftgate.ecosystems.npm.building import NpmBuilder
from draftgate.ecosystems.npm.manager import Manager
from draftgate.ecosystems.npm.manifest import PRODUCTION, Package, Workspace
from draftgate.ecosystems.npm.project import NpmProject
from draftgate.ecosystems.protocol import Built, Launch, PlainInstall, TestRun
from draftgate.errors import Blocked
from draftgate.policy.settings import Settings, TestSettings, words
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout

_ON_THE_SOURCE = "The project's tests ran on its source. The tarball itself was only installed and loaded."
_FOR_PYTHON = ' If its tests are in Python, set `ecosystem = "python"` under [tool.draftgate].'
# This is what `npm init` writes.
_NO_TEST = "no test specified"


class NpmEnvironments(NamedTuple):
    settings: Settings
    indexes: IndexSettings

    def tool_environment(
        self, job: Job, checkout: Checkout, built: Built | None, *, named_only: bool = False
    ) -> dict[str, str]:
        scripts.refuse_publishing(checkout, map(words, (*self.settings.prepare, *self.settings.commands)))
        manager = self._furnish(job, checkout, built)
        return self.indexes.network | manager.environment(
            checkout.project, Workspace.of(checkout).root, passed=self.settings.env
        )

    def install_plainly(self, job: Job, built: Built, runtime: Path) -> PlainInstall:
        npm, folder = self.plain_npm(job, built.source, runtime), job.folder("user")
        siblings = self.siblings(job, built)
        refusal = installer.install(npm, folder, built.archive("tarball"), siblings, self.settings)
        return PlainInstall(folder, refusal, list(siblings))

    def run_tests(
        self,
        job: Job,
        built: Built,
        runtime: Path,
        workplace: Checkout,
        settings: TestSettings,
        launch: Launch,
    ) -> TestRun:
        package = Package.in_folder(workplace.project)
        if settings.command is None and _NO_TEST in package.needs("scripts").get("test", _NO_TEST):
            has_python = built.is_snapshot and any(path.endswith(".py") for path in workplace.project_files())
            raise Blocked(
                "The package has no `test` script.",
                f"{_how_to_name_the_tests(workplace)} A project without tests "
                "can waive this check, as with `--waive 'tests=WHY'`." + _FOR_PYTHON * has_python,
            )
        manager = self._furnish(job, workplace, built, runtime, with_its_build=True)
        packed_siblings.link(job, workplace)
        command = [manager.name, "run", "test"] if settings.command is None else words(settings.command)
        scripts.refuse_publishing(workplace, [*map(words, settings.setup), command])
        env = manager.environment(workplace.project, Workspace.of(workplace).root, passed=settings.env)
        script = " && ".join(
            scripts.reached(package, "test").values() if settings.command is None else [shlex.join(command)]
        )
        # Under this name, no measure of coverage takes the probe for the project's code.
        records = job.folder("evidence", "node_modules")
        # Without CI, runners wait for changes or write the snapshots that they should compare with.
        env = testing.watching({"CI": "true"} | env, records, script)
        done = launch(command, env | {evidence.FOLDER: str(records)} if settings.setup else env)
        return TestRun(
            shlex.join(command),
            done,
            testing.counts(done, script, workplace.project, records),
            subject="the source, not the tarball",
            to_start="Start the runner directly, or a plain script with `node --test FILE`,",
            needs="`env`",
            limitations=[] if built.is_snapshot else [_ON_THE_SOURCE],
            is_locked=manager.lock is not None,
        )

    def manager(self, job: Job, checkout: Checkout, node: Path | None = None) -> Manager:
        """Returns the project's own package manager."""
        project, workspace = NpmProject(self.settings), Workspace.of(checkout)
        return Manager(
            job, self.indexes, node or project.runtime(checkout.project), workspace, project.lock(workspace)
        )

    def plain_npm(self, job: Job, checkout: Checkout, node: Path | None = None) -> Manager:
        """Returns npm as a user of the package has it, but for the registries that the project names."""
        indexes = self.indexes.with_npmrc(Workspace.of(checkout).root / ".npmrc")
        return Manager(job, indexes, node or NpmProject(self.settings).runtime(checkout.project))

    def siblings(self, job: Job, built: Built) -> dict[str, Path]:
        """Returns tarballs of the workspace's other packages that this one needs."""
        if job.find_siblings:
            return packed_siblings.needed(job)

        def folders(checkout: Checkout) -> list[Path]:
            needed = Workspace.of(checkout).local_dependencies(checkout, *PRODUCTION, "peerDependencies")
            return [folder for folder in needed if Package.in_folder(folder).publishes]

        if not folders(built.source):
            return {}
        workplace = built.source.copy(job.folder("siblings"))
        builder = NpmBuilder(job, self.settings, self._furnish(job, workplace, built), workplace)
        return {
            Package.in_folder(folder).name: builder.pack(folder, job.folder("siblings"))
            for folder in folders(workplace)
        }

    def _furnish(
        self,
        job: Job,
        workplace: Checkout,
        built: Built | None,
        node: Path | None = None,
        *,
        with_its_build: bool = False,
    ) -> Manager:
        """Gives the workplace its dependencies and what the build made, and returns its package manager."""
        manager, tree = self.manager(job, workplace, node), built.tree if built else None
        # On Windows, packages are linked by junctions, which a copy would follow.
        if tree and sys.platform != "win32":
            building.furnish(workplace, tree)
            return manager
        builder = NpmBuilder(job, self.settings, manager, workplace)
        builder.install()
        if with_its_build or tree:
            builder.build(before_packing=False)
        return manager


def _how_to_name_the_tests(checkout: Checkout) -> str:
    workspace = Workspace.of(checkout)
    if workspace.member == "." or "test" not in Package.in_folder(workspace.root).table("scripts"):
        return "Name the test command in `command` under [tool.draftgate.tests]."
    up = "/".join(".." for _ in Path(workspace.member).parts)
    return (
        f"Name its part of the workspace's tests under [tests] in {checkout.prefix}release/policy.toml. If "
        f'the runner takes a folder, that is `command = "npm --prefix {up} test -- {workspace.member}"`.'
    )
