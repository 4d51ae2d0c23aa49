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


def likely_provider(module: str) -> str:
    top = canonicalize_name(module.partition(".")[0].strip("_"))
    return "pywin32" if top.startswith("win32") else _PROVIDERS.get(top, top)


def may_provide(distribution: str, module: str) -> bool:
    name, wanted = canonicalize_name(distribution), likely_provider(module)
    bare = re.sub(r"^(?:python-|py-?|backports-)|(?:-python|-?py|-binary|cffi)$", "", name)
    return wanted in (name, bare, name.replace("-", ""), name.partition("-")[0])
