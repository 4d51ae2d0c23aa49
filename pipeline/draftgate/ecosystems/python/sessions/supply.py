"""Does a session's installs with our installer. Whatever it asks for of the project, it gets the wheel."""

from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import declared, development, test_plan
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.import_names import may_provide
from draftgate.ecosystems.python.installer import wheel_requirement
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.sessions import install_arguments
from draftgate.ecosystems.python.sessions.install_arguments import Order
from draftgate.errors import Blocked
from draftgate.programs.uv import InstallFailed, Uv, VirtualEnv

_REMEDY = "Mend the session, or name another in `command` under [tool.draftgate.tests]."


class Versions(NamedTuple):
    """How an environment's versions are chosen."""

    pins: Callable[[list[str]], list[str]] = lambda _: []
    """Gives the lock's versions for a request."""
    adapt: Callable[[list[Requirement]], list[Requirement]] = lambda wanted: wanted


class Supply:
    def __init__(
        self,
        uv: Uv,
        venv: VirtualEnv,
        built: Built,
        manifest: ProjectManifest,
        project: Declared,
        versions: Versions,
        *,
        is_chosen: bool,
    ) -> None:
        self._uv, self._venv, self._built = uv, venv, built
        self._manifest, self._project, self._versions = manifest, project, versions
        self._is_chosen = is_chosen
        self._own = [] if built.is_snapshot else [wheel_requirement(built)]
        self._at_first = self._installed()
        self.requested: list[str] = []
        self.obstacle: Blocked | None = None
        """The last reason why the session could not go on."""

    def answer(self, verb: str, arguments: list[str], cwd: Path) -> str:
        """Returns why it could not be done, or an empty string."""
        verbs: dict[str, Callable[[], None]] = {
            "install": lambda: self._install(
                install_arguments.read(arguments, cwd, self._manifest, self._project)
            ),
            "fresh": self._start_afresh,
            "develop": self._develop,
            "sync": lambda: self._sync(arguments),
            "provide": lambda: self._provide(*arguments),
            "cannot": lambda: _refuse(*arguments),
        }
        try:
            verbs[verb]()
        except Blocked as error:
            self.obstacle = error
            return error.message
        return ""

    def _installed(self) -> set[str]:
        there = metadata.distributions(path=[str(self._venv.site_packages)])
        own = canonicalize_name(self._built.name)
        return {f"{one.name}=={one.version}" for one in there if canonicalize_name(one.name) != own}

    def _start_afresh(self) -> None:
        """Takes out what an earlier session installed."""
        if self._installed() != self._at_first:
            needed = [*self._own, *sorted(self._at_first)]
            self._run(needed, [], ["--exact", "--no-deps"])
        self.requested = []

    def _develop(self) -> None:
        """Installs what a developer's own environment is expected to have."""
        needed, _ = test_plan.requirements(self._manifest, self._project, self._built.source.project_files())
        self._install(Order([*needed, "pytest"], [], []))

    def _sync(self, groups: Sequence[str]) -> None:
        """Installs groups as uv names them, where `dev` has uv's own list too."""
        lists = development.declared_lists(self._manifest, self._project)
        of_uv = ("the dependency group", "uv's", "the workspace's")
        chosen = (needs for needs in lists if needs.name in groups and needs.place.startswith(of_uv))
        self._install_lines([line for needs in chosen for line in needs.lines])

    def _provide(self, module: str) -> None:
        """Installs the declared package that a noxfile imports."""
        lines = [
            line
            for needs in development.declared_lists(self._manifest, self._project)
            for line in needs.lines
        ]
        giving = [str(needed) for needed in declared.requirements(lines) if may_provide(needed.name, module)]
        if not giving:
            remedy = "List its package in `dependencies` under [tool.draftgate.tests]."
            raise Blocked(f"The noxfile imports `{module}`, which the project lists nowhere.", remedy)
        self._install_lines(giving[:1])
        self._at_first = self._installed()

    def _install_lines(self, lines: list[str]) -> None:
        self._install(Order(development.spell_out(lines, self._manifest, self._project), [], []))

    def _install(self, order: Order) -> None:
        named = declared.requirements(install_arguments.without_itself(order.requirements, self._project))
        is_unreleased = "--prerelease=allow" in order.options or any(
            needed.url and not needed.url.startswith("file:") and needed not in self._project.dependencies
            for needed in named
        )
        if is_unreleased and self._is_chosen:
            raise Blocked("It installs what is not released.", _REMEDY)
        wanted = list(map(str, self._versions.adapt(named)))
        constraints = list(map(str, self._versions.adapt(declared.requirements(order.constraints))))
        pins = self._versions.pins(wanted) if wanted else []
        try:
            self._run(wanted, [*constraints, *pins], order.options)
        except InstallFailed as error:
            # The session itself knows nothing of the lock.
            if not pins or not error.unsatisfiable:
                raise
            self._run(wanted, constraints, order.options)
        self.requested += wanted

    def _run(self, wanted: list[str], constraints: list[str], options: list[str]) -> None:
        self._uv.install(
            self._venv,
            wanted,
            what="The session's packages",
            remedy=_REMEDY,
            constraints=constraints,
            overrides=self._own,
            options=options,
        )


def _refuse(message: str, remedy: str = _REMEDY) -> None:
    raise Blocked(message, remedy)
