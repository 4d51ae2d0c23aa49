"""Whether a Python project's lock files are up to date."""

from draftgate import text
from draftgate.checks.commands import own_version
from draftgate.codes import finding
from draftgate.ecosystems.python import locks, versioning
from draftgate.ecosystems.python.locks import staleness
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.errors import Blocked
from draftgate.model import Outcome
from draftgate.products.subject import Subject
from draftgate.source.checkout import Checkout


def check_locks(subject: Subject, checkout: Checkout) -> Outcome[None]:
    findings, manifest = [], ProjectManifest(checkout.project)
    found = locks.find(checkout.project, checkout.root)
    for path in found:
        try:
            problem = text.some(staleness.differences(path, manifest))
            message = problem and f"The lock is out of date: {problem}."
        except Blocked as unreadable:
            message = unreadable.message
        where = path.relative_to(checkout.root).as_posix()
        remedy = f"Run {locks.tool_of(path).refresh}, and commit it."
        if message:
            findings.append(finding("commands.stale-lock", where, message, remedy))
        elif locked := versioning.in_lock(path, manifest):
            findings += own_version.behind(where, locked, versioning.stated(checkout.project), remedy)
    return Outcome(findings, {"locks": len(found)})
