"""The project's releases, on the indexes that the installer is set to use."""

import contextlib
from pathlib import Path

from packaging.utils import (
    InvalidSdistFilename,
    InvalidWheelFilename,
    canonicalize_name,
    parse_sdist_filename,
    parse_wheel_filename,
)
from packaging.version import Version

from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python.archive_format import nearest_wheel
from draftgate.ecosystems.python.simple_index import IndexClient, Link


def on_index(client: IndexClient, name: str) -> dict[Version, dict[str, Link]]:
    """Returns the files of each release of a project, by their names."""
    found: dict[Version, dict[str, Link]] = {}
    for link in client.links(canonicalize_name(name)):
        with contextlib.suppress(InvalidSdistFilename, InvalidWheelFilename):
            parse = parse_wheel_filename if link.name.endswith(".whl") else parse_sdist_filename
            project, version, *_ = parse(link.name)
            if project == canonicalize_name(name):
                found.setdefault(version, {}).setdefault(link.name, link)
    return found


class OnIndex:
    def __init__(self, client: IndexClient, built: Built) -> None:
        self._client = client
        self._built = built
        self.versions = on_index(client, built.name)

    def file_names(self, version: Version) -> list[str]:
        return list(self.versions[version])

    def download(self, version: Version, into: Path) -> list[Path]:
        files = self.versions[version]
        chosen = [name for name in files if name.endswith(".tar.gz")][:1]
        if wheels := [name for name in files if name.endswith(".whl")]:
            chosen.append(nearest_wheel(self._built.archive("wheel").path.name, wheels))
        return [self._client.download(files[name], into) for name in chosen]
