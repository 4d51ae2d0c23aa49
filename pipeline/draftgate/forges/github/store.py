"""Drafts on GitHub, or on a GitHub Enterprise server."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, urlsplit

import msgspec

from draftgate.errors import Refused
from draftgate.forges.client import ForgeClient, origin, shaped
from draftgate.forges.protocol import RemoteAsset, RemoteRelease
from draftgate.forges.rest import RestReleases

_PAGE_SIZE = "per_page=100"
_THIS_MACHINE = {"localhost", "127.0.0.1", "::1"}
_MAX_NESTED_TAGS = 8


class _Target(msgspec.Struct):
    type: Literal["commit", "tag", "tree", "blob"]
    sha: str


class _Pointer(msgspec.Struct):
    object: _Target


class _AssetAnswer(msgspec.Struct):
    id: int
    name: str
    size: int
    state: str = "uploaded"
    digest: str | None = None


class GitHubStore:
    publishes_on_push = False

    def __init__(self, client: ForgeClient) -> None:
        self.client = client

    @cached_property
    def _api(self) -> str:
        """Returns the repository's address in the API. --url may name the site or its API."""
        server = self.client.server
        host = (urlsplit(server).hostname or "").removeprefix("www.").removeprefix("api.")
        if host == "github.com" or host.endswith(".ghe.com"):
            bases = [f"https://api.{host}"]
        else:
            bases = [server] if server.endswith("/api/v3") else [f"{server}/api/v3", server]
        return self.client.find_repository(bases, "/releases?per_page=1")

    @property
    def releases(self) -> RestReleases:
        return RestReleases(self.client, f"{self._api}/releases", _PAGE_SIZE)

    def commit_of(self, tag: str) -> str | None:
        answer = self.client.get(f"{self._api}/git/ref/tags/{quote(tag)}")
        for _ in range(_MAX_NESTED_TAGS if answer else 0):
            target = shaped(answer, _Pointer).object
            if target.type != "tag":
                return target.sha
            answer = self.client.get(f"{self._api}/git/tags/{quote(target.sha)}")
        return None

    def assets(self, release: RemoteRelease) -> list[RemoteAsset]:
        return list(
            map(self._asset, self.client.pages(f"{self._api}/releases/{release.id}/assets?{_PAGE_SIZE}"))
        )

    def upload(self, release: RemoteRelease, file: Path) -> RemoteAsset:
        address = release.upload_address
        (scheme, host, _), (own_scheme, own_host, _) = origin(address), origin(self._api)
        own_hosts = {own_host, f"uploads.{own_host.removeprefix('api.')}"}
        if scheme != own_scheme or host not in (_THIS_MACHINE if own_host in _THIS_MACHINE else own_hosts):
            raise Refused(
                f"The forge wants uploads at {scheme}://{host}, which is not its own address, so it gets no "
                f"token.",
                "Give --url the address under which the server knows itself.",
            )
        self.client.trust(address)
        return self._asset(
            self.client.change("POST", f"{address}?name={quote(file.name, safe='')}", file=file)
        )

    def download(self, asset: RemoteAsset, target: Path) -> None:
        self.client.download(asset.download_address, target)

    def delete_asset(self, release: RemoteRelease, asset: RemoteAsset) -> None:
        self.client.change("DELETE", asset.download_address)

    def _asset(self, answer: Any) -> RemoteAsset:
        said = shaped(answer, _AssetAnswer)
        algorithm, _, digest = (said.digest or "").partition(":")
        address, sha256 = f"{self._api}/releases/assets/{said.id}", digest if algorithm == "sha256" else None
        return RemoteAsset(said.id, said.name, said.size, address, said.state == "uploaded", sha256)
