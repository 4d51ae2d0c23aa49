"""Why a release that is public already cannot take a draft. Nothing here changes the forge."""

import contextlib
from pathlib import Path

from draftgate.drafts.body import Body
from draftgate.drafts.manifest import MANIFEST, Manifest
from draftgate.errors import Blocked, Refused
from draftgate.forges.protocol import DraftStore, RemoteRelease

BY_A_PUSH = "This forge publishes a draft when its tag is pushed again"


def refusal(store: DraftStore, release: RemoteRelease, scratch: Path, *, is_under_way: bool) -> Refused:
    tag, repository = release.tag, store.client.repository
    drafted, tagged = _commit_of_assets(store, release, scratch), store.commit_of(tag)
    by_a_push = (
        f"{BY_A_PUSH}. If nobody pressed Publish, delete the release there, keep the tag, and run this "
        "command again."
    )
    if drafted and tagged and drafted != tagged:
        remedy = f"If it was published on purpose, move the tag back to {drafted}, and release a new version."
        return Refused(
            f"The tag {tag} was moved to {tagged:.12}, and its release in {repository} is public with the "
            f"assets of {drafted:.12}: {release.page_address}",
            f"{by_a_push} {remedy}" if store.publishes_on_push else remedy,
        )
    remedies = ["Release a new version."]
    if is_under_way:
        remedies.append("It was published before its upload had ended: check its assets and its body.")
    if drafted and store.publishes_on_push:
        remedies.append(by_a_push)
    return Refused(
        f"{tag} is already published in {repository}, and a published release is never touched.",
        " ".join(remedies),
    )


def _commit_of_assets(store: DraftStore, release: RemoteRelease, scratch: Path) -> str | None:
    """The manifest knows best. It may be out of this token's reach, or not uploaded yet."""
    with contextlib.suppress(Blocked):
        for asset in (asset for asset in store.assets(release) if asset.name == MANIFEST):
            store.download(asset, scratch / MANIFEST)
    manifest = Manifest.in_folder(scratch)
    return manifest.commit if manifest else Body.parse(release.body).commit
