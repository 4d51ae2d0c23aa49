"""The user's npm settings: whole for the installer, and without credentials for the project's own code."""

import base64
import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from draftgate import text
from draftgate.programs.workspace import inherited

MAX_BYTES = 4 << 20
_PREFIX = "npm_config_"
_CREDENTIAL = re.compile(r"(?:^|:)_(?:auth|authtoken|password)$", re.IGNORECASE)
# How to reach a registry. Any other setting could make this user's build differ from the next one's.
_PUBLIC = re.compile(r"(?:@[\w.-]+:)?registry|cafile|strict[-_]ssl|noproxy|nodedir", re.IGNORECASE)
_PRIVATE = re.compile(
    r"//.+|_auth\w*|_password|username|always[-_]auth|ca(?:\[\])?|cert|key|(?:https[-_])?proxy|(?:prefer[-_])?offline|fetch[-_][\w-]+",
    re.IGNORECASE,
)


class Npmrc(NamedTuple):
    values: dict[str, str]
    cache: str

    def variables(self, file: Path, *, with_credentials: bool) -> dict[str, str]:
        """Returns the settings as variables, and writes `file` to refer to them, so no token is on disk."""
        public = {key: value for key, value in self.values.items() if _PUBLIC.fullmatch(key)}
        if with_credentials:
            chosen = public | {key: value for key, value in self.values.items() if _PRIVATE.fullmatch(key)}
        else:
            chosen = {key: value for key, value in public.items() if not re.search(r"://[^/]*@", value)}
        names = {key: f"DRAFTGATE_NPM_{number}" for number, key in enumerate(chosen)}
        file.write_text(
            "".join(f"{_spelt(key)}=${{{name}}}\n" for key, name in names.items()), encoding="utf-8"
        )
        variables = {name: chosen[key] for key, name in names.items()} | {f"{_PREFIX}userconfig": str(file)}
        return variables | inherited("NODE_EXTRA_CA_CERTS")

    def passwords(self) -> set[str]:
        found = {value for key, value in self.values.items() if _CREDENTIAL.search(key)}
        for value in list(found):
            with contextlib.suppress(ValueError):
                found.add(base64.b64decode(value, validate=True).decode().rpartition(":")[2])
        return found - {""}


def _spelt(key: str) -> str:
    """Returns a setting's name as a file spells it, with `-` where a variable has `_`."""
    return key if key.startswith(("//", "_", "@")) else key.replace("_", "-")


def parse(content: str) -> dict[str, str]:
    pairs = (
        line.partition("=") for line in content.split("\n") if "=" in line and line.strip()[0] not in "#;"
    )
    return {key.strip(): value.strip().strip("\"'") for key, _, value in pairs}


def expanded(values: dict[str, str]) -> dict[str, str]:
    return {
        key: re.sub(r"\$\{(\w+)\??\}", lambda name: os.environ.get(name[1], ""), value)
        for key, value in values.items()
    }


def read_npm_settings() -> Npmrc:
    given = {
        name[len(_PREFIX) :]: value for name, value in os.environ.items() if name.lower().startswith(_PREFIX)
    }
    given = {key if key.startswith("//") else key.lower(): value for key, value in given.items()}
    values: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        values = parse(text.read(Path(given.get("userconfig") or Path.home() / ".npmrc"), MAX_BYTES))
    values = expanded(values) | given
    local = os.environ.get("LOCALAPPDATA")
    default_cache = Path(local, "npm-cache") if os.name == "nt" and local else Path.home() / ".npm"
    return Npmrc(values, str(Path(values.get("cache") or default_cache).expanduser().absolute()))
