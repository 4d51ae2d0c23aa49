"""Runs the plan, or a command's part of it, on one commit."""

import contextlib
import json
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from draftgate import plan, products
from draftgate.drafts import local
from draftgate.engine import Check, Task
from draftgate.errors import UsageError, suggest
from draftgate.gate import invocation
from draftgate.gate.contents import Contents
from draftgate.gate.folder import RunFolder
from draftgate.gate.follow_ups import FollowUps
from draftgate.gate.request import settle
from draftgate.gate.session import Finished, Session, open_session
from draftgate.model import Limitation, Report
from draftgate.policy.settings import Settings
from draftgate.policy.validation import EMBEDDED_PASSWORD, SOUNDS_SECRET
from draftgate.products.subject import Request, Subject
from draftgate.programs.workspace import inherited
from draftgate.report.progress import Progress
from draftgate.scan import credential_files
from draftgate.scan.redaction import mask
from draftgate.scan.rules.plausibility import could_be_password


class Ran(NamedTuple):
    finished: Finished
    session: Session
    subject: Subject
    contents: Contents


def run(request: Request, progress: Progress) -> Finished:
    """Runs the whole gate, and writes the draft if the commit is validated."""
    finished, _, _, contents = run_plan("check", request, progress)
    if finished.report.validated and (drafted := contents.to_draft()):
        local.write(
            finished.folder / "draft", finished.report, finished.report_sha256, drafted, contents.documents()
        )
    return finished


def run_plan(command: str, request: Request, progress: Progress, earlier: Report | None = None) -> Ran:
    with running(command, request, progress, earlier) as done:
        return done


@contextlib.contextmanager
def running(
    command: str, request: Request, progress: Progress, earlier: Report | None = None
) -> Iterator[Ran]:
    """Runs a command's plan. The clone and the builds' folders last as long as the block."""
    repository, commit, policy, limitations = settle(request)
    if command == "snapshot":
        policy = policy._replace(settings=replace(policy.settings, kind="source", prepare=[]))
    folder = RunFolder(request.out, repository.label)
    subject = Subject(command, request, repository, commit, policy, folder.artifacts)
    members = {}
    if family := subject.family:
        policy = family.policy._replace(notices=(*policy.notices, *family.notices))
        members = {
            unit: member.policy._replace(follow_ups=FollowUps(member.repository, repository).of)
            for unit, member in family.members.items()
        }
    passed = (value for own in (policy, *members.values()) for value in _passed_credentials(own.settings))
    mask.learn([*subject.indexes.passwords(), *passed])
    tasks = plan.tasks_for(subject)
    _check_names(request, tasks)
    with open_session(command, policy, folder, [repository.git.folder], members) as session:
        session.run(tasks, progress, request.only)
        finished, contents = _finish(session, subject, limitations, earlier)
        yield Ran(finished, session, subject, contents)


def _check_names(request: Request, tasks: list[Task]) -> None:
    planned = (task for task in tasks if isinstance(task.node, Check))
    checks = {name: task.node for task in planned for name in (task.node.id, task.id)}
    nodes = (node for node in checks.values() if isinstance(node, Check) and node.layer == "live")
    live = list(dict.fromkeys(node.id.removeprefix("lane:") for node in nodes))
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
) -> tuple[Finished, Contents]:
    observed = (found for seen in session.observations.values() for found in seen.outcome.findings)
    is_intact = all(found.code != "build.altered" for found in observed)
    # A test or a build may have printed such a file, or copied from it.
    for built in session.products(products.BUILD).values() if is_intact else ():
        for archive in built.artifacts:
            for _, content in archive.heads(credential_files.is_one):
                mask.learn(credential_files.values(content))
    contents = Contents(session, subject)
    project, source = contents.identity()
    started = invocation.completed(subject.request, subject.repository, project, source)
    finished = session.finish(
        project, source, limitations, earlier=earlier, invocation=started, **contents.published()
    )
    return finished, contents


def _passed_credentials(settings: Settings) -> list[str]:
    """Returns the credentials that the project's code is given, in each spelling that it may print."""
    passed = inherited(*settings.env, *settings.tests.env).items()
    values = [value for name, value in passed if SOUNDS_SECRET.search(name) or could_be_password(value)]
    live = (name for lane in settings.lanes.values() if lane.layer == "live" for name in lane.env)
    values += inherited(*live).values()
    values += [inner for value in values for inner in EMBEDDED_PASSWORD.findall(value)]
    quoted = (quote(value, safe=safe) for value in values for safe in ("", "/", "!'()*"))
    return [*values, *quoted, *(json.dumps(value)[1:-1] for value in values)]
