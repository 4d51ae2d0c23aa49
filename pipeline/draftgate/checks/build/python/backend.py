"""Builds the sdist, and then the wheel from that sdist."""

import functools
import gzip
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from draftgate.archives.archive import Archive, Unreadable
from draftgate.checks.build.python import normalize, repair
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.building import BuildFailed, Hooks
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.filesystem.files import remove_tree
from draftgate.model import Finding, Outcome
from draftgate.products.subject import Subject
from draftgate.programs.job import Job
from draftgate.source.checkout import Checkout
from draftgate.source.copying import in_turn

_DECLARES_EXTENSION = re.compile(r"\bext[-_]modules\b")
_REMEDIES = {
    "sdist": "Mend the fault that the back end reports. Only committed files are there: if the build needs "
    "generated ones, add the command that makes them to the `prepare` setting.",
    "wheel": "The wheel is built from the sdist, as an installer would. Put every file that the build "
    "reads into the sdist (with setuptools, through MANIFEST.in).",
}
_FOR_A_SITE = 'If this Django site is no package, set `kind = "source"` under [tool.draftgate]. '
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, EOFError, Unreadable)


class Backend:
    def __init__(self, job: Job, subject: Subject, workplace: Checkout) -> None:
        self._job, self._subject = job, subject
        self._workplace = workplace
        python = subject.ecosystem.project.runtime(workplace.project)
        self._hooks = Hooks(job, subject.settings, subject.indexes, workplace, python)

    def build(self, source: Checkout, into: Path) -> Outcome[Built]:
        try:
            sdist = self._stored("sdist", self._hooks.build("sdist", self._workplace.project), into)
        except BuildFailed as failure:
            return Outcome([_finding(failure, "sdist", self._workplace.project)])
        made = self.wheel_from(sdist, into)
        if (wheel := made.product) is None:
            return Outcome(made.findings)
        fields = distribution.metadata(wheel)
        workplaces = (self._workplace.project, *self._job.folder("unpacked").iterdir())
        built = Built(fields["name"], fields["version"], (sdist, wheel), source, workplaces=workplaces)
        summary = f"{sdist.path.name} and {wheel.path.name}"
        return Outcome(made.findings, {"archives": 2}, summary, product=built)

    def wheel_from(self, sdist: Archive, into: Path) -> Outcome[Archive]:
        manifest = ProjectManifest(self._workplace.project)
        store = functools.partial(self._stored, "wheel", into=into)
        try:
            wheel = store(self._hooks.build("wheel", self._hooks.unpack(sdist)))
            wheel = repair.repaired(self._job, self._subject, manifest, wheel, store, self._hooks.python_home)
        except BuildFailed as failure:
            return Outcome([_finding(failure, "wheel", self._workplace.project)])
        return Outcome(list(_lost_extension(wheel, manifest)), product=wheel)

    def tidy(self) -> None:
        """Removes the working folders now, which is several times as fast as once they are on the disk."""
        with in_turn():
            for folder in (self._workplace.root, self._job.folder("unpacked")):
                remove_tree(folder)

    def _stored(self, role: str, raw: Path, into: Path) -> Archive:
        target = into / raw.name
        try:
            with in_turn(raw.stat().st_size):
                if role == "sdist":
                    normalize.sdist(raw, target, self._workplace.commit_time, self._submodule_stores())
                else:
                    parse_wheel_filename(raw.name)
                    normalize.wheel(raw, target, self._workplace.commit_time, self._job.folder("unpacked"))
                archive = Archive.open(role, target)
        except (*_DAMAGE, InvalidWheelFilename, FileNotFoundError) as error:
            raise BuildFailed(f"The back end wrote no valid {role}.", str(error)) from error
        fields = distribution.metadata(archive)
        if not {"name", "version"} <= fields.keys():
            raise BuildFailed(f"The {role} has no metadata with a name and a version.")
        if fields["name"].upper() == "UNKNOWN":
            message = "The back end found no name for the project: it may be too old for this pyproject.toml."
            raise BuildFailed(message)
        return archive

    def _submodule_stores(self) -> tuple[str, ...]:
        """Returns the `.git` folders that our clone put into submodules, which the commit does not hold."""
        prefix = self._workplace.prefix
        return tuple(f"{path.removeprefix(prefix)}/.git/" for path in self._workplace.submodules)


def _finding(failure: BuildFailed, role: str, project: Path) -> Finding:
    remedy = _FOR_A_SITE * ProjectManifest(project).is_a_django_site + _REMEDIES[role]
    return finding("build.failed", role, failure.message, remedy, detail=failure.detail)


def _lost_extension(wheel: Archive, manifest: ProjectManifest) -> Iterator[Finding]:
    declares = any(_DECLARES_EXTENSION.search(manifest.text(name)) for name in ("setup.py", "pyproject.toml"))
    names = [member.name for member in wheel.members]
    if not declares or any(name.endswith((".so", ".pyd")) for name in names):
        return
    if any(name.endswith((".c", ".cpp", ".pyx")) for name in names) or any(manifest.folder.rglob("*.c")):
        yield finding(
            "build.no-native-code",
            "wheel",
            "The project declares an extension module, but the wheel has no native code.",
            "If that is not meant, install a compiler, and read logs/build.log for why the extension was "
            "left out.",
        )
