"""The user's project that has the tarball installed, and what a failure there means."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.npm import targets
from draftgate.ecosystems.npm.manifest import PRODUCTION, Package
from draftgate.model import Finding, Level
from draftgate.programs.job import Job

_NOT_FOUND = re.compile(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?[\w-][\w.-]*(?=[/']))?")
_NEEDS_A_BROWSER = re.compile(
    r"ReferenceError: (?:window|document|navigator|self|location|localStorage|"
    r"customElements|(?:HTML\w*|SVG\w*)?Element|CSS\w*) is not defined"
)


class Trial(NamedTuple):
    job: Job
    folder: Path
    env: dict[str, str]
    node: Path
    tarball: Archive
    package: Package
    runs_scripts: bool

    def witness(self, *command: str) -> str:
        options = () if self.runs_scripts else ("--ignore-scripts",)
        return witness.in_node(self.node, self.tarball.path, *command, beside=options)

    def undeclared(self, error: str) -> str | None:
        """Returns the package that the error is for want of, unless that is declared."""
        declared = (self.package.name, *self.package.needs(*PRODUCTION, "peerDependencies"))
        return missing if (missing := _missing(error)) not in declared else None

    def judge(self, file: str, action: str, error: str, shown_by: str, level: Level | None) -> Finding | None:
        package, missing = self.package, _missing(error)
        is_installed = missing and f"'{missing}/" in error and missing not in package.optional_peers
        if missing in (*package.optional_peers, *package.needs("optionalDependencies")) and not is_installed:
            return None
        browser_targets = (target for target in targets.declared(package) if "browser" in target.field)
        for_browsers = {posixpath.normpath(target.path) for target in browser_targets}
        if (file in for_browsers and not missing) or (_NEEDS_A_BROWSER.search(error) and not for_browsers):
            return None
        if self.undeclared(error):
            code, detail = "install.undeclared-import", error
            message = f"{action} needs {missing}, which is not a production dependency."
            remedy = "Add it to `dependencies`, or make it an optional peer."
        else:
            code, detail, message = "install.import-failed", "", f"{action} fails: {error:.300}"
            remedy = "Put what it needs into the tarball, or mend how it is declared."
        where = self.tarball.where(file)
        return finding(code, where, message, remedy, detail=detail, level=level, witness=shown_by)


def _missing(error: str) -> str | None:
    return found[1] if (found := _NOT_FOUND.search(error)) else None
