"""Guessing which distribution gives an import name, where it cannot be installed to find out."""

import re

from packaging.utils import canonicalize_name

_PROVIDERS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "git": "gitpython",
    "pil": "pillow",
    "pkg-resources": "setuptools",
    "pythoncom": "pywin32",
    "pywintypes": "pywin32",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "zmq": "pyzmq",
}


def known_provider(module: str) -> str | None:
    return "pywin32" if _top(module).startswith("win32") else _PROVIDERS.get(_top(module))


def likely_provider(module: str) -> str:
    return known_provider(module) or _top(module)


def _top(module: str) -> str:
    return canonicalize_name(module.partition(".")[0].strip("_"))


def may_provide(distribution: str, module: str) -> bool:
    name, wanted = canonicalize_name(distribution), likely_provider(module)
    bare = re.sub(r"^(?:python-|py-?|backports-)|(?:-python|-?py|-binary|cffi)$", "", name)
    return wanted in (name, bare, name.replace("-", ""), name.partition("-")[0])
