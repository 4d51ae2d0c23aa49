"""Imports modules and loads entry points in an environment, and tells how each failure came about."""

import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import distribution, probing
from draftgate.errors import Blocked
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job
from draftgate.programs.uv import VirtualEnv

IMPORT_TIMEOUT_SECONDS = 300


class Loadable(NamedTuple):
    reference: str
    """`module`, `module:attribute`, or `module|fallback`."""
    member: str
    group: str = ""
    """For an entry point, with `name`."""
    name: str = ""
    is_doubtful: bool = False
    """It may be data or a test, and never meant to be imported."""

    @property
    def module(self) -> str:
        return self.reference.partition(":")[0]

    @property
    def is_command(self) -> bool:
        return self.group in ("console_scripts", "gui_scripts")

    @property
    def statement(self) -> str:
        """Returns the Python code that loads it."""
        preferred, _, fallback = self.reference.partition("|")
        if fallback:
            return f"try: import {preferred}\nexcept ImportError: import {fallback}"
        attribute = self.reference.partition(":")[2]
        return f"import {self.module}" + (f"; {self.module}.{attribute}" if attribute else "")


class Failure(NamedTuple):
    target: Loadable
    error: str
    is_builtin: bool = True
    missing: str = ""
    missing_is_standard: bool = False
    """Whether Python has the missing module, on some system."""
    rephrased: bool = False
    """The code caught the failed import and raised an error of its own."""
    places: tuple[tuple[str, int, str], ...] = ()

    @property
    def is_absent(self) -> bool:
        """Whether the target itself is missing, and not something that it imports."""
        return self.missing in (self.target.module, *distribution.parents(self.target.module))


def modules_of(wheel: Archive) -> Iterator[Loadable]:
    found = distribution.modules(distribution.installed_paths(wheel))
    for module, path in found.items():
        parents = distribution.parents(module)
        # A shared library beside the code is loaded by it, not imported.
        is_library = bool(re.search(r"(?:^|/)lib[^/.]*\.so$", path))
        is_named_so = module.rpartition(".")[2] in ("test", "tests", "conftest")
        is_suite = is_named_so or any(map(layout.is_test, parents))
        if not is_suite and not module.endswith("__main__") and not is_library:
            in_data = bool(parents) and parents[0] not in found and any(parent in found for parent in parents)
            yield Loadable(module, path, is_doubtful=in_data or layout.is_test(module))


def entry_points_of(wheel: Archive) -> Iterator[Loadable]:
    member = f"{distribution.dist_info(wheel)}/entry_points.txt"
    for (group, name), target in distribution.entry_points(wheel).items():
        yield Loadable(target, member, group, name)


def load(
    job: Job, venv: VirtualEnv, targets: list[Loadable], env: dict[str, str], boundary: Boundary | None = None
) -> list[Failure]:
    failures = []
    while targets:
        request = {"targets": [(target.reference, target.is_command) for target in targets]}
        done, answers = probing.run(
            job, venv.python, "load_all", request, env, IMPORT_TIMEOUT_SECONDS, boundary
        )
        answered = zip(targets, answers, strict=False)
        failures += [_failure(target, answer) for target, answer in answered if "error" in answer]
        targets = targets[len(answers) :]
        if targets and done.exit_code is None:
            remedy = "Move the work that it does on import into a function."
            raise Blocked(f"Importing {targets[0].reference} {done.describe()}.", remedy)
        if targets:
            failures.append(Failure(targets.pop(0), f"The interpreter {done.describe()}"))
    return failures


def _failure(target: Loadable, answer: dict[str, Any]) -> Failure:
    missing, standard = answer["missing"] or "", answer["is_standard"]
    return Failure(
        target,
        answer["error"],
        answer["is_builtin"],
        missing,
        # Before 3.10 a Python has no such list, and ours must do.
        missing.partition(".")[0] in sys.stdlib_module_names if standard is None else standard,
        answer["rephrased"],
        tuple((str(file), line, code or "") for file, line, code in answer["places"]),
    )
