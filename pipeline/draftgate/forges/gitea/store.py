"""Drafts on a Gitea server."""

from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from draftgate.forges.client import ForgeClient, Rejected, Withheld, shaped
from draftgate.forges.gitea import FORGE
from draftgate.forges.protocol import RemoteAsset, RemoteRelease
from draftgate.forges.rest import RestReleases

_PAGE_SIZE = "limit=50"
_ACTIONS_USER = -2
_SETTLING_SECONDS = 10


class _User(msgspec.Struct):
    id: int


class _Commit(msgspec.Struct):
    sha: str


class _Tag(msgspec.Struct):
    commit: _Commit


class _Attachment(msgspec.Struct):
    id: int
    name: str
    size: int
    uuid: str = ""


class _Releases(RestReleases):
    def create_draft(self, tag: str, body: str, *, prerelease: bool) -> RemoteRelease:
        """Gitea takes a push in after it has answered it, and then publishes a draft that came between."""
        made = super().create_draft(tag, body, prerelease=prerelease)
        # It chooses a branch only for a tag that it has no record of yet.
        if not made.target:
            return made
        self.delete(made)
        self.client.pause(_SETTLING_SECONDS, f"Gitea is still taking the push of {tag} in.")
        return super().create_draft(tag, body, prerelease=prerelease)


class GiteaStore:
    publishes_on_push = True

    def __init__(self, client: ForgeClient) -> None:
        self.client = client
        self._site = client.server.removesuffix("/api/v1")

    @cached_property
    def _api(self) -> str:
        return self.client.find_repository([f"{self._site}/api/v1"])

    @property
    def releases(self) -> RestReleases:
        return _Releases(self.client, f"{self._api}/releases", _PAGE_SIZE)

    def commit_of(self, tag: str) -> str | None:
        answer = self.client.get(f"{self._api}/tags/{quote(tag)}")
        return answer and shaped(answer, _Tag).commit.sha

    def assets(self, release: RemoteRelease) -> list[RemoteAsset]:
        return list(
            map(self._asset, self.client.pages(f"{self._api}/releases/{release.id}/assets?{_PAGE_SIZE}"))
        )

    def upload(self, release: RemoteRelease, file: Path) -> RemoteAsset:
        address = f"{self._api}/releases/{release.id}/assets?name={quote(file.name, safe='')}"
        return self._asset(self.client.change("POST", address, file=file))

    def download(self, asset: RemoteAsset, target: Path) -> None:
        try:
            self.client.download(asset.download_address, target)
        except Rejected as error:
            if error.status != 404 or not self._has_a_job_token:
                raise
            raise Withheld(
                f"Gitea does not let a job's own token read {asset.name}, or any other asset of a private "
                "repository.",
                f"Set {FORGE.token_variable} to a personal token. For the upload workflow, put one with the "
                f"scope read:repository into the secret {FORGE.reading_secret}, and see that the step has "
                f"`{FORGE.token_variable}: ${{{{ secrets.{FORGE.reading_secret} || github.token }}}}`.",
            ) from error

    @cached_property
    def _has_a_job_token(self) -> bool:
        try:
            answer = self.client.get(f"{self._site}/api/v1/user")
        except Rejected:
            # A personal token need not have the scope to say whose it is.
            return False
        return bool(answer) and shaped(answer, _User).id == _ACTIONS_USER

    def delete_asset(self, release: RemoteRelease, asset: RemoteAsset) -> None:
        self.client.change("DELETE", f"{self._api}/releases/{release.id}/assets/{asset.id}")

    def _asset(self, answer: Any) -> RemoteAsset:
        said = shaped(answer, _Attachment)
        # An address by name could give another asset of that name.
        return RemoteAsset(said.id, said.name, said.size, f"{self._site}/attachments/{quote(said.uuid)}")
