"""Installs the wheel with its production dependencies alone, and imports everything in it."""

import re
from collections.abc import Iterator

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems.archive import Archive
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution, probing
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.import_faults import Failure, Judge, Target
from draftgate.errors import Blocked
from draftgate.model import Finding, Outcome
from draftgate.tools.job import Job
from draftgate.tools.uv import InstallFailed, Uv, VirtualEnv

IMPORT_TIMEOUT_SECONDS = 300
_ENTRY_POINT = re.compile(r"(.+?)\s*=\s*([^\s\[]+(?:\s*:\s*[^\s\[]+)?)\s*(?:\[.*\])?")


def wheel_requirement(built: Built) -> str:
    return f"{built.name} @ {built.archive('wheel').path.as_uri()}"


def install_wheel(
    uv: Uv,
    venv: VirtualEnv,
    built: Built,
    others: list[str],
    *,
    what: str,
    remedy: str,
    constraints: list[str],
) -> None:
    """As an override too, so that nothing else can bring another release of the project."""
    own = wheel_requirement(built)
    uv.install(venv, [own, *others], what=what, remedy=remedy, constraints=constraints, overrides=[own])


def check(job: Job, uv: Uv, built: Built, passed: list[str]) -> Outcome[Built]:
    wheel = built.archive("wheel")
    project = distribution.declared_by(wheel)
    venv = uv.create("venv", built.runtime)
    try:
        _install(uv, venv, built, project, [])
    except InstallFailed as error:
        if not error.unsatisfiable and "Failed to install" not in error.said:
            raise
        remedy = "Mend the declared dependencies, or publish the ones that are missing first."
        return Outcome(
            [finding("install.failed", "wheel", "The wheel cannot be installed.", remedy, detail=error.said)]
        )

    entry_points = list(_entry_points(wheel))
    # A module that an entry point names is judged as that entry point.
    named = {target.reference.partition(":")[0] for target in entry_points}
    modules = list(_modules(wheel))
    targets = [*entry_points, *(target for target in modules if target.reference not in named)]
    env = job.environment(programs=venv.programs, passed=passed)
    failures = _load(job, venv, targets, env)
    needing_extras = 0
    if failures and project.feature_extras():
        _add_extras(job, uv, venv, built, project)
        remaining = _load(job, venv, [failure.target for failure in failures], env)
        needing_extras, failures = len(failures) - len(remaining), remaining

    examined = {"modules": len(modules), "entry_points": len(entry_points), "needing_extras": needing_extras}
    summary = f"{text.count(len(modules), 'module')} and {text.count(len(entry_points), 'entry point')}"
    judge = Judge(job, wheel, project, venv.site_packages)
    findings = [*judge.findings(failures), *_lazy_imports(job, venv, wheel, judge, env)]
    return Outcome(findings, examined, summary, product=built)


def _lazy_imports(
    job: Job, venv: VirtualEnv, wheel: Archive, judge: Judge, env: dict[str, str]
) -> Iterator[Finding]:
    """A warning only: importing inside a function is also how optional features are written."""
    places = judge.imported_on_a_call()
    failures = _load(job, venv, [Target(name, each.path) for name, each in places.items()], env)
    if absent := [
        places[failure.missing] for failure in failures if failure.missing == failure.target.reference
    ]:
        names = text.some(each.name.partition(".")[0] for each in absent)
        yield finding(
            "install.optional-import",
            wheel.where(absent[0].path),
            f"Functions import what no production dependency or extra brings: {names}.",
            "Declare what users need as a dependency, and what only some need in an extra.",
            line=absent[0].line,
            detail="\n".join(f"{each.path}:{each.line}" for each in absent),
        )


def _install(uv: Uv, venv: VirtualEnv, built: Built, project: Declared, extras: list[str]) -> None:
    # Named outright, so that a dependency that the project ties to an index comes from there.
    needed = [str(each) for each in project.with_extras(extras, production=True) if not (extras and each.url)]
    install_wheel(
        uv, venv, built, needed, what="The wheel's dependencies", remedy="Mend them.", constraints=[]
    )


def _add_extras(job: Job, uv: Uv, venv: VirtualEnv, built: Built, project: Declared) -> None:
    """One at a time: extras may exclude one another, or need a system that this one is not."""
    for extra in project.feature_extras():
        try:
            _install(uv, venv, built, project, [extra])
        except InstallFailed:
            job.note(f"The extra `{extra}` cannot be installed here, so its packages are known by name only.")


def _modules(wheel: Archive) -> Iterator[Target]:
    found = distribution.modules(distribution.installed_paths(wheel))
    for module, path in found.items():
        parents = distribution.parents(module)
        # A shared library beside the code is loaded by it, not imported.
        is_library = bool(re.search(r"(?:^|/)lib[^/.]*\.so$", path))
        if not distribution.is_test(module) and not module.endswith("__main__") and not is_library:
            in_data = bool(parents) and parents[0] not in found and any(parent in found for parent in parents)
            yield Target(module, path, in_data_folder=in_data)


def _entry_points(wheel: Archive) -> Iterator[Target]:
    for member, content in wheel.read(re.compile(r"[^/]+\.dist-info/entry_points\.txt").fullmatch).items():
        group = ""
        for line in map(str.strip, text.decode(content).split("\n")):
            if line.startswith("["):
                group = line.strip("[] ")
            elif (entry := _ENTRY_POINT.fullmatch(line)) and not line.startswith(("#", ";")):
                yield Target(entry[2].replace(" ", ""), member, group, entry[1])


def _load(job: Job, venv: VirtualEnv, targets: list[Target], env: dict[str, str]) -> list[Failure]:
    failures = []
    while targets:
        request = {"targets": [(target.reference, target.is_command) for target in targets]}
        done, answers = probing.run(job, venv.python, "load_all", request, env, IMPORT_TIMEOUT_SECONDS)
        failures += [
            Failure.of(target, answer)
            for target, answer in zip(targets, answers, strict=False)
            if "error" in answer
        ]
        targets = targets[len(answers) :]
        if targets and done.exit_code is None:
            raise Blocked(
                f"Importing {targets[0].reference} {done.describe()}.",
                "Move the work that it does on import into a function.",
            )
        if targets:
            failures.append(Failure(targets.pop(0), f"The interpreter {done.describe()}"))
    return failures
