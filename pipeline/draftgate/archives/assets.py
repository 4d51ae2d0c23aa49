"""Other assets as archives: a zip or a tar has its members, and any other file is its own one member."""

import itertools
import re
import stat
import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from draftgate.archives.archive import ASSET, Archive, Form, Member, Unreadable, open_tar

_PROMISED: dict[Form, re.Pattern[str]] = {
    "zip": re.compile(r"\.(?:zip|whl|pyz|jar|vsix|xpi)$", re.IGNORECASE),
    "tar": re.compile(r"\.(?:tar|tgz|tar\.(?:gz|bz2|xz|zst))$", re.IGNORECASE),
}
_ANY_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+){2,}")


def open_asset(path: Path, name: str = "") -> Archive:
    """Returns the asset, whatever its content is. Raises `Unreadable` if its name promises a bundle in vain.

    `name` is what the release calls it, if the file has another.
    """
    name = name or path.name
    promised = next((form for form, ending in _PROMISED.items() if ending.search(name)), None)
    try:
        # An uncompressed tar that ends with a zip looks like one, so a tar is tried first.
        form = "tar" if _starts_as_a_tar(path) else "zip" if zipfile.is_zipfile(path) else promised
        if form and (bundle := Archive.open(f"{ASSET}!{name}", path, form)).members:
            return bundle
        if promised:
            raise Unreadable("it holds no file")
    except (Unreadable, zipfile.BadZipFile) as error:
        if promised:
            raise Unreadable(str(error)) from error
    plain = Archive.open(ASSET, path, "plain")
    return plain._replace(members=(plain.members[0]._replace(name=name),))


def _starts_as_a_tar(path: Path) -> bool:
    try:
        with open_tar(path) as tar:
            return tar.next() is not None
    except (tarfile.TarError, EOFError, ValueError):
        return False


def name_of(asset: Archive) -> str:
    return asset.place.partition("!")[2]


def whole(asset: Archive) -> Archive:
    """Returns the asset as one file, though it is a bundle."""
    name, stored = name_of(asset), asset.asset
    member = Member(name, name, stored.size, stored.sha256, stat.S_IFREG | 0o644)
    return Archive(ASSET, asset.path, stored, (member,), (), form="plain")


def unversioned(name: str, versions: Iterable[str]) -> str:
    """Returns the name with `*` for each of the versions, however their parts are separated there."""
    for version in sorted(versions, key=len, reverse=True):
        parts = re.findall(r"\d+|[a-z]+", version.lower())
        spelling = "".join(
            ("[-._+]" if (before + part).isdigit() else "[-._+]?") + part
            for before, part in itertools.pairwise(parts)
        )
        # A single number may be anything.
        if spelling:
            name = re.sub(rf"(?i)(?<!\d)(?<!\d\.){parts[0]}{spelling}(?!\.?\d)", "*", name)
    return name


def lasting_name(name: str, versions: Iterable[str]) -> str:
    """Returns an asset's name with `*` for its version, which need not be one of the release's."""
    starred = unversioned(name, versions)
    return starred if starred != name else _ANY_VERSION.sub("*", name)
