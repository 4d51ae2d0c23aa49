"""uv: interpreters, environments, installs and resolutions."""

import os
import re
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from draftgate.errors import Blocked
from draftgate.programs import bytecode, process, siblings
from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job
from draftgate.programs.process import Completed

# Before Python 3.12, a thread that asks while another fills this table gets nothing, and uv is not found.
sysconfig.get_config_vars()

_SEARCH_SECONDS = 120
_ABOUT_THE_NETWORK = re.compile(
    r"network was disabled|could not be queried|lack of valid authentication|\b40[13]\b", re.IGNORECASE
)


class InstallFailed(Blocked):
    def __init__(self, what: str, done: Completed, remedy: str, verb: str = "installed") -> None:
        said = done.tail(8) if done.exit_code else f"uv {done.describe()}."
        self.unsatisfiable = "No solution found" in done.output and not _ABOUT_THE_NETWORK.search(done.output)
        """The requirements are at fault, not the index or the network."""
        if not self.unsatisfiable:
            remedy = f"If the index cannot be reached, mend your uv or pip settings. Otherwise: {remedy}"
        super().__init__(f"{what} could not be {verb}.\n{said}", remedy)
        self.said = said
        self.output = done.output


class VirtualEnv(NamedTuple):
    root: Path

    @property
    def programs(self) -> Path:
        return self.root / ("Scripts" if sys.platform == "win32" else "bin")

    @property
    def python(self) -> Path:
        return self.programs / ("python.exe" if sys.platform == "win32" else "python")

    @property
    def site_packages(self) -> Path:
        return next(self.root.glob("Lib/site-packages" if sys.platform == "win32" else "lib/*/site-packages"))


class Locations(NamedTuple):
    indexes: list[str]
    flat: list[str]
    """Folders and pages that list files of any project."""
    names: dict[str, str]
    """The keys are addresses. uv takes an index's credentials from variables that carry its name."""


class Choice(NamedTuple):
    version: str
    wheels: list[str]


class Uv:
    """Runs uv with the user's indexes and the project's own, and with no other configuration."""

    def __init__(self, job: Job, index: IndexSettings, project_settings: Mapping[str, Any]) -> None:
        self._job = job
        self._index = index
        self._project_settings = project_settings

    def create(self, name: str, python: Path) -> VirtualEnv:
        root = self._job.folder(name)
        done = self._run("venv", "--quiet", "--no-project", "--python", python, root)
        if not done.ok:
            raise Blocked(
                f"No environment could be made with {python}.\n{done.tail(4)}",
                "Choose another interpreter with the `python` setting.",
            )
        return VirtualEnv(root)

    def install(
        self,
        environment: VirtualEnv,
        requirements: Sequence[str],
        *,
        what: str,
        remedy: str,
        constraints: Iterable[str] = (),
        overrides: Iterable[str] = (),
        options: Sequence[str] = (),
    ) -> None:
        if not requirements:
            return
        project = self._write_project(requirements, constraints, overrides)
        done = self._pip("install", "--python", environment.python, "--requirements", project, *options)
        if not done.ok:
            raise InstallFailed(what, done, remedy)
        bytecode.restore(environment.site_packages)

    def install_hashed(self, environment: VirtualEnv, pins: Path, *, what: str, remedy: str) -> None:
        options = ("--require-hashes", "--only-binary", ":all:", "--requirements", pins)
        if not (done := self._pip("install", "--python", environment.python, *options)).ok:
            raise InstallFailed(what, done, remedy)

    def compile(self, environment: VirtualEnv) -> None:
        """Compiles the dependencies. Programs that may not write bytecode would compile at every start."""
        if modules := bytecode.never_compiled(environment.site_packages):
            listed = self._job.folder("request") / "modules.txt"
            listed.write_text("\n".join(modules), encoding="utf-8")
            command: list[str | Path] = [environment.python, "-I", "-X", "utf8", "-m", "compileall", "-qq"]
            self._job.run([*command, "-i", listed], env=self._job.environment(), may_detach=False)
            bytecode.keep(environment.site_packages)

    def resolve(
        self,
        requirements: Sequence[str],
        python: Path,
        lowest_python: str | None,
        constraints: Iterable[str] = (),
    ) -> Path:
        """Returns a file of pins, with `# via` notes, for every platform and Python from the lowest on."""
        project = self._write_project(requirements, constraints, (), is_universal=True)
        pins = self._job.folder() / "resolved.txt"
        pins.unlink(missing_ok=True)
        done = self._pip(
            "compile",
            *("--universal", "--no-header", "--quiet", "--python", python),
            *(("--python-version", lowest_python) if lowest_python else ()),
            *("--output-file", pins, project),
        )
        if not done.ok:
            remedy = "Mend the requirements, commit a lock, or name the extras to audit in `audit.extras`."
            raise InstallFailed("The production dependencies", done, remedy, "resolved")
        return pins

    def choose(
        self,
        requirements: Sequence[str],
        python: Path,
        *,
        constraints: Iterable[str] = (),
        overrides: Iterable[str] = (),
        options: Sequence[str] = (),
    ) -> dict[str, Choice]:
        """Returns what an install for that Python would take, by name. It installs nothing."""
        if not requirements:
            return {}
        project = self._write_project(requirements, constraints, overrides)
        chosen = self._job.folder("request") / "pylock.toml"
        chosen.unlink(missing_ok=True)
        done = self._pip("compile", "--quiet", "--python", python, "--output-file", chosen, *options, project)
        if not done.ok:
            raise InstallFailed("The dependencies", done, "Mend them.", "resolved")
        return {
            package["name"]: Choice(
                package.get("version", ""),
                [
                    wheel.get("name") or wheel.get("url") or wheel["path"]
                    for wheel in package.get("wheels", ())
                ],
            )
            for package in tomllib.loads(chosen.read_text("utf-8")).get("packages", ())
        }

    def locations(self) -> Locations:
        """Returns where uv would look for a package."""
        options = ("--emit-index-url", "--emit-find-links", "--no-header", "--offline")
        done = self._pip("compile", *options, "--python", sys.executable, self._write_project((), (), ()))
        if not done.ok:
            raise Blocked(f"uv cannot name its index.\n{done.tail(3)}", "Mend your uv or pip settings.")
        named = " ".join(self._index.installer.get(name, "") for name in ("UV_INDEX", "UV_DEFAULT_INDEX"))
        names = {address: name for name, address in re.findall(r"([\w-]+)=(\w+://\S+)", named)}
        names |= {index["url"]: index.get("name", "") for index in self._project_settings.get("index", ())}
        return Locations(
            re.findall(r"(?m)^--(?:extra-)?index-url (.+)", done.output),
            re.findall(r"(?m)^--find-links (.+)", done.output),
            names,
        )

    def _write_project(
        self,
        requirements: Sequence[str],
        constraints: Iterable[str],
        overrides: Iterable[str],
        *,
        is_universal: bool = False,
    ) -> Path:
        if requirements:
            asked = siblings.Request([*requirements], [*constraints])
            requirements, constraints = siblings.for_uv(
                self._job.siblings(), asked, is_universal=is_universal
            )
        # Only a pyproject.toml can tie a package to one index, as the project's own may do.
        import tomli_w

        settings = {"constraint-dependencies": [*constraints], "override-dependencies": [*overrides]}
        document = {
            "project": {"name": "draftgate-request", "version": "0", "dependencies": [*requirements]},
            "tool": {"uv": {**self._project_settings, **settings}},
        }
        path = self._job.folder("request") / "pyproject.toml"
        path.write_text(tomli_w.dumps(document), encoding="utf-8")
        self._job.note(f"requested: {', '.join(requirements)}")
        return path

    def _pip(self, command: str, *arguments: str | Path) -> Completed:
        return self._run("pip", command, *arguments, *(["--no-index"] if self._index.no_index else []))

    def _run(self, *arguments: str | Path) -> Completed:
        env = self._job.workspace.environment(f"{self._job.name}/installer")
        env |= self._index.network | self._index.installer | toolchains()
        env |= {"UV_PYTHON_DOWNLOADS": "never", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1", "NO_COLOR": "1"}
        env["UV_NO_SYSTEM_CONFIG"] = "1"
        return self._job.run([_program(), *arguments], cwd=self._job.folder("request"), env=env)


def _program() -> str:
    # Only now, since the job that drafts imports this module and has no uv.
    import uv

    return uv.find_uv_bin()


def toolchains() -> dict[str, str]:
    """Returns the variables that lead a build with another home to the compilers in the user's."""
    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    return {"RUSTUP_HOME": str(rustup)} if rustup.is_dir() else {}


def find_python(request: str) -> Path | None:
    """Returns an installed interpreter that satisfies `request`, or None. Nothing is downloaded."""
    # pyenv's shims answer only for the versions that are switched on.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [*os.get_exec_path(), *map(str, sorted(pyenv.glob("versions/*/bin"), reverse=True))]
    path = os.pathsep.join(folder for folder in folders if Path(folder) != pyenv / "shims")
    options = ("--no-config", "--no-cache", "--no-project", "--system")
    done = process.run(
        [_program(), "python", "find", *options, "--", request],
        cwd=Path(sys.prefix),
        env={**os.environ, "PATH": path, "UV_PYTHON_DOWNLOADS": "never"},
        timeout=_SEARCH_SECONDS,
        may_detach=False,
    )
    return Path(done.tail(1)) if done.ok else None
