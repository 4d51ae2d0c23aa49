"""build: `prepare`, then the archives and the other assets."""

import functools
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from msgspec.structs import replace

from draftgate import text
from draftgate.archives.archive import Unreadable
from draftgate.checks.build import attaching, npm, python, stamping
from draftgate.checks.build import source as source_release
from draftgate.checks.build.patterns import matching
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built, Labelled
from draftgate.engine import Check, Key, Node, Scope, SharedWork, Step
from draftgate.errors import Blocked
from draftgate.filesystem.digests import describe_file
from draftgate.model import Finding, Limitation, Outcome
from draftgate.policy import shell_syntax
from draftgate.policy.settings import words
from draftgate.products import (
    BUILD,
    CHECKOUT,
    PREPARED,
    PREPARED_AGAIN,
    SECOND_BUILD,
    missing_packages,
    prepared,
)
from draftgate.products.prepared import Prepared
from draftgate.products.subject import Subject
from draftgate.products.supplied import Supplied, archives_of, require_owners, sort_out
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout


class _Builder(Protocol):
    def build(
        self, job: Job, subject: Subject, source: Checkout, into: Path, *, to_compare: bool = False
    ) -> Outcome[Built]:
        """Leaves `source` as it is, and the archives in `into`. Those `to_compare` will not be tested."""

    def adopt(
        self, job: Job, subject: Subject, source: Checkout, given: Sequence[Labelled]
    ) -> Outcome[Built]:
        """Takes archives that were built elsewhere, and which already lie among the run's artifacts."""


_BUILDERS: dict[str, _Builder] = {"python": python, "npm": npm, "source": source_release}


def declare(subject: Subject) -> Iterator[Node]:
    folder = subject.request.artifacts
    if subject.is_the_whole:
        if folder:
            require_owners(subject, folder, "--artifacts")
        for key in (*prepared.inputs(subject), *prepared.inputs(subject, PREPARED_AGAIN)):
            yield SharedWork(key.id, Scope.COMMIT, _prepare_the_root, needs=[CHECKOUT])
        return
    work = functools.partial(run, given=archives_of(subject, folder, "--artifacts") if folder else ())
    needs: list[Key[Any]] = [CHECKOUT, *prepared.inputs(subject)]
    if subject.builds_first:
        yield Check(BUILD.id, Scope.PACKAGE, work, needs=needs, afterwards=_alterations)
    else:
        yield SharedWork(BUILD.id, Scope.PACKAGE, work, needs=needs)
    yield SharedWork(
        SECOND_BUILD.id,
        Scope.PACKAGE,
        _build_again,
        needs=[CHECKOUT, *prepared.inputs(subject, PREPARED_AGAIN)],
    )


def _prepare_the_root(step: Step[Subject]) -> Outcome[Prepared]:
    source = step[CHECKOUT].copy(step.job.folder())
    return Outcome(product=Prepared(source, _prepare(step.job, step.subject, source)))


def _build_again(step: Step[Subject]) -> Outcome[Built]:
    outcome = run(step, to_compare=True)
    if outcome.product is None:
        raise Blocked(f"The second build failed: {outcome.findings[0].message}", f"Read {step.job.log_name}.")
    return outcome


def run(step: Step[Subject], given: Sequence[Path] = (), *, to_compare: bool = False) -> Outcome[Built]:
    """Builds the archives, unless they are `given`. `prepare` runs even so, for the tests' sake."""
    job, subject = step.job, step.subject
    source, failure = prepared.taken(step, PREPARED_AGAIN if to_compare else PREPARED)
    if failure:
        return Outcome([failure])
    is_snapshot = subject.ecosystem.is_source
    if subject.settings.version_from == "tag" and not is_snapshot:
        source = stamping.stamped(job, subject, source, _sorted_out(subject, source, given).archives)
    if subject.settings.prepare and not is_snapshot:
        source = source.copy(job.folder("prepared"))
        if failure := _prepare(job, subject, source):
            return Outcome([failure])
    builder, supplied = _BUILDERS[subject.ecosystem.name], _sorted_out(subject, source, given)
    into = subject.artifacts if subject.builds_first and not to_compare else job.folder("archives")
    if given:
        outcome = _adopt(job, subject, source, supplied.archives)
    else:
        outcome = builder.build(job, subject, source, into, to_compare=to_compare)
    if (built := outcome.product) is None:
        return outcome
    # For a snapshot, what `prepare` makes is for the tests alone.
    if subject.settings.prepare and is_snapshot and (failure := _prepare(job, subject, built.source)):
        return Outcome([failure])
    if subject.settings.assets and subject.command not in ("audit", "snapshot"):
        if not built.workplaces and attaching.made_in(built, subject.settings.assets).unmatched:
            # The archives were given, so only a build of our own shows which assets the back end makes.
            own = builder.build(job.part("own"), subject, source, job.folder("own-archives"), to_compare=True)
            built = built._replace(workplaces=own.product.workplaces if own.product else ())
        outcome = attaching.attach(
            step, replace(outcome, product=built), supplied.assets, into, to_compare=to_compare
        )
    aside = {archive.path.name: archive.not_drafted for archive in built.archives if archive.not_drafted}
    told = [Limitation(f"{name} is not in the draft: {why}", "archive", name) for name, why in aside.items()]
    notices = [*outcome.notices, *subject.ecosystem.notices]
    return replace(outcome, limitations=[*outcome.limitations, *told], notices=notices)


def _sorted_out(subject: Subject, source: Checkout, given: Sequence[Path]) -> Supplied:
    """Returns the given archives apart from the given assets. What `source` holds as an asset is one."""
    if not given or subject.request.artifacts is None:
        return Supplied([], {})
    patterns, name = subject.settings.assets, subject.ecosystem.project.declared_name(source)
    made = [path.name for paths in matching(source.project, patterns).values() for path in paths]
    supplied = sort_out(subject.request.artifacts, given, patterns, name, made)
    if not supplied.archives:
        message = f"--artifacts has only other assets, and no archive of {name or 'the project'}."
        raise Blocked(message, "Give it all that `draftgate build` wrote to its folder `artifacts`.")
    return supplied


def _adopt(job: Job, subject: Subject, source: Checkout, given: Sequence[Path]) -> Outcome[Built]:
    ecosystem, into = subject.ecosystem, subject.artifacts
    findings, opened = [], []
    for path in given:
        try:
            opened.append(ecosystem.archives.open_archive(Path(shutil.copyfile(path, into / path.name))))
        except Unreadable as error:
            remedy = "Build it again, or copy it again from where it was built."
            findings.append(finding("build.unreadable", path.name, f"It cannot be opened: {error}.", remedy))
    normal = ecosystem.registry.normalize
    name = ecosystem.project.declared_name(source) or (opened[0].name if opened else "")
    for labelled in opened:
        if normal(labelled.name) != normal(name):
            message = f"It is an archive of {labelled.name}, but the project is {name}."
            remedy = "Give --artifacts a folder with this project's archives alone."
            findings.append(finding("build.other-project", labelled.archive.path.name, message, remedy))
    if findings:
        return Outcome(findings)
    outcome = _BUILDERS[ecosystem.name].adopt(job, subject, source, opened)
    summary = f"built elsewhere: {text.some((path.name for path in given), 3)}"
    return replace(outcome, examined={"archives": len(given)}, summary=summary)


def _prepare(job: Job, subject: Subject, source: Checkout) -> Finding | None:
    settings = subject.settings
    for written in settings.prepare:
        shell_syntax.refuse(written)
    env = subject.ecosystem.environments.tool_environment(job, source, None)
    env = env | {"SOURCE_DATE_EPOCH": str(source.commit_time), "PYTHONHASHSEED": "0"}
    # Bytecode left by a script must not end up in an archive.
    env["PYTHONDONTWRITEBYTECODE"] = "1"
    supply = missing_packages.advice(subject)
    for command in map(words, settings.prepare):
        with missing_packages.advising(supply):
            done = job.run(command, cwd=source.project, env=env, timeout=settings.timeout)
        said = f"`{shlex.join(command)}` {done.describe()}."
        if done.exit_code is None:
            raise Blocked(said, "Find what it waits for, or raise the `timeout` setting.")
        if not done.ok:
            remedy = f"Mend the command, which sees only committed files. {supply}"
            return finding("build.prepare", shlex.join(command), said, remedy, detail=done.tail())
    return None


def _alterations(built: Built) -> list[Finding]:
    """Returns an error for each archive or asset that is no longer the bytes that every check was given."""
    remedy = "Find the test or command that writes to the run folder, and stop it from doing so."
    altered = "was changed or removed after it was built."
    return [
        finding("build.altered", archive.place, f"{archive.path.name} {altered}", remedy)
        for archive in built.artifacts
        if not archive.path.is_file() or describe_file(archive.path) != archive.asset
    ]
