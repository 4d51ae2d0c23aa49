"""`draftgate check`: the whole gate on one commit."""

import re

from msgspec.structs import replace

from draftgate.advisories import open_source
from draftgate.checks import build, version
from draftgate.drafts import local
from draftgate.ecosystems import detection
from draftgate.gate.folder import RunFolder
from draftgate.gate.request import Request, settle
from draftgate.gate.session import Finished, Session
from draftgate.model import ProjectRecord, PublishedFile, SourceRecord
from draftgate.plan import Plan, Subject
from draftgate.policy.settings import Settings
from draftgate.report.progress import Progress
from draftgate.runner import with_inputs
from draftgate.scan.redaction import Redactor
from draftgate.scan.rules.plausibility import could_be_password
from draftgate.tools.index import read_index_settings
from draftgate.tools.workspace import inherited, open_workspace

_SOUNDS_SECRET = re.compile("TOKEN|SECRET|PASS|PW|KEY|CREDENTIAL|AUTH", re.IGNORECASE)


def run(request: Request, progress: Progress) -> Finished:
    repository, commit, policy, limitations = settle(request)
    index = read_index_settings()
    ecosystem = detection.ecosystem_of(repository, commit, policy.settings, index)
    subject = Subject(
        repository,
        commit,
        request.tag,
        policy,
        ecosystem,
        open_source(request.advisories, policy.settings.audit.timeout),
    )
    folder = RunFolder(request.out, repository.label)
    redactor = Redactor([*index.passwords(), *_passed_credentials(policy.settings)])

    with open_workspace(hidden=[repository.git.folder]) as workspace:
        folder.create()
        plan = Plan(subject, folder.artifacts, redactor)
        chosen = [step for step in plan.steps if step.id in request.only] or plan.steps
        session = Session("check", policy, folder, workspace, redactor)
        selected = with_inputs(chosen)
        for step in set(plan.steps) - selected:
            step.finished.set()
        session.run([step for step in plan.steps if step in selected], progress)

        checkout, built = plan.checkout.outcome.product, plan.build.outcome.product
        archives = built.archives if built else ()
        if built:
            plan.build.result = replace(
                plan.build.result, findings=plan.build.result.findings + build.alterations(built)
            )
        name = built.name if built else (checkout and ecosystem.declared_name(checkout)) or repository.label
        project = ProjectRecord(name, built.version if built else None, ecosystem.name)
        tag = version.release_tag(checkout, name, project.version, request.tag) if checkout else request.tag
        finished = session.finish(
            plan.steps,
            project,
            SourceRecord(commit, tag, repository.folder),
            limitations,
            deciding={step.id for step in with_inputs(chosen, needed_only=True)} if request.only else None,
            audit=plan.audit.outcome.product,
            artifacts=[archive.asset for archive in archives],
            files=[
                PublishedFile(each.where(file.name), file.sha256, file.size, each.path.name)
                for each in archives
                for file in each.members
            ],
        )
    if finished.report.validated:
        drafted = [archive.path for archive in archives if not archive.not_drafted]
        local.write(folder.draft, finished.report, finished.stored_report, drafted, plan.documents())
    return finished


def _passed_credentials(settings: Settings) -> list[str]:
    """Values that the project's code is given, and may print."""
    passed = inherited(*settings.env, *settings.tests.env).items()
    return [value for name, value in passed if _SOUNDS_SECRET.search(name) or could_be_password(value)]
