"""build: `prepare`, then the archives."""

import shlex
from pathlib import Path

from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built, Ecosystem
from draftgate.errors import Blocked
from draftgate.model import Finding, Outcome
from draftgate.policy.settings import Settings, words
from draftgate.source import tags
from draftgate.source.checkout import Checkout
from draftgate.tools.digests import describe_file
from draftgate.tools.job import Job


def run(
    job: Job, ecosystem: Ecosystem, settings: Settings, checkout: Checkout, tag: str | None, into: Path
) -> Outcome[Built]:
    source = checkout
    if settings.prepare:
        source = checkout.copy(job.folder("prepared"))
        if failure := _prepare(job, ecosystem, settings, source):
            return Outcome([failure])
    workplace = source.copy(job.folder())
    # With two version tags on the commit, a version taken from git could be either.
    if tag and (rivals := [other for other in checkout.tags if other != tag and tags.parse(other)]):
        workplace.git("tag", "--delete", "--", *rivals)
    return ecosystem.build(job, source, workplace, into)


def _prepare(job: Job, ecosystem: Ecosystem, settings: Settings, source: Checkout) -> Finding | None:
    env = ecosystem.tool_environment(job, source, None) | {"SOURCE_DATE_EPOCH": str(source.commit_time)}
    # Bytecode left by a script must not end up in an archive.
    env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0"}
    for command in map(words, settings.prepare):
        done = job.run(command, cwd=source.project, env=env, timeout=settings.timeout)
        said = f"`{shlex.join(command)}` {done.describe()}."
        if done.exit_code is None:
            raise Blocked(said, "Find what it waits for, or raise the `timeout` setting.")
        if not done.ok:
            remedy = (
                "Mend the command. It sees only committed files, and the packages in the `tools` setting."
            )
            return finding("build.prepare", shlex.join(command), said, remedy, detail=done.tail())
    return None


def alterations(built: Built) -> list[Finding]:
    """For the end of the run: the archives must still be the bytes that every check was given."""
    return [
        finding(
            "build.altered",
            archive.role,
            f"{archive.path.name} was changed or removed after it was built.",
            "Find the test or command that writes to the run folder, and stop it from doing so.",
        )
        for archive in built.archives
        if not archive.path.is_file() or describe_file(archive.path) != archive.asset
    ]
