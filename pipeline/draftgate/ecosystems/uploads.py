"""What the commands around an upload ask of an ecosystem's index. No operation can publish."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from draftgate.programs.index import IndexSettings
from draftgate.programs.job import Job


class NotHere(Exception):
    """The package is not meant for this machine. The argument says why."""


class Index(Protocol):
    """`archives` are all those of one package in a draft."""

    def versions(
        self, job: Job, indexes: IndexSettings, name: str, folder: Path, repository: Path
    ) -> list[str]:
        """Returns the published versions of the package whose source is in `folder`."""

    def is_served(
        self, job: Job, indexes: IndexSettings, archive: Path, *, fetch: bool = False
    ) -> bool | None:
        """Returns whether the index has these very bytes, or None if it has no such file.

        With `fetch`, the digest that the index states is not taken on trust.
        """

    def channel(self, job: Job, indexes: IndexSettings, archive: Path) -> str:
        """Returns the dist-tag to upload it under, or an empty string if none should be named."""

    def needs_a_login(self, archive: Path) -> bool:
        """Returns whether the package says that it is not for the public."""

    def strangers(self, job: Job, indexes: IndexSettings, archives: Sequence[Path]) -> list[str]:
        """Returns the names of the index's other files of this version."""

    def install(self, job: Job, indexes: IndexSettings, archives: Sequence[Path]) -> str | None:
        """Installs this version from the index, and returns what the installer said if that fails."""


def index_of(ecosystem: str) -> Index:
    """Imports only that ecosystem, since the job that uploads has few packages."""
    return importlib.import_module(f"draftgate.ecosystems.{ecosystem}.on_index")
