"""Runs a session, or finds the project's own and runs that."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from draftgate import text
from draftgate.ecosystems.protocol import Built, Launch, TestRun
from draftgate.ecosystems.python import testing
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.installer import uv_for
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.sessions import choosing, desk, is_session
from draftgate.ecosystems.python.sessions.context import Context
from draftgate.ecosystems.python.sessions.inside.acting import NOT_FOUND
from draftgate.ecosystems.python.sessions.supply import Supply, Versions
from draftgate.errors import Blocked
from draftgate.policy.settings import TestSettings
from draftgate.programs import isolation, runtimes
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.process import Completed
from draftgate.programs.uv import VirtualEnv
from draftgate.source.checkout import Checkout

_UNSHOWN = "so nothing shows that the wheel was tested."
_LACKS_A_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")


class Sessions(NamedTuple):
    """The sessions of one copy of the commit."""

    job: Job
    built: Built
    workplace: Checkout
    project: Declared
    settings: TestSettings
    indexes: IndexSettings

    def choose(self, python: Path, isolating: str) -> choosing.Choice:
        job = self.job.part("asking")
        context = self._context(job, VirtualEnv(job.folder("no-venv")), python, is_chosen=True)
        env = job.environment(passed=self.settings.env)
        return choosing.choose(job, context, env, isolation.offline(isolating))

    def run(
        self, command: list[str], venv: VirtualEnv, versions: Versions, launch: Launch, *, is_chosen: bool
    ) -> TestRun:
        """Raises Blocked if the session could not test the wheel, unless a test failed."""
        job = self.job.part("session")
        context = self._context(job, venv, venv.python, is_chosen=is_chosen)
        uv, manifest = (
            uv_for(job, self.indexes, self.workplace.project),
            ProjectManifest(self.workplace.project),
        )
        supply = Supply(uv, venv, self.built, manifest, self.project, versions, is_chosen=is_chosen)
        stand_in = testing.StandIns(desk.set_up(context), str(context.stand_ins))

        def launch_with_the_desk(command: list[str], env: dict[str, str]) -> Completed:
            with desk.serving(context, supply):
                return launch(command, env | {"PATH": f"{context.stand_ins}{os.pathsep}{env['PATH']}"})

        result = testing.run(
            job, self.built, self.workplace, venv, command, self.settings, launch_with_the_desk, stand_in
        )
        if not result.counts or not result.counts.failed:
            self._refuse_doubt(result, supply, venv)
        repeat = result.repeat and result.repeat._replace(requirements=supply.requested)
        return result._replace(is_a_session=is_session(command), repeat=repeat)

    def _refuse_doubt(self, result: TestRun, supply: Supply, venv: VirtualEnv) -> None:
        name = f"`{result.command}`"
        if supply.obstacle and not result.done.ok:
            raise Blocked(f"{name} could not run. {supply.obstacle.message}", supply.obstacle.remedy)
        if not result.done.ok and re.search(r"No module named '?_draftgate_pytest", result.done.output):
            message = f"{name} starts pytest in an environment of its own, {_UNSHOWN}"
            raise Blocked(message, "Let it use the `python` on PATH, or start the runner in `tests.command`.")
        if altered := testing.altered(self.built, venv):
            message = f"{name} changed or removed the installed {text.some(altered, 3)}, {_UNSHOWN}"
            raise Blocked(message, "Let it install the project with pip or uv alone.")

    def _context(self, job: Job, venv: VirtualEnv, python: Path, *, is_chosen: bool) -> Context:
        archives = [] if self.built.is_snapshot else [self.built.archive("wheel")]
        archives += [archive for archive in self.built.archives if archive.role == "sdist"]
        return Context(
            str(job.folder("desk")),
            str(self.workplace.project),
            str(venv.root),
            str(python),
            list(runtimes.identify("python", python).numbers),
            [str(archive.path) for archive in archives],
            is_chosen,
        )


def why_it_never_tested(result: TestRun, own_modules: set[str]) -> str:
    """Returns why a session says nothing about the tests, or an empty string if any may have failed."""
    counts, origins = result.counts, result.origins
    if counts and counts.failed:
        lacking = [_LACKS_A_MODULE.match(raised.error) for raised in result.raised.values()]
        modules = {found[1] for found in lacking if found}
        were_only_collected = not counts.passed and not any("::" in name for name in counts.failed)
        if were_only_collected and lacking and all(lacking) and modules.isdisjoint(own_modules):
            return f"It does not install {text.some(sorted(modules))}, which the tests import."
        return ""
    if result.done.exit_code == NOT_FOUND:
        return "One of its programs was not found."
    if result.done.ok and origins and origins.replacing:
        return "It runs the source in place of the wheel."
    if result.done.exit_code is None or (counts and counts.passed):
        return ""
    # A runner that we do not know may have failed, if it got as far as the package.
    if not result.done.ok and not counts and origins and (origins.from_wheel or origins.replacing):
        return ""
    return f"It {result.done.describe()}, and no test gave a result."
