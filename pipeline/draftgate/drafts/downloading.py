"""A release's assets, from a forge to a new folder."""

import re
import shutil
from pathlib import Path

from draftgate.drafts.forges.forge import Forge
from draftgate.errors import Refused, UsageError


def download(forge: Forge, tag: str, folder: Path) -> list[str]:
    """The published release of the tag, or else its one draft. The folder is whole or absent."""
    if folder.exists():
        raise UsageError(f"{folder} exists, and nothing is overwritten.", "Name a new folder.")
    releases = forge.releases(tag)
    releases = [release for release in releases if not release.draft] or releases
    if len(releases) != 1:
        raise Refused(
            f"{forge.repository} shows {len(releases) or 'no'} releases of {tag}.",
            f"Check the tag. A draft shows only if {forge.token_variable} may write releases.",
        )
    assets = forge.assets(releases[0])
    names = [asset.name for asset in assets]
    if len({name.casefold() for name in names}) < len(names) or not all(
        re.fullmatch(r"\w[^/\\:\0]*", name) for name in names
    ):
        raise Refused(
            "The release has an asset twice, or one with an unsafe name.", "Do not publish from it."
        )
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        for asset in assets:
            forge.download(asset, partial / asset.name)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return names
