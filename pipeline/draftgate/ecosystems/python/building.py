"""Calls a back end's PEP 517 hooks.

They are called here, not through an installer, so that the back end never sees index passwords.
"""

import re
import sys
import tarfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyproject_hooks

from draftgate.archives import unpacking
from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import declared
from draftgate.ecosystems.python.config_files import table
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.errors import Blocked
from draftgate.policy.settings import Settings
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.uv import InstallFailed, Uv, toolchains
from draftgate.source.checkout import Checkout
from draftgate.source.copying import in_turn

_LEGACY = {"requires": ["setuptools>=40.8.0"], "build-backend": "setuptools.build_meta:__legacy__"}
_NO_NETWORK = re.compile(
    r"urlopen error|NameResolutionError|ConnectTimeout|ProxyError|Could(?: not|n't) resolve host"
)


class BuildFailed(Exception):
    """The project is at fault."""

    def __init__(self, message: str, detail: str = "") -> None:
        self.message, self.detail = message, detail


class UnmetRequirements(BuildFailed):
    """What the build requires does not exist, at least for this Python."""


class Hooks:
    def __init__(
        self, job: Job, settings: Settings, index: IndexSettings, workplace: Checkout, python: Path
    ) -> None:
        self._job = job
        self._timeout = settings.timeout
        self._workplace = workplace
        self._uv = Uv(job, index, ProjectManifest(workplace.project).index_settings)
        self._venv = self._uv.create("venv", python)
        self._installed: list[str] = []
        home = python.resolve().parent.parent
        self.python_home = home if len(home.parts) > 3 else None
        """The interpreter's folder, unless it is one of the system's, which users have too."""
        self._env = {"SOURCE_DATE_EPOCH": str(workplace.commit_time), "PYTHONHASHSEED": "0"}
        self._env |= {"PYTHONDONTWRITEBYTECODE": "1", "LC_ALL": job.environment()["LANG"]}
        self._env |= (
            index.network | toolchains() | job.environment(programs=self._venv.programs, passed=settings.env)
        )
        if sys.platform != "win32" and not re.search(r"\s", str(job.workspace.root)):
            # Debug information would hold the name of this run's folder. CFLAGS would replace Python's flags.
            self._env["CPPFLAGS"] = f"{self._env.get('CPPFLAGS', '')} -ffile-prefix-map={job.folder()}=."
            if self.python_home and " " not in str(home):
                self._env["CPPFLAGS"] += f" -ffile-prefix-map={home}=python"

    def build(self, role: str, folder: Path) -> Path:
        """Returns the sdist or the wheel of the project in the folder, as the back end wrote it."""
        system = table(ProjectManifest(folder).pyproject, "build-system")
        system = system if "build-backend" in system else _LEGACY | system
        backend, output = system["build-backend"], self._job.folder(f"raw-{role}")
        # pyproject-hooks would repeat the backend's warnings on the user's terminal.
        warnings.filterwarnings("ignore", category=pyproject_hooks.BuildBackendWarning)
        try:
            hooks = pyproject_hooks.BuildBackendHookCaller(
                str(folder), backend, system.get("backend-path"), self._run_hook, str(self._venv.python)
            )
            self._require(system.get("requires", []))
            self._require(getattr(hooks, f"get_requires_for_build_{role}")())
            return output / str(getattr(hooks, f"build_{role}")(str(output)))
        except BuildFailed as failure:
            message = f"The {role} could not be built: {failure.message}."
            raise type(failure)(message, failure.detail) from None
        except (pyproject_hooks.BackendUnavailable, pyproject_hooks.UnsupportedOperation) as error:
            raise BuildFailed(f"The back end {backend} cannot build the {role}.", str(error)) from error
        except (pyproject_hooks.HookMissing, ValueError, FileNotFoundError) as error:
            raise BuildFailed(f"The back end gave no {role}.", str(error)) from error

    def _require(self, requirements: Sequence[str]) -> None:
        is_list = isinstance(requirements, list)
        if not is_list or len(declared.requirements(requirements)) != len(requirements):
            raise BuildFailed(
                "`requires` under [build-system] is not a list of requirements", str(requirements)
            )
        if set(requirements) <= set(self._installed):
            return
        self._installed += requirements
        try:
            remedy = "Mend `requires` under [build-system]."
            self._uv.install(self._venv, self._installed, what="The build requirements", remedy=remedy)
            self._uv.compile(self._venv)
        except InstallFailed as error:
            if error.unsatisfiable:
                raise UnmetRequirements("its build requirements cannot be met", error.said) from error
            raise

    def _run_hook(
        self, cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        env = self._env | dict(extra_environ or {})
        done = self._job.run(cmd, cwd=Path(cwd or self._workplace.project), env=env, timeout=self._timeout)
        if done.exit_code is None:
            remedy = "Find what it waits for, or raise the `timeout` setting."
            raise Blocked(f"The build {done.describe()}.", remedy)
        if not done.ok and _NO_NETWORK.search(done.tail(6)):
            message = f"The back end needs the network, and cannot reach it.\n{done.tail(2)}"
            raise Blocked(message, "Mend the connection or the proxy settings.")
        if not done.ok:
            raise BuildFailed(f"the back end {done.describe()}", done.tail(6))

    def unpack(self, sdist: Archive) -> Path:
        folder = self._job.folder("unpacked")
        try:
            with in_turn(sdist.asset.size):
                unpacking.unpack(sdist, folder, self._workplace.commit_time)
        except tarfile.TarError as error:
            raise BuildFailed("The sdist cannot be unpacked safely.", str(error)) from error
        roots = list(folder.iterdir())
        if len(roots) != 1 or not roots[0].is_dir():
            raise BuildFailed("The sdist does not hold exactly one folder.")
        return roots[0]
