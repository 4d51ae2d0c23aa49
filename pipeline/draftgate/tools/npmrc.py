"""The user's npm settings: whole for the installer, and without credentials for the project's own code."""

import base64
import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from draftgate import text
from draftgate.tools.workspace import inherited

_PREFIX = "npm_config_"
_CREDENTIAL = re.compile(r"(?:^|:)_(?:auth|authtoken|password)$", re.IGNORECASE)
# How to reach a registry. Any other setting could make this user's build differ from the next one's.
_PUBLIC = re.compile(r"(?:@[\w.-]+:)?registry|cafile|strict[-_]ssl|noproxy|nodedir", re.IGNORECASE)
_PRIVATE = re.compile(
    r"//.+|_auth\w*|_password|username|always[-_]auth|ca(?:\[\])?|cert|key|(?:https[-_])?proxy|(?:prefer[-_])?offline|fetch[-_][\w-]+",
    re.IGNORECASE,
)


class NpmSettings(NamedTuple):
    values: dict[str, str]
    cache: str

    def variables(self, *, with_credentials: bool) -> dict[str, str]:
        """As variables, so that no token is written to a file or an argument list."""
        chosen = {
            _PREFIX + key: value
            for key, value in self.values.items()
            if (with_credentials and (_PUBLIC.fullmatch(key) or _PRIVATE.fullmatch(key)))
            or (_PUBLIC.fullmatch(key) and not re.search(r"://[^/]*@", value))
        }
        return chosen | inherited("NODE_EXTRA_CA_CERTS")

    def passwords(self) -> set[str]:
        found = {value for key, value in self.values.items() if _CREDENTIAL.search(key)}
        for value in list(found):
            with contextlib.suppress(ValueError):
                found.add(base64.b64decode(value, validate=True).decode().rpartition(":")[2])
        return found - {""}


def parse(content: str) -> dict[str, str]:
    pairs = (
        line.partition("=") for line in content.split("\n") if "=" in line and line.strip()[0] not in "#;"
    )
    return {key.strip(): value.strip().strip("\"'") for key, _, value in pairs}


def read_npm_settings() -> NpmSettings:
    given = {
        name[len(_PREFIX) :]: value for name, value in os.environ.items() if name.lower().startswith(_PREFIX)
    }
    given = {key if key.startswith("//") else key.lower(): value for key, value in given.items()}
    values: dict[str, str] = {}
    with contextlib.suppress(OSError):
        values = parse(text.decode(Path(given.get("userconfig") or Path.home() / ".npmrc").read_bytes()))
    values = {
        key: re.sub(r"\$\{(\w+)\??\}", lambda name: os.environ.get(name[1], ""), value)
        for key, value in values.items()
    } | given
    local = os.environ.get("LOCALAPPDATA")
    default_cache = Path(local, "npm-cache") if os.name == "nt" and local else Path.home() / ".npm"
    return NpmSettings(values, str(Path(values.get("cache") or default_cache).expanduser().absolute()))
