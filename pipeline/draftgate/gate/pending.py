"""`draftgate pending`: which of a draft's archives the indexes still lack. It only reads."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from draftgate.drafts.verification import Draft
from draftgate.ecosystems.uploads import index_of
from draftgate.errors import Blocked, Refused
from draftgate.programs.index import read_index_settings
from draftgate.programs.job import Job
from draftgate.programs.workspace import open_workspace


class Upload(NamedTuple):
    path: Path
    is_done: bool
    doubt: str = ""
    """Why the index could not tell. The upload itself will then show whether it is needed."""
    channel: str = ""
    """npm's dist-tag, if one should be named."""


def uploads(draft: Draft, *, with_channels: bool = False) -> Iterator[Upload]:
    """Yields the archives in the order of publishing. Refuses a name that the index has with other bytes."""
    indexes = read_index_settings()
    with open_workspace() as workspace:
        job = Job("pending", workspace)
        for package in draft.manifest.for_an_index:
            index = index_of(package.ecosystem)
            for path in (draft.folder / name for name in package.archives):
                try:
                    is_same, doubt = index.is_served(job, indexes, path.absolute()), ""
                except Blocked as error:
                    is_same, doubt = None, error.message
                if is_same is False:
                    raise Refused(
                        f"The index has {path.name} already, with other bytes than were tested.",
                        f"An index takes a version only once. Give {package.name} a new one.",
                    )
                channel = (
                    index.channel(job, indexes, path.absolute()) if with_channels and not is_same else ""
                )
                yield Upload(path, bool(is_same), doubt, channel)
