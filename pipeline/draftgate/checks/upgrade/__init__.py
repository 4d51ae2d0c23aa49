"""upgrade: data that the previous release made still works with this one, and perhaps after going back."""

import functools
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from draftgate.archives.archive import Archive
from draftgate.checks.upgrade.npm import NpmInstallation
from draftgate.checks.upgrade.python import PythonInstallation
from draftgate.codes import finding
from draftgate.engine import Check, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.model import Limitation, Outcome
from draftgate.policy import shell_syntax
from draftgate.policy.settings import UpgradeSettings, words
from draftgate.products import BUILD, PREVIOUS, RUNTIME, missing_packages
from draftgate.products.subject import Subject


class _Installation(Protocol):
    def switch_to(self, archives: Sequence[Archive]) -> tuple[Path, dict[str, str]]:
        """Installs this release in place of the last, and returns the folder and variables to run in."""


_INSTALLATIONS: dict[str, Callable[[Step[Subject], list[str]], _Installation]] = {
    "python": PythonInstallation,
    "npm": NpmInstallation,
}
_SUPPLY = {
    "python": "Add its package to `dependencies` under [tool.draftgate.upgrade].",
    "npm": "Start it with `node`: only the release is installed, as it is for its users.",
}


def declare(subject: Subject) -> Iterator[Node]:
    if stages := subject.settings.upgrade:
        work = functools.partial(run, upgrade=stages)
        needs = (BUILD, PREVIOUS, RUNTIME)
        yield Check("upgrade", Scope.ENVIRONMENT, work, needs=needs, layer="deterministic")


def run(step: Step[Subject], upgrade: UpgradeSettings) -> Outcome[None]:
    job, built, previous, settings = step.job, step[BUILD], step[PREVIOUS], step.subject.settings
    if not previous.archives:
        if previous.is_hidden:
            message = f"There is no release to upgrade from. {previous.limitations[0]}"
            raise Blocked(message, "Give --previous its archives.")
        return Outcome(
            summary=f"nothing to upgrade from: {previous.why_none}",
            limitations=[Limitation("No upgrade was tried, since there is no previous release.")],
        )
    if built.is_snapshot:
        message = "A source release is not installed, so it cannot be upgraded."
        raise Blocked(message, "Try the upgrade in a lane instead.")
    old, before = previous.archives[0].version, [labelled.archive for labelled in previous.archives]
    migrate = "Keep reading the data, or migrate it."
    stages = [
        ("upgrade.create", before, upgrade.create, f"with {old}", "Let it use only what that release has."),
        ("upgrade.check", list(built.archives), upgrade.check, f"after the upgrade from {old}", migrate),
    ]
    if upgrade.rollback:
        command = upgrade.check if upgrade.rollback is True else upgrade.rollback
        stages.append(("upgrade.rollback", before, command, f"after going back to {old}", migrate))
    installation = _INSTALLATIONS[step.subject.ecosystem.name](step, upgrade.dependencies)
    for code, archives, command, when, remedy in stages:
        shell_syntax.refuse(command)
        cwd, env = installation.switch_to(archives)
        env["DRAFTGATE_STORAGE"] = str(job.folder("storage"))
        with missing_packages.advising(_SUPPLY[step.subject.ecosystem.name]):
            done = job.run(words(command), cwd=cwd, env=env, timeout=settings.timeout)
        message = f"The command {done.describe()}, {when}."
        if done.exit_code is None:
            raise Blocked(message, "Find what it waits for, or raise `timeout` under [tool.draftgate].")
        if not done.ok:
            return Outcome([finding(code, shlex.join(words(command)), message, remedy, detail=done.tail(8))])
    summary = f"from {old}{', and back' if upgrade.rollback else ''}"
    return Outcome(examined={"stages": len(stages)}, summary=summary)
