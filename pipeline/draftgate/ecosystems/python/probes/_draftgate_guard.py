"""Starts with every interpreter of the test environment.

It makes the wheel's modules come from the wheel, whatever is done to the import path, and it records
where they did come from and what unittest reported. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import atexit
import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any, Sequence

SITE_PACKAGES = os.path.dirname(os.path.realpath(__file__))
INSIDE_A_RUN = "DRAFTGATE_INSIDE_A_TEST_RUN"
IS_IN_THE_SETUP = "DRAFTGATE_IN_THE_SETUP" in os.environ
OPEN, WRITE, CLOSE, GETPID = os.open, os.write, os.close, os.getpid

checkout = evidence = ""
source_roots: dict[str, str] = {}
"""For each top-level name of the wheel, the folder of the checkout that holds its source."""
stand_in: list[str] = []
"""In a session, the command that starts a stand-in for one of the programs below."""
stand_ins_folder = ""
COVERAGE_REPORTS = ("report", "html", "xml", "json", "lcov", "combine", "annotate")
HANDED_OVER = (
    *("pip", "uv", "venv", "virtualenv", "ensurepip", "build", "nox", "tox", "hatch", "flit", "poetry"),
    *("twine", "codecov", "coveralls", "coverage", "setuptools"),
)


def record(**fields: object) -> None:
    import json

    if IS_IN_THE_SETUP:
        return
    # Tests may have replaced `open`, or the whole file system.
    file = OPEN(os.path.join(evidence, "%d.jsonl" % GETPID()), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    WRITE(file, json.dumps(fields).encode() + b"\n")
    CLOSE(file)


def enter_a_run() -> None:
    """Marks what follows as the tests' own business. They get the real programs, not the stand-ins."""
    if stand_in:
        import time

        spec = getattr(sys.modules["__main__"], "__spec__", None)
        script = os.path.relpath(sys.argv[0]) if in_checkout(sys.argv[0]) else ""
        program = ["python", script] if script else [os.path.basename(sys.argv[0])]
        program = ["python", "-m", spec.name.replace(".__main__", "")] if spec else program
        env = dict(os.environ)
        record(event="runner", command=program + sys.argv[1:], cwd=os.getcwd(), env=env, time=time.time())
        folders = os.environ.get("PATH", "").split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join(folder for folder in folders if folder != stand_ins_folder)
    os.environ[INSIDE_A_RUN] = evidence


def hand_over(package: str) -> None:
    """Lets the stand-in do the work, if this process was started as that package's program."""
    program, arguments = os.path.basename(sys.argv[0]), sys.argv[1:]
    frame: Any = sys._getframe()
    while program == "-m" and frame:
        if frame.f_code.co_name == "_run_module_as_main":
            program = frame.f_locals["mod_name"]
        frame = frame.f_back
    if package == "setuptools":
        is_wanted = program == "setup.py" and bool(
            {"develop", "install", "sdist", "bdist_wheel"} & set(arguments)
        )
    else:
        is_measuring = package == "coverage" and not set(arguments[:1]) & set(COVERAGE_REPORTS)
        is_wanted = program.rstrip("0123456789.") == package and not is_measuring
    if is_wanted:
        import subprocess

        os._exit(subprocess.call([*stand_in, "setup.py" if package == "setuptools" else package, *arguments]))


def record_exception(case: str, error: BaseException) -> None:
    import traceback

    # A runner wraps what it caught, and so does a group of tasks.
    while type(error).__name__ == "CollectError" and error.__cause__:
        error = error.__cause__
    while type(error).__name__.endswith("ExceptionGroup") and getattr(error, "exceptions", None):
        error = error.exceptions[0]  # type: ignore[attr-defined]
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1))
    # What the standard library raises belongs to whoever called it.
    standard = (os.path.dirname(traceback.__file__) + os.sep, "<")
    places = [place for place in places if not place[0].startswith(standard)]
    said = traceback.format_exception_only(type(error), error)
    record(
        event="raised",
        case=case,
        error=next(line for line in said if not line.startswith(" "))[:1000].strip(),
        places=[(os.path.realpath(file) if stand_in else file, line or 1) for file, line in places[-60:]],
        is_warning=isinstance(error, Warning),
    )


def in_checkout(path: str) -> bool:
    return os.path.normcase(os.path.realpath(path) + os.sep).startswith(os.path.normcase(checkout + os.sep))


def is_test(name: str) -> bool:
    return any(
        part.strip("_") in ("test", "tests", "conftest", "testsuite")
        or part.startswith("test_")
        or part.endswith(("_test", "_tests"))
        for part in name.split(".")
    )


class CheckoutFolder(importlib.machinery.FileFinder):
    """A folder of the checkout, in which the wheel's modules are not to be found."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = None if fullname in source_roots else super().find_spec(fullname, target)
        twin = installed_twin(spec.origin) if spec else None
        if spec and twin and fullname.partition(".")[0] in source_roots:
            return None
        # pytest does not see a namespace above a package, and imports the package without its name.
        in_the_wheel = os.path.splitext(twin or "")[0].replace(os.sep + "__init__", "").replace(os.sep, ".")
        if spec and twin and in_the_wheel.endswith("." + fullname):
            spec.origin, spec.loader = twin, importlib.machinery.SourceFileLoader(fullname, twin)
        return spec


def checkout_folder(path: str) -> CheckoutFolder:
    if not os.path.isdir(path or ".") or not in_checkout(path or "."):
        raise ImportError(path)
    machinery = importlib.machinery
    return CheckoutFolder(
        path,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


class Finder:
    """Finds tests that live inside the package in the checkout, and watches for unittest's runner."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name == "unittest.runner":
            return watched(importlib.machinery.PathFinder.find_spec(name, path))
        is_free = stand_in and hasattr(sys, "argv") and os.environ.get(INSIDE_A_RUN) != evidence
        if is_free and name.partition(".")[0] in HANDED_OVER:
            hand_over(name.partition(".")[0])
        parent = name.rpartition(".")[0]
        root = source_roots.get(name.partition(".")[0])
        if root and parent and is_test(name) and not is_test(parent):
            return importlib.machinery.PathFinder.find_spec(name, [os.path.join(root, *parent.split("."))])
        return None


def watched(spec: ModuleSpec | None) -> ModuleSpec | None:
    loader: Any = spec and spec.loader
    if loader:
        execute = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            watch_unittest(module.TextTestRunner)
            __import__("_draftgate_cases").watch(sys.modules["unittest.case"], sys.modules["unittest.result"])
            watch_loading(sys.modules["unittest.loader"].TestLoader)

        loader.exec_module = exec_module
    return spec


def names_in(test: Any) -> list[str]:
    if hasattr(test, "__iter__"):
        return [name for part in test for name in names_in(part)]
    return [test.id()] if hasattr(test, "id") else []


def watch_loading(loader: Any) -> None:
    """Records the tests that `-k` leaves out, and whether importing the tests ended the process."""
    load, select = loader.loadTestsFromNames, loader.getTestCaseNames

    def load_named(self: object, *arguments: Any, **options: Any) -> object:
        if os.environ.get(INSIDE_A_RUN) == evidence:
            return load(self, *arguments, **options)
        record(event="loading")
        suite = load(self, *arguments, **options)
        record(event="loaded")
        return suite

    def select_names(self: Any, testCaseClass: type) -> object:
        names = select(self, testCaseClass)
        if self.testNamePatterns and os.environ.get(INSIDE_A_RUN) != evidence:
            owner = f"{testCaseClass.__module__}.{testCaseClass.__qualname__}"
            left_out = set(select(loader(), testCaseClass)) - set(names)
            record(event="deselected", deselected=[f"{owner}.{name}" for name in left_out])
        return names

    loader.loadTestsFromNames, loader.getTestCaseNames = load_named, select_names


class Failures(list):  # type: ignore[type-arg]
    """A result's list of failures that records each at once, since the run may never reach its end."""

    def append(self, failure: Any) -> None:
        super().append(failure)
        record(event="failed", failed=[failure[0].id()])


def watch_exceptions(result: Any) -> None:
    describe = result._exc_info_to_string

    def record_and_describe(raised: Any, test: Any) -> object:
        record_exception(getattr(test, "test_case", test).id(), raised[1])
        return describe(raised, test)

    result._exc_info_to_string = record_and_describe


def watch_unittest(runner: Any) -> None:
    original = runner.run

    def run(self: Any, test: object) -> object:
        # A run that a test starts is that test's business.
        if os.environ.get(INSIDE_A_RUN) == evidence:
            return original(self, test)
        enter_a_run()
        record(event="start")
        # A suite lets go of its tests as it runs them.
        cases = dict.fromkeys(names_in(test), "passed")
        make_result = self._makeResult

        def make_watched_result() -> object:
            made = make_result()
            for kind in {"failures", "errors"}.intersection(vars(made)):
                setattr(made, kind, Failures(getattr(made, kind)))
            if hasattr(made, "_exc_info_to_string"):
                watch_exceptions(made)
            return made

        self._makeResult = make_watched_result
        try:
            result = original(self, test)
        finally:
            self._makeResult = make_result
            os.environ.pop(INSIDE_A_RUN, None)
        failed = [case for case, _ in result.failures + result.errors] + result.unexpectedSuccesses
        left_out = [case for case, _ in result.skipped + result.expectedFailures]
        # A skipped class or a subtest is listed, but is not counted as run.
        not_passed = {
            id(getattr(case, "test_case", case))
            for case in failed + left_out
            if hasattr(case, "_testMethodName")
        }
        if result.testsRun < len(cases):
            cases = dict.fromkeys(cases, "not run")
        for ending, ended in (("skipped", left_out), ("failed", failed)):
            cases.update({getattr(case, "test_case", case).id(): ending for case in ended})
        record(
            event="end",
            cases=cases,
            passed=max(result.testsRun - len(not_passed), 0),
            failed=[case.id() for case in failed],
            skipped=len(left_out),
            unfinished="unittest was stopped" if result.shouldStop else "",
        )
        return result

    runner.run = run


def installed_twin(location: object) -> str | None:
    """Returns the wheel's copy of a source file of the checkout, if it has one."""
    path = os.path.realpath(location) if isinstance(location, (str, os.PathLike)) else ""
    for name, root in source_roots.items():
        relative = path[len(root) + 1 :] if root and path.startswith(root + os.sep) else ""
        module = os.path.splitext(relative)[0].replace(os.sep, ".")
        if relative.endswith(".py") and module.partition(".")[0] == name and not is_test(module):
            twin = os.path.join(SITE_PACKAGES, relative)
            return twin if os.path.isfile(twin) else None
    return None


class TwinLoader(importlib.machinery.SourceFileLoader):
    """Loads the wheel's file for a spec that names the checkout's, as pytest insists that it does."""

    def create_module(self, spec: ModuleSpec) -> None:
        spec.origin = self.path


def redirect_imports_by_location() -> None:
    """Gives the wheel's copy to code that imports by file, as pytest's importlib mode does."""
    original = importlib.util.spec_from_file_location

    def spec_from_file_location(name: str, location: Any = None, **options: Any) -> ModuleSpec | None:
        twin = installed_twin(location)
        spec = (
            original(name, twin, loader=TwinLoader(name, twin))
            if twin
            else original(name, location, **options)
        )
        if twin and spec:
            spec.origin = os.fspath(location)
        return spec

    importlib.util.spec_from_file_location = spec_from_file_location


def is_shipped(top: str, installed: str) -> bool:
    """Returns whether a file of a namespace is the wheel's, and not another package's."""
    return os.path.isfile(source_roots[top] + installed[len(SITE_PACKAGES) :])


def record_origins() -> None:
    from_wheel, from_checkout = [], []
    for name, module in list(sys.modules.items()):
        # Not `getattr`: that would wake a lazy module.
        file = (
            object.__getattribute__(module, "__dict__").get("__file__")
            if issubclass(type(module), ModuleType)
            else None
        )
        if not isinstance(file, str):
            continue
        # A session's own environment is a link to ours.
        real = os.path.realpath(file) if stand_in else file
        if real.startswith(SITE_PACKAGES):
            top = real[len(SITE_PACKAGES) + 1 :].partition(os.sep)[0]
            if name.partition(".")[0] in source_roots or (top in source_roots and is_shipped(top, real)):
                from_wheel.append(name)
        elif not file.startswith(sys.base_prefix) or name.partition(".")[0] in source_roots:
            from_checkout.append([name, os.path.realpath(file)])
    try:
        record(event="origins", wheel=from_wheel, elsewhere=from_checkout)
    except OSError:
        # A test may forbid its child to write, and watch what that child prints.
        pass


def start(
    checkout_root: str,
    evidence_folder: str,
    roots: dict[str, str],
    command: Sequence[str] = (),
    folder: str = "",
) -> None:
    global checkout, evidence, stand_ins_folder
    if checkout:
        return
    checkout, evidence = checkout_root, evidence_folder
    source_roots.update(roots)
    stand_in[:], stand_ins_folder = command, folder
    sys.path_hooks.insert(0, checkout_folder)
    sys.path_importer_cache.clear()
    sys.meta_path.insert(0, Finder())
    redirect_imports_by_location()
    atexit.register(record_origins)
