"""What draftgate needs of a forge. No operation can publish."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from draftgate.forges.client import ForgeClient


class RemoteRelease(NamedTuple):
    id: int
    tag: str
    title: str
    body: str
    is_draft: bool
    is_prerelease: bool
    page_address: str
    upload_address: str
    target: str = ""
    """The branch from which the forge would make the tag, if it lacked it."""


class RemoteAsset(NamedTuple):
    id: int
    name: str
    size: int
    download_address: str
    is_whole: bool = True
    sha256: str | None = None
    """None if the forge does not tell it."""


class Releases(Protocol):
    def every(self) -> list[RemoteRelease]: ...
    def of_tag(self, tag: str) -> list[RemoteRelease]: ...
    def current(self, release: RemoteRelease) -> RemoteRelease | None: ...
    def create_draft(self, tag: str, body: str, *, prerelease: bool) -> RemoteRelease: ...
    def edit(self, release: RemoteRelease, body: str, *, prerelease: bool) -> None: ...
    def delete(self, release: RemoteRelease) -> None: ...


class DraftStore(Protocol):
    """The releases of one repository, and their assets. Making a store sends no request."""

    client: "ForgeClient"
    publishes_on_push: bool
    """Whether the forge turns a draft into a public release when its tag is pushed again."""

    @property
    def releases(self) -> Releases: ...
    def commit_of(self, tag: str) -> str | None: ...
    def assets(self, release: RemoteRelease) -> list[RemoteAsset]: ...
    def upload(self, release: RemoteRelease, file: Path) -> RemoteAsset: ...
    def download(self, asset: RemoteAsset, target: Path) -> None: ...
    def delete_asset(self, release: RemoteRelease, asset: RemoteAsset) -> None: ...


class Forge(NamedTuple):
    name: str
    open_store: Callable[["ForgeClient"], DraftStore]
    token_variable: str
    workflow_folder: str
    actions: dict[str, str]
    """The pins of the actions that differ between forges."""
    platforms: tuple[str, ...]
    """Those that its workflows run on, unless the settings name others."""
    publish_events: tuple[str, ...] = ("published",)
    """The types of `release` event that pressing Publish may raise."""
    reading_secret: str = ""
    """The secret with a token that reads a private repository's assets, where a job's own cannot."""
    quiet_days: int = 0
    """After so many days without activity, it turns a public repository's schedules off. 0 is never."""
    has_machines: bool = False
    """Whether each job has a machine of its own, whose kernel it may set up."""
    heeds_permissions: bool = False
    """Whether a job's token can do only what `permissions` grants."""
    default_server: str = ""
    ci_variable: str = ""
    """It is `true` in this forge's workflows alone. The default forge needs none."""
    remote_words: tuple[str, ...] = ()
    """Any of these in the address of a repository's remote suggests this forge."""
    has_gh: bool = False
    """Whether the `gh` program can fetch the artifacts of its workflows."""
    has_trusted_publishing: bool = False
    has_dependabot: bool = False
