"""Tells where a load or a test failed, and whether the release is to blame."""

import functools
import os
import re
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.checks.runtimes.lab import IN_THE_TESTS, MAY_NOT_RUN, Symptom
from draftgate.checks.runtimes.python import branches, late_imports, versions
from draftgate.ecosystems.protocol import Raised, TestRun
from draftgate.ecosystems.python import conditional, distribution, loading, written_imports
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.import_names import may_provide
from draftgate.ecosystems.python.loading import Failure, Loadable
from draftgate.programs.runtimes import Runtime
from draftgate.programs.uv import VirtualEnv

MOST_TRACE_LINES = 6
_FRAME = re.compile(r'(?m)^  File "([^<].*)", line (\d+)')
_STANDARD = re.compile(r"/(?:lib/python3[\d.]+t?|Lib)/")
_BUILT_WITHOUT = "That Python seems to have been built without a part of its library."
# These are the parts that need a library of the system.
_OPTIONAL_PART = re.compile(
    r"No module named '(?:_?(?:tkinter|curses|sqlite3|lzma|bz2|ssl|ctypes|g?dbm|zstd)|readline|zlib)'"
    r"|cannot open shared object file"
)


class Diagnosis:
    def __init__(self, wheel: Archive, project: Declared) -> None:
        self._wheel, self._project = wheel, project
        self._paths = set(distribution.installed_paths(wheel))
        self._modules = distribution.modules(self._paths)

    @functools.cached_property
    def targets(self) -> dict[str, Loadable]:
        loaded = (*loading.modules_of(self._wheel), *loading.entry_points_of(self._wheel))
        return {_name(one): one for one in loaded} | {late.name: late.target for late in self._late.values()}

    def of_load(self, failure: Failure, venv: VirtualEnv) -> Symptom:
        target, site = failure.target, venv.site_packages
        error = failure.error.replace(f"{site}{os.sep}", "")
        if late := self._late.get(target):
            excuse = _BUILT_WITHOUT if _OPTIONAL_PART.search(error) else MAY_NOT_RUN * late.is_in_a_function
            return Symptom(late.name, error, self._wheel.where(target.member), late.line, excuse=excuse)
        places = [(_inside(file, site), line, code) for file, line, code in failure.places]
        own = [(path, line, code) for path, line, code in places if path in self._paths]
        path, line, code = own[-1] if own else (target.member, None, "")
        is_essential = target.is_command or not any(
            map(self._modules.get, distribution.parents(target.module))
        )
        is_foreign = (
            not failure.missing_is_standard and failure.missing.partition(".")[0] not in self._modules
        )
        missing = failure.missing if is_foreign else ""
        excuse = ""
        if _OPTIONAL_PART.search(error):
            excuse = _BUILT_WITHOUT
        elif target.is_doubtful and not is_essential:
            excuse = "It may be data or a test, which nobody imports."
        elif own and own[-1] == places[-1] and code.startswith(("raise ", "assert ")) and not is_essential:
            excuse = "The module itself refuses to load there, so this may be meant."
        extras = [
            extra
            for extra in self._project.feature_extras()
            if missing and not is_essential
            if any(may_provide(needed.name, missing) for needed in self._project.extras[extra])
        ]
        trace = _trace((path, line) for path, line, _ in places)
        return Symptom(_name(target), error, self._wheel.where(path), line, trace, missing, extras, excuse)

    def of_tests(self, result: TestRun, venv: VirtualEnv, production: Mapping[str, str]) -> list[Symptom]:
        if not result.counts or not result.counts.failed:
            return []
        of_dependencies = _files_of(production, venv)
        failed = [name for name, ending in result.counts.cases.items() if ending == "failed"]
        return [
            self._of_test(name, result.raised.get(name, Raised("It failed", [])), venv, of_dependencies)
            for name in failed or result.counts.failed
        ]

    def of_setup(self, failed: TestRun, venv: VirtualEnv, production: Mapping[str, str]) -> Symptom | None:
        """Reads the last traceback that the command printed, since the probes record nothing of it."""
        printed = text.without_styles(failed.done.output).rpartition("Traceback (most recent call last):")[2]
        frames = ((Path(os.path.realpath(file)), int(line)) for file, line in _FRAME.findall(printed))
        # What the standard library raises belongs to whoever called it.
        places = [
            (str(file), line)
            for file, line in frames
            if file.is_relative_to(venv.site_packages) or not _STANDARD.search(file.as_posix())
        ]
        error = re.search(r"(?m)^\S.*", printed)
        raised = Raised(error[0] if error else "", places)
        symptom = self._of_test(failed.command, raised, venv, _files_of(production, venv))
        return None if symptom.excuse else symptom

    def _of_test(self, name: str, raised: Raised, venv: VirtualEnv, of_dependencies: set[str]) -> Symptom:
        site = venv.site_packages
        places = [(_inside(file, site), line) for file, line in raised.places]
        own = [
            (path, line)
            for path, line in places
            if path in self._paths and not layout.is_test(path.removesuffix(".py").replace("/", "."))
        ]
        is_in_a_dependency = bool(places) and places[-1][0] in of_dependencies
        # A dependency may offer assertions for tests to use.
        is_asserted = not own and raised.error.startswith("AssertionError")
        is_raised_here = (own and own[-1] == places[-1]) or (is_in_a_dependency and not is_asserted)
        excuse = "" if is_raised_here else IN_THE_TESTS
        if _OPTIONAL_PART.search(raised.error):
            excuse = _BUILT_WITHOUT
        elif raised.is_warning:
            excuse = "It is only a warning, which the tests turn into an error."
        where, line = (
            (self._wheel.where(own[-1][0]), own[-1][1])
            if own and is_raised_here
            else (name.partition("::")[0], None)
        )
        return Symptom(
            name, raised.error.replace(f"{site}{os.sep}", ""), where, line, _trace(places), excuse=excuse
        )

    def is_conditional(self, name: str) -> bool:
        if (target := self.targets.get(name)) is None:
            return False
        importer = distribution.modules([target.member]) if target in self._late else ()
        module = next(iter(importer), target.module)
        names = (module, *distribution.parents(module))
        return not target.group and any(module in self._conditional for module in names)

    def branches_on(self, runtime: Runtime) -> bool:
        needs = self._project.with_extras((), production=True)
        return branches.matter_on(runtime.series, self._imports, self._modules, needs)

    @functools.cached_property
    def _imports(self) -> list[written_imports.Import]:
        return written_imports.read(self._wheel)

    @functools.cached_property
    def _late(self) -> dict[Loadable, late_imports.LateImport]:
        needs = self._project.with_extras((), production=True)
        return {late.target: late for late in late_imports.of(self._imports, self._modules, needs)}

    @functools.cached_property
    def _conditional(self) -> set[str]:
        return conditional.modules_of(self._wheel, self._imports)


def _files_of(production: Mapping[str, str], venv: VirtualEnv) -> set[str]:
    return {
        file.as_posix()
        for one in metadata.distributions(path=[str(venv.site_packages)])
        if canonicalize_name(one.name) in production and not versions.is_runner(one.name)
        for file in one.files or ()
    }


def _name(target: Loadable) -> str:
    kind = "The command" if target.is_command else f"The {target.group} entry point"
    return f"{kind} `{target.name}`" if target.group else f"`{target.module}`"


def _inside(file: str, site_packages: Path) -> str:
    return (
        Path(file).relative_to(site_packages).as_posix() if Path(file).is_relative_to(site_packages) else file
    )


def _trace(places: Iterable[tuple[str, int]]) -> str:
    """Returns the last places in installed packages, which the paths of this run are not."""
    lines = [f"{path}:{line}" for path, line in places if not Path(path).is_absolute() and path[0] != "<"]
    return "\n".join(lines[-MOST_TRACE_LINES:])
