"""Whether a Node project's lock file is up to date."""

from draftgate import text
from draftgate.checks.commands import own_version
from draftgate.codes import finding
from draftgate.ecosystems.npm import locks
from draftgate.ecosystems.npm.manager import ManagerPin
from draftgate.ecosystems.npm.manifest import Package, Workspace
from draftgate.ecosystems.npm.project import NpmProject
from draftgate.model import Outcome
from draftgate.products.subject import Subject
from draftgate.source.checkout import Checkout


def check_locks(subject: Subject, checkout: Checkout) -> Outcome[None]:
    workspace = Workspace.of(checkout)
    if (path := NpmProject(subject.settings).lock(workspace)) is None:
        return Outcome(examined={"locks": 0})
    lock, package = locks.read(path), Package.in_folder(checkout.project)
    stale, importer = locks.differences(lock, workspace.member, package), lock.importers.get(workspace.member)
    where = path.relative_to(checkout.root).as_posix()
    message = f"The lock is out of date: {text.some(stale)}."
    remedy = f"Run {locks.refresh(ManagerPin.of(workspace, path).name)}, and commit the lock."
    behind = own_version.behind(where, importer.version if importer else None, package.version, remedy)
    return Outcome(
        [finding("commands.stale-lock", where, message, remedy)] if stale else behind, {"locks": 1}
    )
