"""Installs and tries the wheel on any Python, with any versions of its dependencies."""

import functools
import posixpath
import shlex
import threading
from collections.abc import Collection, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from draftgate.checks.runtimes.ends import Range
from draftgate.checks.runtimes.lab import Installed, Launcher, Setup, Symptom, Unresolvable
from draftgate.checks.runtimes.python import commands, versions
from draftgate.checks.runtimes.python.symptoms import Diagnosis
from draftgate.checks.runtimes.python.versions import Lowering
from draftgate.checks.runtimes.python.wheels import Wheels
from draftgate.ecosystems import witness
from draftgate.ecosystems.protocol import Built, Launch, Repetition, TestRun
from draftgate.ecosystems.python import declared, distribution, loading, sessions, testing
from draftgate.ecosystems.python.environments import PythonEnvironments, may_be_chosen
from draftgate.ecosystems.python.installer import install_wheel, uv_for, wheel_requirement
from draftgate.ecosystems.python.published import on_index
from draftgate.ecosystems.python.sessions.supply import Versions
from draftgate.ecosystems.python.simple_index import IndexClient
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.policy.settings import words
from draftgate.products import BUILD, CASES
from draftgate.products.subject import Subject
from draftgate.programs import bytecode, isolation
from draftgate.programs.job import Job
from draftgate.programs.runtimes import Runtime
from draftgate.programs.uv import InstallFailed, Uv, VirtualEnv
from draftgate.source.checkout import Checkout

_READ_THE_LOG = "Read logs/runtimes.log."


class PythonLab:
    runtime_key = "requires-python"

    def __init__(self, step: Step[Subject], main: Runtime) -> None:
        self._subject, self._job, self._built = step.subject, step.job, step[BUILD]
        self._step, self._settings = step, step.subject.settings
        self._repetitions: dict[Runtime, Repetition] = {}
        self._environments = PythonEnvironments(self._settings, step.subject.indexes)
        wheel = self._built.archive("wheel")
        self._project = distribution.declared_by(wheel)
        self._wheels = Wheels(step)
        self._diagnosis = Diagnosis(wheel, self._project)
        self._diagnoses = {wheel: self._diagnosis}
        self.promised = Range("python", self._project.requires_python)
        self.declaration = "wheel!METADATA"
        self.extras = sorted(self._project.feature_extras(), key=lambda extra: len(self._needs([extra])))
        self.has_bounds = any(map(versions.lower_bound, self._needs(self.extras)))
        self.locked = versions.applying(self._environments.pins(step.job, self._built.source, []), main)

    @property
    def selects_tests(self) -> bool:
        return (
            bool(self._plan[0])
            and commands.is_pytest(self._plan[0])
            and not sessions.needs_stand_ins(self._plan[0], self._settings.tests.setup)
        )

    def install(self, job: Job, setup: Setup) -> Installed:
        built, needed = self._wheels.for_setup(job, setup), self._requirements(setup)
        uv = self._uv(job)
        venv = uv.create("venv", setup.runtime.path)
        pins = [f"{name}=={version}" for name, version in setup.pins]
        what = "The test tools" if setup.for_tests else "Its dependencies"
        try:
            install_wheel(
                uv, venv, built, [*map(str, needed)], what=what, remedy=_READ_THE_LOG, constraints=pins
            )
        except InstallFailed as error:
            if error.unsatisfiable and not setup.for_tests:
                raise Unresolvable(error.said) from error
            # With all that uv said, from which a build that failed can be told.
            raise Blocked(f"{what} could not be installed.\n{error.output}", _READ_THE_LOG) from error
        return Installed(
            setup, job, venv.root, versions.installed(venv, self._needs(self.extras), built.name)
        )

    def install_lowest(self, job: Job, setup: Setup) -> Installed:
        built = self._wheels.for_setup(job, setup)
        production = self._needs(self.extras if setup.for_tests else [setup.extra])
        if not any(map(versions.lower_bound, production)):
            return self.install(job, setup)
        lowering = Lowering(self._uv(job), setup.runtime, self._requirements(setup), wheel_requirement(built))
        try:
            lowering.begin(versions.without_tools(production) if setup.for_tests else production)
        except InstallFailed:
            return self.install(job, setup)
        for attempt in range(versions.MOST_ATTEMPTS):
            try:
                pins = lowering.pins()
                installed = self.install(job.part(str(attempt)), setup.pinning(pins))
                return installed._replace(notes=list(lowering.notes(installed.versions)))
            except Blocked as error:
                if not lowering.avoid(error.output if isinstance(error, InstallFailed) else error.message):
                    break
        raise Blocked("Its lower bounds could not be installed.", _READ_THE_LOG)

    def unresolvable_extras(self, job: Job, runtime: Runtime, among: Sequence[str]) -> dict[str, str]:
        def refusal(extras: Sequence[str]) -> str | None:
            needed = [str(needed) for needed in self._needs(extras) if not needed.url]
            own = wheel_requirement(self._wheels.for_setup(job, Setup(runtime)))
            try:
                self._uv(job).choose(needed, runtime.path, overrides=[own])
            except InstallFailed as error:
                return error.said if error.unsatisfiable else ""
            return None

        if len(among) > 1 and refusal(among) is None:
            return {}
        return {extra: said for extra in among if (said := refusal([extra]))}

    def releases(self, job: Job, name: str, low: str, high: str) -> list[str]:
        client = IndexClient(self._uv(job).locations(), self._subject.indexes)
        oldest, newest = sorted((Version(low), Version(high)))
        between = sorted(
            one for one in on_index(client, name) if oldest < one < newest and not one.is_prerelease
        )
        return [*map(str, between if Version(low) < Version(high) else reversed(between))]

    def load(self, installed: Installed, only: Collection[str] | None = None) -> list[Symptom]:
        venv, job = VirtualEnv(installed.folder), installed.job
        diagnosis = self._diagnosis_of(installed.setup)
        targets = [target for name, target in diagnosis.targets.items() if only is None or name in only]
        env = job.environment(programs=venv.programs, passed=self._settings.env)
        failures = loading.load(job, venv, targets, env, isolation.offline(self._settings.isolation))
        bytecode.keep(venv.site_packages)
        return [diagnosis.of_load(failure, venv) for failure in failures]

    def is_conditional(self, name: str) -> bool:
        return self._diagnosis.is_conditional(name)

    def branches_on(self, runtime: Runtime) -> bool:
        return self._diagnosis.branches_on(runtime)

    def test(
        self, installed: Installed, launcher: Launcher, only: Sequence[str] = ()
    ) -> tuple[TestRun, list[Symptom]]:
        job, venv = installed.job.part(f"run-{len(self._job.commands)}"), VirtualEnv(installed.folder)
        workplace, built = (
            self._built.source.copy(job.folder()),
            self._wheels.for_setup(job, installed.setup),
        )
        launch = launcher(job, workplace)
        if not self._plan[0] or sessions.needs_stand_ins(self._plan[0], self._settings.tests.setup):
            result = self._run_session(job, built, workplace, installed, launch)
        else:
            command = commands.going_on(commands.selecting(self._plan[0], only))
            result = testing.run(job, built, workplace, venv, command, self._settings.tests, launch)
        return result, self._diagnosis.of_tests(result, venv, installed.versions)

    def of_setup(self, installed: Installed, failed: TestRun, project: Path) -> Symptom | None:
        return self._diagnosis.of_setup(failed, VirtualEnv(installed.folder), installed.versions)

    def _run_session(
        self, job: Job, built: Built, workplace: Checkout, installed: Installed, launch: Launch
    ) -> TestRun:
        # A session that builds the project expects both kinds of archive.
        sdists = (archive for archive in self._built.archives if archive.role == "sdist")
        built = built._replace(archives=(*built.archives, *sdists))
        own, runtime = (
            self._environments.sessions(job, built, workplace, self._settings.tests),
            installed.setup.runtime,
        )
        command, is_chosen = self._plan[0], not self._plan[0]
        if is_chosen and not (command := [*own.choose(runtime.path, self._settings.isolation).command]):
            raise Blocked("The project has no test session for that Python.", "Add that Python to it.")
        # The session's own bounds and the lock would take the dependencies away from this end.
        free = Versions(adapt=lambda wanted: versions.unheld(wanted, self._needs(self.extras), wholly=True))
        result = own.run(
            command, VirtualEnv(installed.folder), free, commands.launching_on(launch), is_chosen=is_chosen
        )
        if result.repeat:
            self._repetitions[runtime] = result.repeat
        return result

    def witness(self, setup: Setup, name: str) -> str:
        archive, pins = self._wheels.given_to(setup), dict(setup.pins)
        beside = [f"{name}=={version}" for name, version in pins.items()]
        if not setup.for_tests:
            code = self._diagnosis_of(setup).targets[name].statement if name else "pass"
            extras = [setup.extra] if setup.extra else []
            return witness.in_python(setup.runtime.path, archive, "-c", code, extras=extras, beside=beside)
        own = {str(needed) for needed in self._needs([])}
        tools = [str(needed) for needed in self._requirements(setup) if str(needed) not in own]
        ran = self._repetitions.get(setup.runtime, Repetition(self._plan[0], ".", {}))
        command = commands.selecting(
            ran.command, [name] if ran.folder == "." and name[:1] not in ("", "`") else []
        )
        command = ["env", *map("=".join, ran.variables.items()), *command] if ran.variables else command
        repository = self._subject.repository
        folder = posixpath.normpath(repository.prefix + ran.folder).removeprefix(".")
        if steps := [shlex.join(words(step)) for step in self._settings.tests.setup]:
            steps += [shlex.join(["cd", f"./{ran.folder}"]), shlex.join(command)] if command else []
            command, folder = ["sh", "-c", " && ".join(steps)], repository.prefix
        run = witness.with_uv(setup.runtime.path, [str(archive), *tools, *ran.requirements, *beside], command)
        return witness.in_a_clone(repository.git.folder, self._subject.commit, folder, run)

    def bound(self, name: str, operator: str, version: str) -> str:
        own = (needed for needed in self._needs(self.extras) if canonicalize_name(needed.name) == name)
        return declared.with_bound(next(own, Requirement(name)), operator + version)

    @functools.cached_property
    def _plan(self) -> tuple[list[str], list[str]]:
        """The test command and what it needs. With no command, each end asks for the project's session."""
        job = self._job.part(f"plan-{threading.get_ident()}")
        settings, source = self._settings.tests, self._built.source
        # Only the main run shows whether the project's own session works.
        cases = self._step.get(CASES) if may_be_chosen(settings, source) else None
        if cases and cases.were_run_by_a_session:
            return [], [*map(str, self._project.with_extras(()))]
        return self._environments.plan_tests(job, self._built, source, settings)

    def _diagnosis_of(self, setup: Setup) -> Diagnosis:
        """Each given wheel has compiled modules of its own."""
        wheel = self._wheels.named(setup)
        return (
            self._diagnoses.setdefault(wheel, Diagnosis(wheel, self._project)) if wheel else self._diagnosis
        )

    def _needs(self, extras: Sequence[str]) -> list[Requirement]:
        return self._project.with_extras(extras, production=True)

    def _requirements(self, setup: Setup) -> list[Requirement]:
        if not setup.for_tests:
            return self._needs([setup.extra])
        return versions.unheld(declared.requirements(self._plan[1]), self._needs(self.extras))

    def _uv(self, job: Job) -> Uv:
        return uv_for(job, self._subject.indexes, self._built.source.project)
