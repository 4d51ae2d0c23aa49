"""The virtual environments for a Python project's tools, its users and its tests."""

import functools
import shlex
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from draftgate.ecosystems.failed_setup import SetupFailed
from draftgate.ecosystems.protocol import Built, Launch, PlainInstall, TestRun
from draftgate.ecosystems.python import (
    application,
    declared,
    development,
    distribution,
    django,
    expected_siblings,
    locks,
    sessions,
    test_plan,
    testing,
)
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.installer import install_as_a_user, install_wheel, uv_for
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.project import PythonProject
from draftgate.ecosystems.python.sessions import choosing, running
from draftgate.ecosystems.python.sessions.choosing import Choice
from draftgate.ecosystems.python.sessions.running import Sessions
from draftgate.ecosystems.python.sessions.supply import Versions
from draftgate.errors import Blocked
from draftgate.policy.settings import Settings, TestSettings, words
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.uv import InstallFailed, VirtualEnv, toolchains
from draftgate.source.checkout import Checkout


class PythonEnvironments(NamedTuple):
    settings: Settings
    indexes: IndexSettings

    def tool_environment(
        self, job: Job, checkout: Checkout, built: Built | None, *, named_only: bool = False
    ) -> dict[str, str]:
        manifest = ProjectManifest(checkout.project)
        project = declared_anywhere(manifest, built)
        if self.settings.tools is None and not named_only:
            tools = test_plan.tool_requirements(manifest, project)
        else:
            tools = development.spell_out(self.settings.tools or [], manifest, project)
        tools += map(str, project.with_extras(()))
        tools += (one.name for one in job.siblings() if one.is_needed and one.language == "python")
        runtime = PythonProject(self.settings).runtime(checkout.project)
        remedy = "List the ones that are needed in the `tools` setting."
        venv = self._filled(job, runtime, checkout, built, tools, "The project's tools", remedy)
        env = job.environment(programs=venv.programs, passed=self.settings.env)
        # The commands of a project with a front end run npm.
        if any(PurePosixPath(entry.path).name == "package.json" for entry in checkout.files):
            env |= self.indexes.npm.variables(Path(env["HOME"], ".npmrc"), with_credentials=False)
        return self.indexes.network | toolchains() | env

    def install_plainly(self, job: Job, built: Built, runtime: Path) -> PlainInstall:
        uv = uv_for(job, self.indexes, built.source.project)
        venv = uv.create("venv", runtime)
        try:
            install_as_a_user(uv, venv, built, [])
        except InstallFailed as error:
            if not error.unsatisfiable and "Failed to install" not in error.said:
                raise
            return PlainInstall(venv.root, error.said)
        return PlainInstall(venv.root)

    def run_tests(
        self,
        job: Job,
        built: Built,
        runtime: Path,
        workplace: Checkout,
        settings: TestSettings,
        launch: Launch,
    ) -> TestRun:
        def run(job: Job, settings: TestSettings, *, is_chosen: bool = False) -> TestRun:
            command, needed = self.plan_tests(job, built, workplace, settings)
            remedy = "List them in `dependencies` under [tool.draftgate.tests], or choose another `python`."
            venv = self._filled(job, runtime, workplace, built, needed, "The test dependencies", remedy)
            if sessions.needs_stand_ins(command, settings.setup):
                versions = Versions(functools.partial(self.pins, job, workplace))
                own = self.sessions(job, built, workplace, settings)
                result = own.run(command, venv, versions, launch, is_chosen=is_chosen)
            else:
                result = testing.run(job, built, workplace, venv, command, settings, launch)
            return result._replace(
                is_locked=bool(locks.find(_declaring_part(workplace, built).project, workplace.root))
            )

        if settings.command is not None:
            return run(job, settings)
        choice = Choice()
        if may_be_chosen(settings, workplace):
            choice = self.sessions(job, built, workplace, settings).choose(runtime, self.settings.isolation)
        why_not = choice.why_not
        if choice.command:
            try:
                result = run(job.part("chosen"), replace(settings, command=[*choice.command]), is_chosen=True)
                if not (why := running.why_it_never_tested(result, _top_modules(built))):
                    return result
                why_not = f"`{result.command}` could not run. {why}"
            except SetupFailed as error:
                # The session installs its packages only after the setup, and the default has them before.
                if not error.lacks_a_package:
                    raise
                why_not = f"`{error.run.command}` lacks a package before the project's session has run."
            except Blocked as error:
                why_not = error.message.partition("\n")[0]
                job.note(error.message)
        others = [*choice.offered, *choosing.targets(ProjectManifest(workplace.project))]
        if home := django.home(workplace.project, workplace.project_files()):
            others.append(shlex.join(django.test_command(home)))
        notices = [f"{why_not} So the default test command was used."] if why_not else []
        result = run(job, settings)
        return result._replace(others=[other for other in others if other != result.command], notices=notices)

    def sessions(self, job: Job, built: Built, workplace: Checkout, settings: TestSettings) -> Sessions:
        project = declared_anywhere(ProjectManifest(workplace.project), built)
        return Sessions(job, built, workplace, project, settings, self.indexes)

    def plan_tests(
        self, job: Job, built: Built, workplace: Checkout, settings: TestSettings
    ) -> tuple[list[str], list[str]]:
        """Returns the test command, and all that it needs beside the wheel."""
        manifest = ProjectManifest(workplace.project)
        own_files, part = workplace.project_files(), _declaring_part(workplace, built)
        declaring = ProjectManifest(part.project)
        project = declared_anywhere(declaring, built)
        if settings.command is None and (
            own := test_plan.of_django(manifest.folder, own_files, part.project)
        ):
            command = own
        elif settings.command is None:
            submodules = (
                path.removeprefix(workplace.prefix)
                for path in (*workplace.submodules, *workplace.nested)
                if path.startswith(workplace.prefix)
            )
            command = test_plan.default_command(manifest, own_files, submodules)
        else:
            command = words(settings.command)
        if settings.dependencies is None and sessions.furnishes_itself(command):
            needed = list[str]()
        elif settings.dependencies is None:
            needed, place = test_plan.requirements(declaring, project, part.project_files(), command)
            job.note(f"Test dependencies were found in: {place}")
            has_a_runner = "unittest" in command or (settings.command is None and "pytest" not in command)
            needed += [] if has_a_runner else ["pytest"]
            needed += expected_siblings.requirements(job, workplace)
        else:
            needed = development.spell_out(settings.dependencies, manifest, project)
            needed += ["pytest"] if "pytest" in command and not sessions.furnishes_itself(command) else []
        wanted = declared.requirements([*needed, *project.with_extras(())])
        return command, [str(requirement) for requirement in wanted if not project.is_self(requirement)]

    def _filled(
        self,
        job: Job,
        runtime: Path,
        checkout: Checkout,
        built: Built | None,
        needed: list[str],
        what: str,
        remedy: str,
    ) -> VirtualEnv:
        """Returns a new environment with the wheel, if there is one, and the `needed` packages."""
        uv = uv_for(job, self.indexes, checkout.project)
        venv, pins = uv.create("own-venv", runtime), self.pins(job, _declaring_part(checkout, built), needed)
        if built and not built.is_snapshot:
            install_wheel(uv, venv, built, needed, what=what, remedy=remedy, constraints=pins)
        else:
            uv.install(venv, needed, what=what, remedy=remedy, constraints=pins)
        return venv

    def pins(self, job: Job, checkout: Checkout, wanted: list[str]) -> list[str]:
        """Returns the lock's versions, but for packages that are asked for in another version."""
        found = locks.find(checkout.project, checkout.root)
        if not found:
            return []
        path = next((path for path in found if path.name in self.settings.audit.sources), found[0])
        job.note(f"Versions come from {path.name}.")
        return locks.constraints(
            locks.read(path), ProjectManifest(checkout.project).name or "", declared.requirements(wanted)
        )


def may_be_chosen(settings: TestSettings, workplace: Checkout) -> bool:
    """Returns whether the settings leave it to the project to say how it is tested, and it may do so."""
    is_open = settings.command is None and settings.dependencies is None and not settings.junit
    return is_open and bool(choosing.tools_of(ProjectManifest(workplace.project)))


def _top_modules(built: Built) -> set[str]:
    paths = () if built.is_snapshot else distribution.installed_paths(built.archive("wheel"))
    return {module.partition(".")[0] for module in distribution.modules(paths)}


def declared_anywhere(manifest: ProjectManifest, built: Built | None) -> Declared:
    """Returns the declared dependencies. An application may have nothing but a requirements file."""
    if project := distribution.declared_in(manifest, built):
        is_elsewhere = not (project.dependencies or manifest.builds_a_package)
        return (
            project._replace(dependencies=application.listed_in(manifest).dependencies)
            if is_elsewhere
            else project
        )
    return (
        Declared(manifest.name or "", "", [], {})
        if manifest.declares_a_package
        else application.listed_in(manifest)
    )


def _declaring_part(checkout: Checkout, built: Built | None) -> Checkout:
    return application.declaring_part(checkout) if built and built.is_snapshot else checkout
