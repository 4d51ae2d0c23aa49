"""Imports everything in the installed wheel, and holds it against its dependencies."""

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.checks.install.python import dependencies, promises, windows
from draftgate.checks.install.python.held_back import HeldBack
from draftgate.checks.install.python.import_faults import ImportJudge
from draftgate.checks.install.python.known_needs import KnownNeeds
from draftgate.checks.install.python.packages import Fetcher, installed_in
from draftgate.checks.install.python.witnesses import Witnesses
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.installer import install_as_a_user, uv_for
from draftgate.ecosystems.python.loading import (
    IMPORT_TIMEOUT_SECONDS,
    Loadable,
    entry_points_of,
    load,
    modules_of,
)
from draftgate.engine import Step
from draftgate.model import Finding, Limitation, Outcome
from draftgate.products import BUILD, PLAIN_INSTALL, PREVIOUS, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs import bytecode
from draftgate.programs.uv import InstallFailed, Uv, VirtualEnv


def check(step: Step[Subject]) -> Outcome[Built]:
    job, built, installed, passed = step.job, step[BUILD], step[PLAIN_INSTALL], step.subject.settings.env
    wheel, venv = built.archive("wheel"), VirtualEnv(installed.folder)
    shown = Witnesses(step[RUNTIME], wheel.path)
    if installed.refusal is not None:
        message = "The wheel cannot be installed."
        remedy = "Mend the declared dependencies, or publish the ones that are missing first."
        said, witness = installed.refusal, shown.running("pass")
        return Outcome([finding("install.failed", "wheel", message, remedy, detail=said, witness=witness)])
    uv, extras = (
        uv_for(job, step.subject.indexes, built.source.project),
        distribution.declared_by(wheel).feature_extras(),
    )
    fetcher, plain = Fetcher(job, uv, step[RUNTIME]), installed_in(venv.site_packages)
    known = KnownNeeds(built, fetcher, lambda: _previous_wheel(step))
    modules, entry_points = list(modules_of(wheel)), list(entry_points_of(wheel))
    env = job.environment(programs=venv.programs, passed=passed)
    judge = ImportJudge(built, venv.site_packages, known, shown)
    failures = load(job, venv, [*entry_points, *modules], env)
    needing_extras = 0
    # No extra makes up for a package that cannot be imported at all.
    if failures and extras and not judge.leaves_nothing(failures):
        venv, extras = _with_extras(step, uv, extras)
        env = job.environment(programs=venv.programs, passed=passed)
        remaining = load(job, venv, [failure.target for failure in failures], env)
        errors = {failure.target: failure.error for failure in remaining}
        helped = {failure.target for failure in failures if errors.get(failure.target) != failure.error}
        shown = shown._replace(extras=extras, helped=helped)
        judge = ImportJudge(built, venv.site_packages, known, shown)
        needing_extras, failures = len(failures) - len(remaining), remaining
    job.note("\n".join(f"{failure.target.reference}: {failure.error}" for failure in failures))

    unreached = judge.unreached()
    targets = [Loadable(name, written.path) for name, written in unreached.items()]
    absent = [unreached[tried.target.module] for tried in load(job, venv, targets, env) if tried.is_absent]
    failed = {failure.target for failure in failures}
    loaded = [target for target in (*entry_points, *modules) if target not in failed]
    held_back = HeldBack(step, uv, installed_in(venv.site_packages), list(shown.extras))

    def fails(code: str) -> bool:
        command = [str(venv.python), "-I", "-c", code]
        return not job.run(command, cwd=job.folder(), env=env, timeout=IMPORT_TIMEOUT_SECONDS).ok

    told = [
        *judge.findings(failures, lambda target: bool(load(job, venv, [target], env)), held_back.explain),
        *judge.unreached_findings(absent),
        *promises.faults(job, venv, env, built, loaded, shown),
        *windows.faults(wheel, lambda: _previous_wheel(step), fails, shown),
        *dependencies.overwritten(wheel, installed_in(venv.site_packages), fetcher, shown, plain),
        *dependencies.unknown_extras(wheel, plain, fetcher, shown, lambda: _previous_wheel(step)),
    ]
    bytecode.keep(venv.site_packages)
    examined = {"modules": len(modules), "entry_points": len(entry_points), "needing_extras": needing_extras}
    summary = f"{text.count(len(modules), 'module')} and {text.count(len(entry_points), 'entry point')}"
    untold = {found for found in judge.foreseen if not step.subject.policy.asks_for(found)}
    summary += f"; {len(untold):,} left unloaded for a guarded import or for set-up" if untold else ""
    findings = [each for each in told if isinstance(each, Finding) and each not in untold]
    limitations = [each for each in told if isinstance(each, Limitation)]
    return Outcome(findings, examined, summary, limitations, product=built)


def _previous_wheel(step: Step[Subject]) -> Archive | None:
    previous = step.get(PREVIOUS)
    archives = [labelled.archive for labelled in previous.archives] if previous else []
    return step.subject.ecosystem.archives.counterpart(step[BUILD].archive("wheel"), archives)


def _with_extras(step: Step[Subject], uv: Uv, extras: list[str]) -> tuple[VirtualEnv, list[str]]:
    """Returns an environment of this check's own, since others read the plain install, and its extras."""
    venv, installed = uv.create("venv", step[RUNTIME]), []
    install_as_a_user(uv, venv, step[BUILD], [])
    # One at a time: extras may exclude one another, or need a system that this one is not.
    for extra in extras:
        try:
            install_as_a_user(uv, venv, step[BUILD], [extra])
            installed.append(extra)
        except InstallFailed:
            step.job.note(
                f"The extra `{extra}` cannot be installed here, so its packages are known by name only."
            )
    return venv, installed
