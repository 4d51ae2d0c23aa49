"""The stand-ins, each a process of draftgate's own Python among a session's processes."""

import importlib
import json
import os
import sys
from pathlib import Path

from draftgate.ecosystems.python.sessions.context import CONTEXT, Context

_MODULES = {
    "for_nox": ("nox",),
    "for_tox": ("tox",),
    "for_hatch": ("hatch",),
    "for_uv": ("uv", "uvx"),
    "installers": ("pip", "pip3", "virtualenv", "poetry", "pdm", "pipenv", "flit", "pyproject-build"),
    "leaving_out": ("twine", "codecov", "codecovcli", "coveralls"),
}
STAND_INS = tuple(name for names in _MODULES.values() for name in names)
"""Those on PATH. The guard hands over the same as modules, and a few more."""


def main(folder: str) -> None:
    context = Context(**json.loads(Path(folder, CONTEXT).read_bytes()))
    name, *arguments = sys.argv[1:]
    os.environ |= {"UV_PYTHON_DOWNLOADS": "never", "NOX_DOWNLOAD_PYTHON": "never"}
    module = next((module for module, names in _MODULES.items() if name in names), "installers")
    sys.exit(importlib.import_module(f"{__name__}.{module}").run(context, name, arguments))
