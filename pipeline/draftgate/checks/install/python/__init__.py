"""Imports everything in the installed wheel."""

from draftgate import text
from draftgate.checks.install.python.import_faults import ImportJudge
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.installer import install_as_a_user, uv_for
from draftgate.ecosystems.python.loading import Loadable, entry_points_of, load, modules_of
from draftgate.engine import Step
from draftgate.model import Outcome
from draftgate.products import BUILD, PLAIN_INSTALL, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs import bytecode
from draftgate.programs.uv import InstallFailed, VirtualEnv


def check(step: Step[Subject]) -> Outcome[Built]:
    job, built, installed, passed = step.job, step[BUILD], step[PLAIN_INSTALL], step.subject.settings.env
    if installed.refusal is not None:
        message = "The wheel cannot be installed."
        remedy = "Mend the declared dependencies, or publish the ones that are missing first."
        return Outcome([finding("install.failed", "wheel", message, remedy, detail=installed.refusal)])
    wheel, venv = built.archive("wheel"), VirtualEnv(installed.folder)
    project = distribution.declared_by(wheel)
    modules, entry_points = list(modules_of(wheel)), list(entry_points_of(wheel))
    env = job.environment(programs=venv.programs, passed=passed)
    judge = ImportJudge(built, project, venv.site_packages)
    failures = load(job, venv, [*entry_points, *modules], env)
    needing_extras = 0
    # No extra makes up for a package that cannot be imported at all.
    if failures and project.feature_extras() and not judge.leaves_nothing(failures):
        venv = _with_extras(step, project.feature_extras())
        env = job.environment(programs=venv.programs, passed=passed)
        judge = ImportJudge(built, project, venv.site_packages)
        remaining = load(job, venv, [failure.target for failure in failures], env)
        needing_extras, failures = len(failures) - len(remaining), remaining
    job.note("\n".join(f"{failure.target.reference}: {failure.error}" for failure in failures))

    unreached = judge.unreached()
    targets = [Loadable(name, written.path) for name, written in unreached.items()]
    absent = [unreached[tried.target.module] for tried in load(job, venv, targets, env) if tried.is_absent]
    bytecode.keep(venv.site_packages)
    examined = {"modules": len(modules), "entry_points": len(entry_points), "needing_extras": needing_extras}
    summary = f"{text.count(len(modules), 'module')} and {text.count(len(entry_points), 'entry point')}"
    findings = [*judge.findings(failures), *judge.unreached_findings(absent)]
    return Outcome(findings, examined, summary, product=built)


def _with_extras(step: Step[Subject], extras: list[str]) -> VirtualEnv:
    """Returns an environment of this check's own, since others read the plain install."""
    uv = uv_for(step.job, step.subject.indexes, step[BUILD].source.project)
    venv = uv.create("venv", step[RUNTIME])
    install_as_a_user(uv, venv, step[BUILD], [])
    # One at a time: extras may exclude one another, or need a system that this one is not.
    for extra in extras:
        try:
            install_as_a_user(uv, venv, step[BUILD], [extra])
        except InstallFailed:
            step.job.note(
                f"The extra `{extra}` cannot be installed here, so its packages are known by name only."
            )
    return venv
