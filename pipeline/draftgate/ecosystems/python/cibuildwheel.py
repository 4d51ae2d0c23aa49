"""What a project has told cibuildwheel."""

import re
from typing import Any, NamedTuple

from draftgate.ecosystems.python.config_files import parse_toml, table
from draftgate.ecosystems.python.manifest import ProjectManifest

_OWN_FILES = ("cibuildwheel.toml", ".cibuildwheel.toml")
_EXCLUDED = re.compile(r"""--exclude[=\s]+["']?([^\s"']+)""")
_WINDOWS = re.compile(r"\bwin(?:dows|32|_|\*)")
_NEEDS_EMULATION = re.compile(r"\b(?:all|aarch64|armv7l|ppc64le|riscv64|s390x)\b")


class Configuration(NamedTuple):
    file: str
    options: dict[str, Any]

    @property
    def external_libraries(self) -> list[str]:
        """Those that its own command for auditwheel leaves out of the wheel."""
        return _EXCLUDED.findall(self._on_linux("repair-wheel-command"))

    @property
    def needs_emulation(self) -> bool:
        """Whether it asks for Linux wheels that an x86-64 machine cannot run by itself."""
        return bool(_NEEDS_EMULATION.search(self._on_linux("archs")))

    @property
    def names_windows(self) -> bool:
        """Whether it has a word on how to build for Windows. To skip some builds there is none."""
        wanted = {option: value for option, value in self.options.items() if option != "skip"}
        return bool(_WINDOWS.search(str(wanted)))

    def _on_linux(self, option: str) -> str:
        value = table(self.options, "linux").get(option, self.options.get(option, ""))
        return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def configuration(manifest: ProjectManifest) -> Configuration | None:
    documents = {file: parse_toml(manifest.text(file)) for file in _OWN_FILES}
    documents["pyproject.toml"] = manifest.pyproject
    for file, document in documents.items():
        if "cibuildwheel" in table(document, "tool"):
            return Configuration(file, table(document, "tool", "cibuildwheel"))
    return None
