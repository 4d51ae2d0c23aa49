"""Tries a failed load again with older dependencies."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from draftgate.checks.install import newer
from draftgate.checks.install.newer import Moved
from draftgate.checks.install.npm.trial import Trial
from draftgate.ecosystems.npm import installer
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.manifest import FILE, PRODUCTION, Package
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.model import Finding
from draftgate.products import BUILD
from draftgate.products.subject import Subject

_FROM = re.compile(r"(?:>=|\^|~) *(\d[\w.-]*)(?: +<\S+)?")


class HeldBack:
    def __init__(self, step: Step[Subject], trial: Trial) -> None:
        self._step, self._trial = step, trial
        self._environments = NpmEnvironments(step.subject.settings, step.subject.indexes)
        self._trials: dict[tuple[tuple[str, str], ...], Trial | None] = {}
        self._searches = itertools.count()

    def explain(self, found: Finding, said: str, works: Callable[[Trial], bool]) -> Finding:
        """Returns the finding with the newer dependency that causes it, if one does."""
        # What the package imports itself must be declared, whatever brought it along before.
        is_open = found.level == "error" and found.code == "install.import-failed"
        if (
            not is_open
            or not self._trial.package.needs(*PRODUCTION, "peerDependencies")
            or next(self._searches) >= newer.MOST_SEARCHES
        ):
            return found

        def loads(held: Sequence[Moved], exactly: bool) -> bool:
            wanted = tuple((each.name, each.known if exactly else self._range(each)) for each in held)
            if wanted not in self._trials:
                self._trials[wanted] = self._install(dict(wanted))
            return (trial := self._trials[wanted]) is not None and works(trial)

        suspects = newer.moved(self._step, _installed(self._trial.folder), self._lowest, said)
        guilty = newer.culprits(suspects, loads)
        lines = [f'"{each.name}": "{self._range(each)}"' for each in guilty]
        return newer.explained(found, guilty, lines) if guilty else found

    def _range(self, each: Moved) -> str:
        """Returns the bounded range. It keeps the declared lower bound, if that is a plain one."""
        upper = f"<{each.below}" if each.below else f"<={each.known}"
        return f">={self._lowest.get(each.name, each.known)} {upper}"

    @cached_property
    def _lowest(self) -> dict[str, str]:
        declared = self._trial.package.needs(*PRODUCTION, "peerDependencies").items()
        return {name: found[1] for name, wanted in declared if (found := _FROM.fullmatch(wanted))}

    def _install(self, wanted: dict[str, str]) -> Trial | None:
        """They are installed beside the tarball, as bounds of its own would be. No override reaches users."""
        job, built, trial = self._step.job, self._step[BUILD], self._trial
        folder, settings = job.folder("held-back", str(len(self._trials))), self._environments.settings
        try:
            npm, siblings = self._environments.plain_npm(job, built.source, trial.node), self._siblings
            if installer.install(npm, folder, trial.tarball, siblings, settings, wanted) is None:
                return trial._replace(folder=folder, env=npm.environment(folder, passed=settings.env))
        except Blocked as error:
            job.note(f"It could not be tried with older dependencies: {error.message}")
        return None

    @cached_property
    def _siblings(self) -> Mapping[str, Path]:
        return self._environments.siblings(self._step.job, self._step[BUILD])


def _installed(folder: Path) -> dict[str, str]:
    """Returns each package's version. Of several, it is the one that is nearest to the top."""
    found: dict[str, str] = {}
    waiting = [folder]
    for parent in waiting:
        for path in (*parent.glob(f"node_modules/*/{FILE}"), *parent.glob(f"node_modules/@*/*/{FILE}")):
            package = Package.in_folder(path.parent)
            found.setdefault(package.name, package.version)
            waiting += [] if path.parent.is_symlink() else [path.parent]
    return found
