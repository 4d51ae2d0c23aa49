"""A release's assets, from a forge to a new folder."""

import re
from pathlib import Path

from draftgate.drafts.manifest import NOT_FOR_INDEX, Manifest
from draftgate.errors import Refused, UsageError
from draftgate.filesystem.files import staged
from draftgate.forges.protocol import DraftStore

_SAFE_NAME = re.compile(r"\w[^/\\:\0]*")
_TAKEN_FOR_ARCHIVES = {"python": (".whl", ".tar.gz"), "npm": (".tgz",)}


def download(store: DraftStore, tag: str, folder: Path, *, published: bool = False) -> list[str]:
    """Downloads all or none of the tag's published release, or else of its draft, and returns the names."""
    if folder.exists():
        raise UsageError(f"{folder} exists, and nothing is overwritten.", "Name a new folder.")
    releases = store.releases.of_tag(tag)
    releases = [release for release in releases if not release.is_draft] or releases
    if len(releases) != 1:
        raise Refused(
            f"{store.client.repository} shows {len(releases) or 'no'} releases of {tag}.",
            f"Check the tag. A draft shows only if {store.client.token_variable} may write releases.",
        )
    if published and releases[0].is_draft:
        raise Refused(f"The release of {tag} is still a draft.", "Review it, and press Publish on the forge.")
    assets = store.assets(releases[0])
    names = [asset.name for asset in assets]
    if len({name.casefold() for name in names}) < len(names) or not all(map(_SAFE_NAME.fullmatch, names)):
        raise _unsafe_name()
    with staged(folder) as partial:
        partial.mkdir(parents=True)
        for asset in assets:
            store.download(asset, partial / asset.name)
        # An asset that left no file of its own would escape `verify`. On Windows `NUL` is a device and `a.`
        # is `a`, and macOS takes two spellings of an accent for one.
        if len(list(partial.iterdir())) < len(names):
            raise _unsafe_name()
    return names


def rename_lookalikes(folder: Path) -> list[str]:
    """Renames each other asset that a glob for the index's archives would take, and returns their names."""
    if (manifest := Manifest.in_folder(folder)) is None:
        # `verify` refuses such a folder, and says why.
        return []
    endings = _TAKEN_FOR_ARCHIVES.get(manifest.project.ecosystem or "", ())
    present = sorted(path.name for path in folder.iterdir())
    names = [name for name in present if name in manifest.other_assets and name.endswith(endings)]
    for name in names:
        if name + NOT_FOR_INDEX in present:
            raise _unsafe_name()
        (folder / name).rename(folder / (name + NOT_FOR_INDEX))
    return names


def _unsafe_name() -> Refused:
    return Refused("The release has an asset twice, or one with an unsafe name.", "Do not publish from it.")
