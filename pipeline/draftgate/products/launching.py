"""Starting a test command, after the commands of `tests.setup`."""

import contextlib
import shlex
from collections.abc import Sequence
from pathlib import Path

from draftgate.ecosystems import evidence
from draftgate.ecosystems.failed_setup import SetupFailed
from draftgate.ecosystems.protocol import Launch
from draftgate.policy.settings import TestSettings, words
from draftgate.programs import process, sequence
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job
from draftgate.programs.process import Completed
from draftgate.programs.sequence import Command, Unstarted
from draftgate.source.checkout import Checkout


def launcher(
    job: Job,
    workplace: Checkout,
    settings: TestSettings,
    boundary: Boundary | None,
    through: Sequence[str] = (),
) -> Launch:
    """Returns the way to start a test command in the workplace. It raises SetupFailed."""

    def launch(command: list[str], env: dict[str, str]) -> Completed:
        argv, cwd, timeout = [*through, *command], workplace.project, settings.timeout
        if settings.setup:
            return _after_setup(job, workplace, settings, boundary or Boundary(None), argv, env)
        if boundary:
            return boundary.run(job, argv, cwd=cwd, env=env, timeout=timeout)
        return job.run(argv, cwd=cwd, env=env, timeout=timeout)

    def launch_in_turn(command: list[str], env: dict[str, str]) -> Completed:
        with job.workspace.services if _may_share(settings, boundary) else contextlib.nullcontext():
            return launch(command, env)

    return launch_in_turn


def _may_share(settings: TestSettings, boundary: Boundary | None) -> bool:
    """Returns whether another run of tests may want the same database, port or socket file."""
    # A namespace has ports of its own, but a server's socket and lock files are the machine's.
    return bool(settings.setup or (settings.env and not (boundary and boundary.network == "namespace")))


def _after_setup(
    job: Job,
    workplace: Checkout,
    settings: TestSettings,
    boundary: Boundary,
    argv: list[str],
    env: dict[str, str],
) -> Completed:
    env = dict(env)
    # A setup command may drop the variable that silences the probes, or write the tests' JUnit file.
    stale = [Path(env.pop(evidence.FOLDER))]
    if settings.junit and (workplace.project / settings.junit).resolve().is_relative_to(workplace.root):
        stale.append(workplace.project / settings.junit)
    setup = [Command(words(command), {evidence.IN_THE_SETUP: "1"}) for command in settings.setup]
    commands = [*setup, Command(argv, removing=stale)]
    ended = sequence.run(job, boundary, commands, cwd=workplace.project, env=env, timeout=settings.timeout)
    last, failed = ended[-1], commands[len(ended) - 1].argv
    if len(ended) <= len(setup):
        if isinstance(last, Unstarted):
            raise SetupFailed(shlex.join(failed), None, last.why)
        raise SetupFailed(shlex.join(failed), last)
    if isinstance(last, Unstarted):
        process.locate(argv[0], workplace.project, env)
        raise process.not_started(argv[0], last.why)
    return last
