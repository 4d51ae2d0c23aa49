"""Installs and tries the tarball on any Node, with any versions of its dependencies."""

import json
import re
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

from draftgate import text
from draftgate.checks.runtimes.ends import Range
from draftgate.checks.runtimes.lab import Installed, Launcher, Setup, Symptom, Unresolvable
from draftgate.checks.runtimes.npm import commands, swapping, symptoms, versions
from draftgate.ecosystems import witness
from draftgate.ecosystems.junit import with_junit
from draftgate.ecosystems.npm import installer, loading, targets
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.manager import Manager
from draftgate.ecosystems.npm.manifest import Package, Workspace
from draftgate.ecosystems.npm.project import NpmProject
from draftgate.ecosystems.npm.published import OnRegistry
from draftgate.ecosystems.protocol import TestRun
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.policy.settings import words
from draftgate.products import BUILD
from draftgate.products.subject import Subject
from draftgate.programs import isolation
from draftgate.programs.job import Job
from draftgate.programs.process import Completed
from draftgate.programs.runtimes import Runtime

_READ_THE_LOG = "Read logs/runtimes.log."
_NO_SUCH_VERSION = re.compile(r"No matching version found for (@?[^@\s]+)@")


class NpmLab:
    runtime_key = "engines.node"
    selects_tests = False

    def __init__(self, step: Step[Subject], main: Runtime) -> None:
        self._subject, self._built, self._main = step.subject, step[BUILD], main
        self._settings = step.subject.settings
        self._environments = NpmEnvironments(self._settings, step.subject.indexes)
        self._tarball = self._built.archive("tarball")
        self._package = package = Package.in_archive(self._tarball)
        self._siblings = self._environments.siblings(step.job, self._built)
        self._direct = versions.from_the_registry(package, self._siblings)
        names = {member.name for member in self._tarball.members}
        self._loads = {
            f"`{load.specifier}` (by `{load.how}`)": load for load in targets.loads(package, names)
        }
        self._commands = commands.probes(self._tarball, package)
        self._test_command = ""
        self.promised = Range("node", package.node_range)
        self.declaration = "tarball!package.json"
        self.extras = sorted(package.optional_peers & self._direct.keys())
        self.has_bounds = any(map(versions.has_lower_bound, self._direct.values()))
        self.locked = versions.locked(NpmProject(self._settings).lock(Workspace.of(self._built.source)))

    def install(self, job: Job, setup: Setup) -> Installed:
        folder, pins = job.folder("user"), dict(setup.pins)
        needed = self._needed(setup)
        beside = {name: pins[name] for name in needed if name in pins}
        beside |= {setup.extra: pins.get(setup.extra, self._direct[setup.extra])} if setup.extra else {}
        # With a version in its key, an override moves only the ranges that admit that version.
        held = {f"{name}@{version}": version for name, version in pins.items() if name not in self._direct}
        npm = self._npm(job, setup.runtime)
        refusal = installer.install(npm, folder, self._tarball, self._siblings, self._settings, beside, held)
        if refusal is None:
            return Installed(setup, job, folder, versions.installed(folder, self._package.name))
        if "gyp" in refusal:
            raise Blocked(f"A native dependency could not be built.\n{refusal}", _READ_THE_LOG)
        raise Unresolvable(refusal)

    def install_lowest(self, job: Job, setup: Setup) -> Installed:
        ranges = {name: self._direct[name] for name in self._needed(setup)}
        ranges = {name: wanted for name, wanted in ranges.items() if versions.has_lower_bound(wanted)}
        written = {name: versions.written_bound(wanted) for name, wanted in ranges.items()}
        pins = {name: written[name] or self._above(job, name, "") for name in ranges}
        for attempt in range(len(pins) + versions.MOST_RETRIES):
            pins = {name: version for name, version in pins.items() if version}
            part = job.part(str(attempt))
            try:
                installed = self.install(part, setup.pinning(pins))
            except Unresolvable:
                said = "\n".join(part.log[-1:])
                if (absent := _NO_SUCH_VERSION.search(said)) and absent[1] in pins:
                    pins[absent[1]] = self._above(job, absent[1], pins[absent[1]])
                    continue
                # Peers may exclude one another's oldest versions.
                named = [name for name in pins if f' {name}@"' in said]
                if not pins:
                    raise
                pins = {name: version for name, version in pins.items() if named and name != named[-1]}
                continue
            taken = installed.versions
            higher = [
                f"{name} {taken[name]} for {written[name]}"
                for name in written
                if written[name] and taken.get(name, written[name]) != written[name]
            ]
            note = (
                f"On {setup.runtime}, not every lower bound has a release that installs. These were taken: "
                f"{text.some(higher, 12)}."
            )
            return installed._replace(notes=[note] if higher else [])
        raise Blocked("Its lower bounds could not be installed.", _READ_THE_LOG)

    def unresolvable_extras(self, job: Job, runtime: Runtime, among: Sequence[str]) -> dict[str, str]:
        """Returns none, since npm installs a package whatever Node it asks for."""
        return {}

    def releases(self, job: Job, name: str, low: str, high: str) -> list[str]:
        return versions.between(self._published(job, name), low, high, self._direct.get(name, "*"))

    def load(self, installed: Installed, only: Collection[str] | None = None) -> list[Symptom]:
        job, folder = installed.job, installed.folder
        env = self._environments.plain_npm(job, self._built.source, installed.setup.runtime.path).environment(
            folder, passed=self._settings.env
        )
        boundary = isolation.offline(self._settings.isolation)
        programs = {probe.file for probe in self._commands.values() if probe.is_the_command}
        # An entry that is a command too would run as it loads.
        names = {
            load: name
            for name, load in self._loads.items()
            if (only is None or name in only) and load.file not in programs
        }
        found = [
            symptoms.of_load(
                names[failure.load], failure.load.file, failure.error, failure.stack, self._package, folder
            )._replace(excuse="It may never be meant to be loaded." * failure.load.is_doubtful)
            for failure in loading.load(job, folder, list(names), env, boundary)
        ]
        own = folder / "node_modules" / self._package.name
        for name, probe in self._commands.items():
            if only is None or name in only:
                done = boundary.run(job, probe.command, cwd=own, env=env, timeout=loading.LOAD_SECONDS)
                if not done.ok:
                    error = symptoms.error_in(done.output)
                    found.append(
                        symptoms.of_load(name, probe.file, error, done.output, self._package, folder)
                    )
        return found

    def is_conditional(self, name: str) -> bool:
        """Returns False, since only what the package offers is loaded."""
        return False

    def branches_on(self, runtime: Runtime) -> bool:
        """Returns False, since `exports` has no condition for a version of Node."""
        return False

    def test(
        self, installed: Installed, launcher: Launcher, only: Sequence[str] = ()
    ) -> tuple[TestRun, list[Symptom]]:
        job, settings = installed.job.part(f"run-{len(installed.job.commands)}"), self._settings.tests
        workplace = self._built.source.copy(job.folder())
        start = launcher(job, workplace)

        def launch(command: list[str], env: dict[str, str]) -> Completed:
            swapping.swap_dependencies(
                workplace, installed.folder, self._package, self._needed(installed.setup)
            )
            return start(command, env)

        node = installed.setup.runtime.path
        result = self._environments.run_tests(job, self._built, node, workplace, settings, launch)
        junit = workplace.project / settings.junit if settings.junit else None
        result = result._replace(counts=with_junit(result.counts, junit))
        self._test_command = result.command
        shipped = {member.name for member in self._tarball.members}
        return result, symptoms.of_tests(result, workplace.project, installed.folder, shipped)

    def of_setup(self, installed: Installed, failed: TestRun, project: Path) -> Symptom | None:
        shipped = {member.name for member in self._tarball.members}
        return next(iter(symptoms.of_tests(failed, project, installed.folder, shipped)), None)

    def witness(self, setup: Setup, name: str) -> str:
        pins = {**({setup.extra: self._direct[setup.extra]} if setup.extra else {}), **dict(setup.pins)}
        node, beside = setup.runtime.path, [f"{name}@{version}" for name, version in pins.items()]
        if setup.for_tests:
            repository = self._subject.repository
            # What a user gets is what a fresh install without the lock gives.
            wanted = [f"{name}@{pins.get(name, self._direct[name])}" for name in self._needed(setup)]
            install = ["npm", "install", "--no-save", "--no-package-lock", "--include=dev", *wanted]
            before = (shlex.join(words(command)) for command in self._settings.tests.setup)
            steps = (shlex.join(install), "npm run build --if-present", *before, self._test_command or "true")
            return witness.in_a_clone(
                repository.git.folder,
                self._subject.commit,
                repository.prefix,
                witness.with_node(node),
                *steps,
            )
        if name in self._commands:
            own = shlex.quote(f"node_modules/{self._package.name}")
            inside = f"cd {own} && {shlex.join(self._commands[name].command)}"
            return witness.in_node(node, self._tarball.path, "sh", "-c", inside, beside=beside)
        command = witness.loading_in_node(*self._loads[name][:2]) if name else ("true",)
        return witness.in_node(node, self._tarball.path, *command, beside=beside)

    def bound(self, name: str, operator: str, version: str) -> str:
        return f'"{name}": "{versions.narrowed(self._direct.get(name, "*"), operator, version)}"'

    def _needed(self, setup: Setup) -> list[str]:
        """Returns the direct dependencies of a setup. The tests keep the peers that their tools have."""
        always = self._package.needs("dependencies")
        peers = {} if setup.for_tests else self._package.needs("peerDependencies")
        return [
            name
            for name in self._direct
            if name in always or name == setup.extra or (name in peers and name not in self.extras)
        ]

    def _npm(self, job: Job, runtime: Runtime) -> Manager:
        """Returns the npm that comes with that Node, since the main one may not run on it."""
        node = runtime.path if any(runtime.path.parent.glob("npm*")) else self._main.path
        return self._environments.plain_npm(job, self._built.source, node)

    def _published(self, job: Job, name: str) -> list[str]:
        asked = Package(f'{{"name": {json.dumps(name)}}}'.encode())
        return [*OnRegistry(self._npm(job, self._main), asked, job.folder("registry")).versions.values()]

    def _above(self, job: Job, name: str, version: str) -> str:
        """Returns the lowest admitted release above that version, or an empty string."""
        return next(iter(versions.between(self._published(job, name), version, "", self._direct[name])), "")
