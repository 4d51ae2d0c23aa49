"""`draftgate confirm`: the indexes serve the drafted bytes, and they install. It only reads."""

import time
from collections.abc import Callable
from pathlib import Path

from draftgate import text
from draftgate.drafts.verification import Draft
from draftgate.ecosystems.uploads import NotHere, index_of
from draftgate.errors import Blocked, Refused
from draftgate.model import PackageRecord
from draftgate.programs.index import IndexSettings, read_index_settings
from draftgate.programs.job import Job
from draftgate.programs.workspace import open_workspace
from draftgate.scan.redaction import mask

LONGEST_PAUSE_SECONDS = 30
_WITHDRAW = "Yank or deprecate this version on the index, and release a new one."
_ABSENT = (
    "If the upload failed, run it again. If the index is slow, run this again later. If the package is on "
    "another index, or only for those who log in, name that index and a token that may only read in the "
    "settings of pip, uv or npm."
)


class _NotYet(Refused):
    """An index's mirrors lag behind an upload, so this may pass."""


def confirm(draft: Draft, seconds: float, say: Callable[[str], None]) -> None:
    """Waits up to `seconds` for all packages together, and refuses at the first that is not as drafted."""
    indexes, deadline = read_index_settings(), time.monotonic() + seconds
    mask.learn(indexes.passwords())
    if not draft.manifest.for_an_index:
        say("This release has no package for an index, so there is nothing to confirm.")
    for package in draft.manifest.for_an_index:
        archives, pause = [(draft.folder / name).absolute() for name in package.archives], 1.0
        while True:
            try:
                say(f"{package.name} {package.version}: {_attempt(package, archives, indexes)}")
                break
            except (_NotYet, Blocked) as error:
                if (left := deadline - time.monotonic()) > 0:
                    pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
                    say(f"{error.message.splitlines()[0]} Looking again in {min(pause, left):.0f} s.")
                    time.sleep(min(pause, left))
                elif isinstance(error, Blocked):
                    raise Blocked(error.message, _ABSENT) from error
                else:
                    raise


def _attempt(package: PackageRecord, archives: list[Path], indexes: IndexSettings) -> str:
    index = index_of(package.ecosystem)
    with open_workspace() as workspace:
        job = Job("confirm", workspace)
        indexes = _with_empty_caches(indexes, job)
        served = {archive.name: index.is_served(job, indexes, archive, fetch=True) for archive in archives}
        if other := [name for name, is_same in served.items() if is_same is False]:
            raise Refused(
                f"The index serves {text.some(other)} with other bytes than were tested.", _WITHDRAW
            )
        if not any(served.values()) and index.needs_a_login(archives[0]):
            return "not checked. It is marked as not for the public, and the index does not show it here."
        if absent := [name for name, is_same in served.items() if is_same is None]:
            raise _NotYet(f"The index does not show {text.some(absent)}.", _ABSENT)
        if strangers := index.strangers(job, indexes, archives):
            raise Refused(
                f"The index also serves {text.some(strangers)}, which the gate did not test.",
                "Find the job that uploaded it, and turn it off. Then remove that file from the index.",
            )
        digests = f"the index serves {text.count(len(archives), 'archive')} with the drafted digests"
        try:
            said = index.install(job, indexes, archives)
        except NotHere as why:
            return f"{digests}. The install was not tried. {why}"
        if said is not None:
            raise _NotYet(
                f"{package.name} {package.version} does not install from the index.\n{said}",
                f"If something that it requires is missing there, publish that. Otherwise: {_WITHDRAW}",
            )
        return f"{digests}, and it installs."


def _with_empty_caches(indexes: IndexSettings, job: Job) -> IndexSettings:
    """A cache would answer in the index's place, with an old page or with bytes that it never served."""
    return indexes._replace(
        installer=indexes.installer | {"UV_CACHE_DIR": str(job.folder("uv-cache"))},
        npm=indexes.npm._replace(cache=str(job.folder("npm-cache"))),
    )
