"""`draftgate scan`: the secret scan alone, of a commit and its history, or of files and folders."""

from collections.abc import Sequence
from pathlib import Path

from draftgate import plan
from draftgate.checks.secrets import Scanner
from draftgate.engine import Check, Scope, Task
from draftgate.errors import UsageError
from draftgate.filesystem.files import read_within
from draftgate.gate import invocation
from draftgate.gate.folder import RunFolder
from draftgate.gate.request import folder_policy, settle
from draftgate.gate.session import Finished, open_session
from draftgate.model import ProjectRecord, SourceRecord
from draftgate.products.subject import Request, Subject
from draftgate.report.progress import Progress
from draftgate.scan import baseline
from draftgate.scan.sources import list_files


def of_commit(request: Request, progress: Progress) -> Finished:
    repository, commit, policy, limitations = settle(request)
    folder = RunFolder(request.out, repository.label)
    with open_session("scan", policy, folder) as session:
        session.run(
            plan.tasks_for(Subject("scan", request, repository, commit, policy, folder.artifacts)), progress
        )
        project = ProjectRecord(repository.label, None, None)
        source = SourceRecord(commit, None, repository.folder)
        started = invocation.completed(request, repository, project, source)
        return session.finish(project, source, limitations, invocation=started)


def of_paths(request: Request, paths: Sequence[Path], progress: Progress) -> Finished:
    if request.ref != "HEAD":
        raise UsageError(
            "--ref names a commit, but the paths name files as they are now.", "Give one or the other."
        )
    for path in paths:
        if not path.exists():
            raise UsageError(
                f"{path} does not exist.", "Name files and folders, or nothing to scan the commit."
            )
    policy, limitations = folder_policy(request)
    project = request.project.resolve()
    # Listed first, because the run folder or the scratch folder may be made inside one of the paths.
    listing = list_files(paths, project)
    scanner = Scanner(policy.settings.scan)
    baselines = (folder / baseline.FILE for folder in (project, *paths))
    quiet = baseline.Baseline(next((read_within(path) for path in baselines if path.is_file()), None))
    scan = Check("secrets", Scope.COMMIT, lambda step: scanner.files(step.job, listing, quiet))
    with open_session("scan", policy, RunFolder(request.out, project.name)) as session:
        session.run([Task(scan.id, scan, None, {})], progress)
        record, source = ProjectRecord(project.name, None, None), SourceRecord(None, None)
        return session.finish(record, source, limitations, invocation=request.invocation)
