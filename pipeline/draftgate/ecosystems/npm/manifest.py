"""package.json, and the workspace that a package belongs to."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.filesystem.files import read_within
from draftgate.policy import folder_patterns, parsing
from draftgate.policy.loading import Reader
from draftgate.source.checkout import Checkout

FILE = "package.json"
PRODUCTION = ("dependencies", "optionalDependencies")
MAX_BYTES = 16 << 20


class Package:
    """A package.json. A malformed one reads as empty, since the package manager reports it itself."""

    def __init__(self, content: bytes | None) -> None:
        try:
            parsed = parsing.from_json(text.decode((content or b"")[:MAX_BYTES]))
        except ValueError:
            parsed = None
        self.fields: dict[str, Any] = parsed if isinstance(parsed, dict) else {}
        self.is_malformed = content is not None and not isinstance(parsed, dict)

    @classmethod
    def in_folder(cls, folder: Path) -> "Package":
        return cls(read_within(folder / FILE))

    @classmethod
    def in_archive(cls, tarball: Archive) -> "Package":
        return cls(tarball.read(FILE.__eq__, MAX_BYTES).get(FILE))

    def string(self, key: str) -> str:
        return value if isinstance(value := self.fields.get(key), str) else ""

    def table(self, key: str) -> dict[str, Any]:
        return value if isinstance(value := self.fields.get(key), dict) else {}

    def needs(self, *kinds: str) -> dict[str, str]:
        return {name: str(wanted) for kind in kinds for name, wanted in self.table(kind).items()}

    def bundles(self, name: str) -> bool:
        bundled = self.fields.get("bundleDependencies") or self.fields.get("bundledDependencies") or ()
        return bundled is True or name in bundled

    @property
    def name(self) -> str:
        return self.string("name")

    @property
    def version(self) -> str:
        return self.string("version")

    @property
    def publishes(self) -> bool:
        return self.is_malformed or bool(self.name and self.version and not self.is_private)

    @property
    def is_private(self) -> bool:
        return self.fields.get("private") in (True, "true")

    @property
    def optional_peers(self) -> set[str]:
        return {
            name
            for name, meta in self.table("peerDependenciesMeta").items()
            if isinstance(meta, dict) and meta.get("optional")
        }

    @property
    def commands(self) -> dict[str, str]:
        if self.string("bin"):
            return {self.name.rpartition("/")[2]: self.string("bin")}
        return self.needs("bin")

    @property
    def manager(self) -> str:
        """Returns the package manager that it names, as `name@version`, or an empty string."""
        engine = self.table("devEngines").get("packageManager")
        declared = f"{engine.get('name')}@{engine.get('version')}" if isinstance(engine, dict) else ""
        return self.string("packageManager") or declared

    @property
    def node_range(self) -> str:
        return str(self.table("engines").get("node", ""))


class Workspace:
    """The folder whose lock file and node_modules serve the project. Outside a workspace, it is its own."""

    def __init__(self, project: Path, repository: Path) -> None:
        self.project = project
        above = (folder for folder in project.parents if folder.is_relative_to(repository))
        self.root = next(
            (folder for folder in above if _lists(folder, project.relative_to(folder).as_posix())), project
        )

    @classmethod
    def of(cls, checkout: Checkout) -> "Workspace":
        return cls(checkout.project, checkout.root)

    @property
    def member(self) -> str:
        """Returns the project's folder from the root, as a lock file names it."""
        return self.project.relative_to(self.root).as_posix()

    @property
    def has_members(self) -> bool:
        is_listing = "workspaces" in Package.in_folder(self.root).fields
        return is_listing or (self.root / "pnpm-workspace.yaml").is_file()

    def members(self, checkout: Checkout) -> list[Path]:
        inside = (folder for folder in package_folders(checkout) if folder.is_relative_to(self.root))
        return [folder for folder in inside if _lists(self.root, folder.relative_to(self.root).as_posix())]

    def local_dependencies(self, checkout: Checkout, *kinds: str) -> list[Path]:
        """Returns the folders of the workspace's packages that the project needs, in the order to build."""
        by_name = {Package.in_folder(folder).name: folder for folder in self.members(checkout)}
        seen = {self.project}

        def below(folder: Path) -> Iterator[Path]:
            for name in Package.in_folder(folder).needs(*kinds):
                if (other := by_name.get(name)) and other not in seen:
                    seen.add(other)
                    yield from (*below(other), other)

        return list(below(self.project))


def package_folders(checkout: Checkout) -> Iterator[Path]:
    """Yields each folder with a tracked package.json."""
    manifests = (entry.path for entry in checkout.files if posixpath.basename(entry.path) == FILE)
    return ((checkout.root / path).parent for path in manifests)


def _lists(root: Path, member: str) -> bool:
    return folder_patterns.select(member_patterns(lambda name: read_within(root / name)), member)


def member_patterns(read: Reader) -> list[str]:
    """Returns the patterns by which a workspace's root lists its members."""
    listed = Package(read(FILE)).fields.get("workspaces")
    if (settings := read("pnpm-workspace.yaml")) is not None:
        try:
            listed = parsing.from_yaml(text.decode(settings))
        except ValueError:
            return []
    patterns = listed.get("packages") if isinstance(listed, dict) else listed
    return [item for item in patterns if isinstance(item, str)] if isinstance(patterns, list) else []


def is_from_elsewhere(wanted: str) -> bool:
    """Returns whether a dependency is a folder, a repository or an address, and not a registry's version."""
    return bool(re.match(r"(?!npm:|workspace:|catalog:|jsr:)[a-z+]+:|[./~]/?[./]|~/|[\w.-]+/[\w.-]+", wanted))
