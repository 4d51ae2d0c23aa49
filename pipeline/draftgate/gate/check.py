"""`draftgate check`, the whole gate on one commit, and `draftgate build`, its first two steps."""

import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from draftgate.advisories import open_source
from draftgate.checks import build, changes, version
from draftgate.drafts import local
from draftgate.ecosystems import detection
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.supplied import archives_in
from draftgate.gate.request import Request, Settled, settle
from draftgate.gate.session import Finished, Session, open_session
from draftgate.model import ProjectRecord, PublishedFile, SourceRecord
from draftgate.plan import Plan, Subject
from draftgate.policy.settings import Settings
from draftgate.report.progress import Progress
from draftgate.runner import Step, with_inputs
from draftgate.scan.redaction import Redactor
from draftgate.scan.rules.plausibility import could_be_password
from draftgate.tools.index import read_index_settings
from draftgate.tools.workspace import inherited

_SOUNDS_SECRET = re.compile("TOKEN|SECRET|PASS|PW|KEY|CREDENTIAL|AUTH", re.IGNORECASE)


def run(request: Request, progress: Progress) -> Finished:
    finished, plan = _run("check", request, progress)
    if finished.report.validated:
        drafted = [archive.path for archive in plan.build.product.archives if not archive.not_drafted]
        local.write(
            finished.folder / "draft", finished.report, finished.report_sha256, drafted, plan.documents()
        )
    return finished


def build_only(request: Request, progress: Progress) -> tuple[Finished, Built | None]:
    finished, plan = _run("build", request, progress)
    return finished, plan.build.outcome.product


def _run(command: str, request: Request, progress: Progress) -> tuple[Finished, Plan]:
    settled = settle(request)
    repository, commit, policy, _ = settled
    index = read_index_settings()
    ecosystem = detection.ecosystem_of(repository, commit, policy.settings, index)
    if request.previous not in (None, changes.NONE):
        archives_in(Path(str(request.previous)), ecosystem, "--previous")
    subject = Subject(
        repository,
        commit,
        request.tag,
        policy,
        ecosystem,
        index,
        open_source(request.advisories, policy.settings.audit.timeout),
        archives_in(request.artifacts, ecosystem, "--artifacts") if request.artifacts else (),
        request.previous,
        request.additions,
    )
    redactor = Redactor([*index.passwords(), *_passed_credentials(policy.settings)])
    with open_session(
        command, policy, request.out, repository.label, redactor, hidden=[repository.git.folder]
    ) as session:
        plan = Plan(subject, session.folder.artifacts, redactor)
        steps: list[Step[Any]] = plan.steps if command == "check" else [plan.checkout, plan.build]
        chosen = [step for step in steps if step.id in request.only] or steps
        selected = with_inputs(chosen)
        for step in set(plan.steps) - selected:
            step.finished.set()
        session.run([step for step in steps if step in selected], progress)
        deciding = {step.id for step in with_inputs(chosen, needed_only=True)} if request.only else None
        return _finish(session, settled, subject, plan, steps, deciding), plan


def _finish(
    session: Session,
    settled: Settled,
    subject: Subject,
    plan: Plan,
    steps: list[Step[Any]],
    deciding: set[str] | None,
) -> Finished:
    checkout, built = plan.checkout.outcome.product, plan.build.outcome.product
    archives = built.archives if built else ()
    if built:
        plan.build.result = replace(
            plan.build.result, findings=plan.build.result.findings + build.alterations(built)
        )
    name = built.name if built else checkout and subject.ecosystem.declared_name(checkout)
    project = ProjectRecord(
        name or subject.repository.label, built.version if built else None, subject.ecosystem.name
    )
    tag = (
        version.release_tag(checkout, project.name, project.version, subject.tag) if checkout else subject.tag
    )
    untraced = (
        PublishedFile(each.where(file.name), file.sha256, file.size, each.path.name)
        for each in archives
        for file in each.members
    )
    return session.finish(
        steps,
        project,
        SourceRecord(subject.commit, tag, subject.repository.folder),
        settled.limitations,
        deciding=deciding,
        audit=plan.audit.outcome.product,
        artifacts=[archive.asset for archive in archives],
        comparison=plan.changes.outcome.product,
        files=plan.files.outcome.product or list(untraced),
    )


def _passed_credentials(settings: Settings) -> list[str]:
    """Values that the project's code is given, and may print."""
    passed = inherited(*settings.env, *settings.tests.env).items()
    return [value for name, value in passed if _SOUNDS_SECRET.search(name) or could_be_password(value)]
