"""Puts a fault and its cause into words."""

from collections.abc import Sequence

from draftgate import text
from draftgate.checks.runtimes.causes import Cause
from draftgate.checks.runtimes.lab import Lab, Setup, Symptom
from draftgate.codes import finding
from draftgate.model import Finding
from draftgate.programs.runtimes import Runtime, dotted

_RUNS_AGAIN = "The setup runs again at each end, so let it work on a database that it has set up before."


def of_cause(lab: Lab, cause: Cause, others: Sequence[Symptom], *, is_strict: bool) -> Finding:
    """Returns the finding for a failed load or test. `others` failed in the same way."""
    symptom, is_test = cause.symptom, cause.setup.for_tests
    subject = f"The test {symptom.name} fails" if is_test else f"{symptom.name} cannot be loaded"
    circumstance, turn, remedy = _told(lab, cause)
    code = "runtimes.test-failed" if is_test else "runtimes.import-failed"
    if symptom.is_the_setup:
        code, subject = "runtimes.setup-failed", f"The setup command {symptom.name} fails"
        if cause.kind in ("unknown", "not sought"):
            symptom = symptom._replace(excuse=_RUNS_AGAIN)
    extra = f" with `{cause.setup.extra}`" if cause.setup.extra else ""
    first_line = symptom.error.strip().partition("\n")[0]
    error = f"{text.one_line(first_line):.300}".rstrip(".:")
    more = f" Also failing: {text.some((other.name for other in others), 3)}." if others else ""
    if symptom.excuse and not is_strict:
        remedy = f"{symptom.excuse} If users are affected: {remedy[0].lower()}{remedy[1:]}"
    return finding(
        code,
        symptom.where,
        f"{subject}{extra} {circumstance}: {error}.{turn}{more}",
        remedy,
        level="warning" if symptom.excuse and not is_strict else None,
        line=symptom.line,
        detail=symptom.trace,
        witness=lab.witness(cause.setup, symptom.name),
    )


def of_wheel(lab: Lab, setup: Setup, symptom: Symptom, others: Sequence[Symptom]) -> Finding:
    """Returns the finding for a given wheel that fails where a new build of the commit does not."""
    subject = f"{symptom.name} fails" if setup.for_tests else f"{symptom.name} cannot be loaded"
    first_line = symptom.error.strip().partition("\n")[0]
    error = f"{text.one_line(first_line):.300}".rstrip(".:")
    more = f" Also failing: {text.some((other.name for other in others), 3)}." if others else ""
    return finding(
        "runtimes.wheel-failed",
        symptom.where,
        f"With {setup.archive} on {setup.runtime}, {subject if symptom.name else 'the tests break off'}: "
        f"{error}. The wheel is the cause: one that is built here from the commit works.{more}",
        "Build that wheel again, from this commit and for that Python.",
        line=symptom.line,
        detail=symptom.trace,
        witness=lab.witness(setup, symptom.name),
    )


def unresolvable(
    lab: Lab, setup: Setup, failing: Sequence[Runtime], works_on: Runtime, said: str, *, is_strict: bool
) -> Finding:
    what = f"The extra `{setup.extra}`" if setup.extra else "The release"
    # An extra's packages are often late for a new runtime, which the maintainer can do nothing about.
    is_early = bool(setup.extra) and setup.runtime > works_on
    return finding(
        "runtimes.unresolvable",
        lab.declaration,
        f"{what} cannot be installed on {_series(failing)}, which the package admits. "
        f"It can on {_series([works_on])}.",
        f"Admit versions of its dependencies that exist there, or {_narrowing(lab, failing, works_on)}.",
        level="warning" if is_early and not is_strict else None,
        detail=said,
        witness=lab.witness(setup, ""),
    )


def _told(lab: Lab, cause: Cause) -> tuple[str, str, str]:
    """Returns where it fails, what is known of where it works, and the remedy."""
    name, runtime = cause.dependency, cause.setup.runtime
    if cause.kind == "runtime" and cause.works_on and name:
        needs = f"{name} {cause.turn[1]} or later" if cause.turn else f"another {name}"
        return (
            f"on {_series(cause.runtimes)}",
            f" The cause is {name} {cause.failing}, which is what installs there. It needs {needs}.",
            f"Mend the code for that version, or {_narrowing(lab, cause.runtimes, cause.works_on)}.",
        )
    if cause.kind == "runtime" and cause.works_on:
        mend = "Declare what it needs there" if cause.symptom.missing else "Mend the code for it"
        return (
            f"on {_series(cause.runtimes)}",
            f" The runtime is the cause: it works on {_exactly(cause.works_on)}.",
            f"{mend}, or {_narrowing(lab, cause.runtimes, cause.works_on)}.",
        )
    if cause.kind == "too old":
        where = f"on {_series([runtime])} with {name} {cause.failing}, which the package admits"
        if not cause.turn:
            return where, " It works with the newest.", f"Raise the lower bound of {name}."
        lowest = cause.turn[1]
        turn = f" The lowest version that works is {lowest}."
        return where, turn, f"Require `{lab.bound(name, '>=', lowest)}`."
    if cause.kind == "too new":
        where = f"with {name} {cause.failing}, which users get"
        if not cause.turn:
            return where, " It works with the locked one.", f"Mend the code, or give {name} an upper bound."
        last, first = cause.turn
        turn = f" The first version that breaks is {first}, and {last} works."
        return where, turn, f"Mend the code for it, or require `{lab.bound(name, '<', first)}`."
    pinned = text.some((f"{name} {version}" for name, version in cause.setup.pins), 8)
    if cause.kind == "together":
        return f"with {pinned} together", " It works with the newest.", "Raise some of those lower bounds."
    return (
        f"on {runtime} with {pinned or 'the newest dependencies'}",
        " Further runs did not find the cause." if cause.kind == "unknown" else "",
        "Mend the code, or declare the range that works.",
    )


def _series(listed: Sequence[Runtime]) -> str:
    *first, last = (dotted(runtime.series) for runtime in listed)
    return f"{listed[0].kind.capitalize()} {' and '.join(filter(None, (', '.join(first), last)))}"


def _exactly(runtime: Runtime) -> str:
    # Node gains features within a series.
    return str(runtime) if runtime.kind == "node" else _series([runtime])


def _narrowing(lab: Lab, failing: Sequence[Runtime], works_on: Runtime) -> str:
    bound = f">={dotted(works_on.series)}" if failing[0] < works_on else f"<{dotted(failing[0].series)}"
    return f"put `{bound}` in `{lab.runtime_key}`"
