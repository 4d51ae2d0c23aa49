"""The operations on releases, for a forge whose API has the usual `releases` resource."""

from typing import Any, NamedTuple

import msgspec

from draftgate.forges.client import ForgeClient, shaped
from draftgate.forges.protocol import RemoteRelease


class _ReleaseAnswer(msgspec.Struct):
    id: int
    tag_name: str
    draft: bool
    name: str | None = None
    prerelease: bool = False
    body: str | None = None
    html_url: str = ""
    upload_url: str = ""
    target_commitish: str | None = None


class RestReleases(NamedTuple):
    client: ForgeClient
    address: str
    page_size: str
    """The query that asks for the longest page."""

    def every(self) -> list[RemoteRelease]:
        listed = map(_release, self.client.pages(f"{self.address}?{self.page_size}"))
        return list({release.id: release for release in listed}.values())

    def of_tag(self, tag: str) -> list[RemoteRelease]:
        """Returns the tag's releases from the whole list, since a look-up by tag may find no draft."""
        return [release for release in self.every() if release.tag == tag]

    def current(self, release: RemoteRelease) -> RemoteRelease | None:
        answer = self.client.get(f"{self.address}/{release.id}")
        return answer and _release(answer)

    def create_draft(self, tag: str, body: str, *, prerelease: bool) -> RemoteRelease:
        fields = {"tag_name": tag, "name": tag, "body": body, "draft": True, "prerelease": prerelease}
        return _release(self.client.change("POST", self.address, fields))

    def edit(self, release: RemoteRelease, body: str, *, prerelease: bool) -> None:
        # Without `tag_name`, GitHub may detach the draft from its tag. With `draft`, a release that a person
        # has just published would be withdrawn.
        fields = {"tag_name": release.tag, "body": body, "prerelease": prerelease}
        self.client.change("PATCH", f"{self.address}/{release.id}", fields)

    def delete(self, release: RemoteRelease) -> None:
        self.client.change("DELETE", f"{self.address}/{release.id}")


def _release(answer: Any) -> RemoteRelease:
    said = shaped(answer, _ReleaseAnswer)
    title, body, uploads = said.name or "", said.body or "", said.upload_url.partition("{")[0]
    target = said.target_commitish or ""
    return RemoteRelease(
        said.id, said.tag_name, title, body, said.draft, said.prerelease, said.html_url, uploads, target
    )
