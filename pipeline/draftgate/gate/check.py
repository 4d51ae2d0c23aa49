"""Runs the plan, or a command's part of it, on one commit."""

import contextlib
import json
from collections.abc import Iterator
from urllib.parse import quote

from msgspec.structs import replace

from draftgate import plan, products
from draftgate.drafts import local
from draftgate.drafts.manifest import NOTES, SBOM
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Check, Task
from draftgate.errors import UsageError, suggest
from draftgate.gate.folder import RunFolder
from draftgate.gate.request import settle
from draftgate.gate.session import Finished, Session, open_session
from draftgate.model import Limitation, ProjectRecord, PublishedFile, Report, SourceRecord
from draftgate.policy.settings import Settings
from draftgate.policy.validation import EMBEDDED_PASSWORD, SOUNDS_SECRET
from draftgate.products.subject import Request, Subject
from draftgate.programs.workspace import inherited
from draftgate.report.progress import Progress
from draftgate.scan import credential_files
from draftgate.scan.redaction import mask
from draftgate.scan.rules.plausibility import could_be_password
from draftgate.source import tags


def run(request: Request, progress: Progress) -> Finished:
    """Runs the whole gate, and writes the draft if the commit is validated."""
    finished, session = run_plan("check", request, progress)
    if finished.report.validated and (built := session.product(products.BUILD)):
        drafted = [archive.path for archive in built.artifacts if not archive.not_drafted]
        written = {NOTES: session.product(products.NOTES), SBOM: session.product(products.SBOM)}
        documents = {name: content for name, content in written.items() if content is not None}
        local.write(finished.folder / "draft", finished.report, finished.report_sha256, drafted, documents)
    return finished


@contextlib.contextmanager
def building(request: Request, progress: Progress) -> Iterator[tuple[Finished, Built | None]]:
    """Runs the build alone. The clone that it was made from lasts as long as the block."""
    with _running("build", request, progress) as (finished, session):
        yield finished, session.product(products.BUILD)


def run_plan(
    command: str, request: Request, progress: Progress, earlier: Report | None = None
) -> tuple[Finished, Session]:
    with _running(command, request, progress, earlier) as done:
        return done


@contextlib.contextmanager
def _running(
    command: str, request: Request, progress: Progress, earlier: Report | None = None
) -> Iterator[tuple[Finished, Session]]:
    repository, commit, policy, limitations = settle(request)
    if command == "snapshot":
        policy = policy._replace(settings=replace(policy.settings, kind="source", prepare=[]))
    folder = RunFolder(request.out, repository.label)
    subject = Subject(command, request, repository, commit, policy, folder.artifacts)
    mask.learn([*subject.indexes.passwords(), *_passed_credentials(policy.settings)])
    tasks = plan.tasks_for(subject)
    _check_names(request, tasks)
    with open_session(command, policy, folder, hidden=[repository.git.folder]) as session:
        session.run(tasks, progress, request.only)
        yield _finish(session, subject, limitations, earlier), session


def _check_names(request: Request, tasks: list[Task]) -> None:
    checks = {task.id: task.node for task in tasks if isinstance(task.node, Check)}
    live = [name.removeprefix("lane:") for name, check in checks.items() if check.layer == "live"]
    for option, names, known, kind in (
        ("--only", request.only, list(checks), "check"),
        ("--waive", [waiver.partition("=")[0] for waiver in request.waive], list(checks), "check"),
        ("--live", request.live, live, "live lane"),
    ):
        for name in (name for name in names if name not in known):
            remedy = suggest(name, known) if known else "Add it under [tool.draftgate.lanes]."
            raise UsageError(f"{option}: there is no {kind} `{name}` in this project's plan.", remedy)


def _finish(
    session: Session, subject: Subject, limitations: list[Limitation], earlier: Report | None
) -> Finished:
    checkout, built = session.product(products.CHECKOUT), session.product(products.BUILD)
    is_intact = all(found.code != "build.altered" for found in session.observations["build"].outcome.findings)
    # A test or a build may have printed such a file, or copied from it.
    for archive in built.artifacts if built and is_intact else ():
        for _, content in archive.heads(credential_files.is_one):
            mask.learn(credential_files.values(content))
    built = built if subject.builds_first else None
    name = built.name if built else checkout and subject.ecosystem.project.declared_name(checkout)
    project = ProjectRecord(
        name or subject.repository.label, built.version if built else None, subject.ecosystem.name
    )
    tag = subject.request.tag or (
        tags.of_release(checkout, project.name, project.version) if checkout else None
    )
    archives = built.artifacts if built and subject.command != "audit" else ()
    untraced = (
        PublishedFile(archive.where(member.name), member.sha256, member.size, archive.path.name)
        for archive in archives
        for member in archive.members
    )
    return session.finish(
        project,
        SourceRecord(subject.commit, tag, subject.repository.folder),
        limitations,
        earlier=earlier,
        artifacts=[archive.asset for archive in archives],
        other_assets=[archive.path.name for archive in archives if archive.is_other_asset],
        comparison=session.product(products.COMPARISON),
        files=session.product(products.PUBLISHED_FILES) or list(untraced),
    )


def _passed_credentials(settings: Settings) -> list[str]:
    """Returns the credentials that the project's code is given, in each spelling that it may print."""
    passed = inherited(*settings.env, *settings.tests.env).items()
    values = [value for name, value in passed if SOUNDS_SECRET.search(name) or could_be_password(value)]
    live = (name for lane in settings.lanes.values() if lane.layer == "live" for name in lane.env)
    values += inherited(*live).values()
    values += [inner for value in values for inner in EMBEDDED_PASSWORD.findall(value)]
    quoted = (quote(value, safe=safe) for value in values for safe in ("", "/", "!'()*"))
    return [*values, *quoted, *(json.dumps(value)[1:-1] for value in values)]
