"""The libraries that auditwheel, delocate or delvewheel copied into a wheel, and where they came from."""

import contextlib
import functools
import hashlib
import posixpath
import re
from typing import NamedTuple

import msgspec

from draftgate.archives import native
from draftgate.archives.archive import Archive, Member
from draftgate.ecosystems.python import distribution, wheel_tags

_FOLDER = re.compile(r"(?:^|/)[^/]*\.(?:libs|dylibs)/")
_RECORD = re.compile(
    r"[^/]+\.(?:dist-info/(?:DELVEWHEEL|sboms/auditwheel\.cdx\.json)|libs/\.load-order-[^/]+)"
)
_HASH = re.compile(r"(?:-[0-9a-f]{8,32})+(?=\.)")
_SYSTEM_FOLDERS = ("lib64", "lib", "lib/{}-linux-gnu", "lib/i386-linux-gnu", "lib/arm-linux-gnueabihf")


class SystemPackage(msgspec.Struct, frozen=True):
    name: str
    version: str = ""
    purl: str = ""
    reference: str = msgspec.field(name="bom-ref", default="")
    """It ends in the digest of the path of the library that came from this package."""


class _AuditwheelRecord(msgspec.Struct):
    components: list[SystemPackage] = []


class Library(NamedTuple):
    member: Member
    path: str = ""
    """Where it was on the machine that built the wheel, if that can be told."""
    package: SystemPackage | None = None

    @property
    def name(self) -> str:
        """Its file's name before the copy was given one of its own."""
        return _HASH.sub("", posixpath.basename(self.member.name))


def is_record(name: str) -> bool:
    """Returns whether the member is a repair tool's own account of what it copied."""
    return bool(_RECORD.fullmatch(name))


def is_from_a_repair(name: str) -> bool:
    return is_record(name) or (is_in_their_folder(name) and native.is_library(name))


def is_in_their_folder(name: str) -> bool:
    return bool(_FOLDER.search(name))


def has_a_hash(name: str) -> bool:
    return bool(_HASH.search(posixpath.basename(name)))


def with_any_hash(name: str) -> str:
    """Returns a pattern that matches a copied library in the next build too, whatever its version."""
    folder, file = posixpath.split(name)
    file = re.sub(r"(?<=\.so)[.\d]*$|(?:\.\d+)+(?=\.dylib$)", "*", _HASH.sub("-*", file))
    return posixpath.join(folder, file)


@functools.lru_cache(maxsize=16)
def libraries(wheel: Archive) -> list[Library]:
    if distribution.is_pure(wheel):
        return []
    members = [one for one in wheel.members if is_in_their_folder(one.name) and native.is_library(one.name)]
    packages = {one.reference.rpartition("#")[2]: one for one in system_packages(wheel)} if members else {}
    processors = [platform.processor for platform in wheel_tags.platforms(wheel.path.name)]
    usual = [
        f"{root}/{end.format(*processors)}" for root in ("/usr", "", "/usr/local") for end in _SYSTEM_FOLDERS
    ]
    found = []
    for library in map(Library, members):
        seen = wheel.repair.copied_from.get(library.member.name, "")
        # auditwheel's record has only the digest of each path, which can confirm a guess.
        paths = [seen] if seen else [f"{folder}/{library.name}" for folder in usual]
        path = next((path for path in paths if _digest(path) in packages), seen)
        package = packages.get(_digest(path))
        if not package and (purl := wheel.repair.purls.get(path)):
            from packageurl import PackageURL

            parts = PackageURL.from_string(purl)
            package = SystemPackage(parts.name, parts.version or "", purl)
        found.append(library._replace(path=path, package=package))
    return found


def linked(wheel: Archive) -> set[str]:
    """Returns the copied libraries that another compiled file of the wheel names, and so loads."""
    names = {
        posixpath.basename(library.member.name).encode(): library.member.name for library in libraries(wheel)
    }
    compiled = wheel.heads(lambda name: bool(names) and (native.is_library(name) or "scripts/" in name), -1)
    return {
        name for user, content in compiled for file, name in names.items() if name != user and file in content
    }


def system_packages(wheel: Archive) -> list[SystemPackage]:
    """Returns the packages that auditwheel's record in the wheel names."""
    name = f"{distribution.dist_info(wheel)}/sboms/auditwheel.cdx.json"
    with contextlib.suppress(KeyError, ValueError):
        record = msgspec.json.decode(wheel.read(name.__eq__)[name], type=_AuditwheelRecord)
        return [package for package in record.components if not package.purl.startswith("pkg:pypi/")]
    return []


def _digest(path: str) -> str:
    return hashlib.sha256(path.encode(errors="ignore")).hexdigest()
