"""The package's releases on the registry."""

import json
from pathlib import Path

from packaging.version import Version

from draftgate.ecosystems.npm.manager import Manager
from draftgate.ecosystems.npm.manifest import Package
from draftgate.errors import Blocked
from draftgate.source import tags

_REMEDY = "Try again later, or give --previous the previous release's tarball, or `none`."
_PATIENCE = ("--fetch-retries=0", "--fetch-timeout=30000")


class OnRegistry:
    def __init__(self, npm: Manager, package: Package, folder: Path) -> None:
        self._npm = npm
        self._name = package.name
        registry = package.table("publishConfig").get("registry")
        self._options = (*_PATIENCE, *([f"--registry={registry}"] if registry else []))
        done = npm.fetch(
            "view", *self._options, "--json", "--loglevel=silent", package.name, "versions", cwd=folder
        )
        try:
            answer = json.loads(done.output or "[]")
        except ValueError:
            answer = {}
        code = answer.get("error", {}).get("code") if isinstance(answer, dict) else None
        if not done.ok and code != "E404":
            raise Blocked(f"The registry cannot be reached ({code or done.describe()}).", _REMEDY)
        listed = [answer] if isinstance(answer, str) else answer if isinstance(answer, list) else []
        self.written = list(map(str, listed))
        self.versions = {
            version: written for written in self.written if (version := tags.version_of(written))
        }

    def file_names(self, version: Version) -> list[str]:
        return []

    def download(self, version: Version, into: Path) -> list[Path]:
        done = self._npm.fetch(
            "pack", *self._options, "--silent", f"{self._name}@{self.versions[version]}", cwd=into
        )
        if not done.ok:
            raise Blocked(f"{self.versions[version]} could not be downloaded.\n{done.tail(4)}", _REMEDY)
        return list(into.glob("*.tgz"))
