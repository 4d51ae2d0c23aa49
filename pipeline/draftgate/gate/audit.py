"""`draftgate audit`: the audit alone, of a commit or of one lock or requirements file."""

from pathlib import Path

from draftgate.advisories import open_source
from draftgate.checks.audit import Auditor
from draftgate.ecosystems import detection
from draftgate.ecosystems.protocol import Production
from draftgate.engine import Check, Scope, Step, Task
from draftgate.errors import UsageError
from draftgate.gate import check
from draftgate.gate.folder import RunFolder
from draftgate.gate.request import folder_policy
from draftgate.gate.session import Finished, open_session
from draftgate.gate.stored import StoredRun
from draftgate.model import AuditRecord, DependencyList, Outcome, ProjectRecord, Report, SourceRecord
from draftgate.products.subject import Request
from draftgate.programs.index import read_index_settings
from draftgate.report.progress import Progress


def of_commit(request: Request, since: Path | None, progress: Progress) -> Finished:
    return check.run_plan("audit", request, progress, _earlier(since))[0]


def of_lock(request: Request, lock: Path, since: Path | None, progress: Progress) -> Finished:
    if request.ref != "HEAD":
        raise UsageError(
            "--lock names a file as it is now, so no commit can be chosen.", "Give one or the other."
        )
    if not lock.is_file():
        raise UsageError(f"{lock} is not a file.", "Give --lock a lock or requirements file.")
    policy, limitations = folder_policy(request)
    settings, earlier = policy.settings, _earlier(since)
    project, path = request.project.resolve(), lock.resolve()
    shown = path.relative_to(project).as_posix() if path.is_relative_to(project) else path.name
    ecosystem = detection.ecosystem_of_lock(path, settings, read_index_settings())
    auditor = Auditor(settings.audit, open_source(request.advisories, settings.audit.timeout))

    def work(step: Step[None]) -> Outcome[AuditRecord]:
        locked = ecosystem.dependencies.locked(path, shown)
        return auditor.audit(step.job, Production([locked], [DependencyList(shown, "audited", "")]))

    with open_session("audit", policy, RunFolder(request.out, project.name)) as session:
        session.run([Task("audit", Check("audit", Scope.COMMIT, work), None, {})], progress)
        record = ProjectRecord(project.name, None, ecosystem.name)
        source = SourceRecord(None, None)
        return session.finish(record, source, limitations, earlier=earlier, invocation=request.invocation)


def _earlier(path: Path | None) -> Report | None:
    report = StoredRun.open(path).report if path else None
    if report and report.audit is None:
        raise UsageError(
            f"The run {path} has no audit to compare with.", "Give --since a run of `audit` or `check`."
        )
    return report
