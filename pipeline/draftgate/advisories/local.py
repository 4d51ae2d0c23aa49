"""Advisories on this machine: a folder, a zip or one file, in JSON or YAML."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from draftgate import text
from draftgate.advisories import matching, records
from draftgate.advisories.matching import Registry
from draftgate.advisories.records import BadRecord, Record
from draftgate.advisories.source import Answer
from draftgate.errors import Blocked
from draftgate.model import Release

_SUFFIXES = (".json", ".yaml", ".yml")


class LocalSource:
    def __init__(self, path: Path) -> None:
        self._path = path

    def look_up(self, registry: Registry, releases: Sequence[Release]) -> Answer:
        names = {name for name, _ in releases}
        related: dict[str, list[Record]] = {name: [] for name in names}
        unreadable = []
        total = 0
        for file, data in self._files():
            try:
                parsed = records.parse(text.decode(data).encode(), is_yaml=file.endswith((".yaml", ".yml")))
            except BadRecord as why:
                if _may_concern(data, names, registry):
                    unreadable.append((file, str(why)))
                continue
            for record in parsed:
                packages = [each.package for each in record.affected or () if each.package]
                own = {
                    registry.normalize(each.name) for each in packages if each.ecosystem == registry.osv_name
                }
                total += bool(own)
                for name in () if record.withdrawn else own & names:
                    related[name].append(record)
        if not total:
            raise Blocked(
                f"{self._path} holds no readable advisory for {registry.osv_name}.",
                "Give --advisories a folder, zip or file of OSV records for that ecosystem.",
            )
        affecting: dict[Release, list[Record]] = {release: [] for release in releases}
        for (name, version), found in affecting.items():
            for record in related[name]:
                try:
                    found += [record] if matching.affects(record, registry, name, version) else []
                except BadRecord as why:
                    unreadable.append((record.id, str(why)))
        limitation = (
            f"The audit used {text.count(total, 'local advisory record')}, not known to be all of OSV's."
        )
        return Answer(
            affecting, related, unreadable, f"local records in {self._path.name}", total, [limitation]
        )

    def _files(self) -> Iterator[tuple[str, bytes]]:
        if self._path.is_dir():
            for folder, _, files in os.walk(self._path):
                for path in (
                    Path(folder, name) for name in sorted(files) if name.lower().endswith(_SUFFIXES)
                ):
                    yield path.relative_to(self._path).as_posix(), path.read_bytes()
        elif zipfile.is_zipfile(self._path):
            with zipfile.ZipFile(self._path) as archive:
                yield from (
                    (name, archive.read(name))
                    for name in archive.namelist()
                    if name.lower().endswith(_SUFFIXES)
                )
        else:
            yield self._path.name, self._path.read_bytes()


def _may_concern(data: bytes, names: set[str], registry: Registry) -> bool:
    """False only if the damaged record still shows which other packages it is about."""
    content = text.decode(data)
    words = {registry.normalize(word) for word in re.findall(r"[\w@/.-]+", content)}
    return bool(words & names) or not re.search(r"""\bname["']?\s*:\s*["']?[\w@][^\n"']*["'\n]""", content)
