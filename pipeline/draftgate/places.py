"""How a run of several packages tells them apart: `build@FOLDER`, and `wheel@FOLDER!acme/__init__.py`."""

import re
import zlib

ROOT = "."
ARCHIVES = ("wheel", "sdist", "tarball", "snapshot", "asset")
_NPM_BESIDE_PYTHON = "package.json"
_HOLDER = "|".join((*ARCHIVES, "draft"))
_PLAIN = re.compile(rf"^(?:{_HOLDER})(?=!|$)")
_QUALIFIED = re.compile(rf"^({_HOLDER})@([^!]+)")


def qualified(where: str, unit: str) -> str:
    """Returns a place in an archive with its package. Any other place stays as it is."""
    return _PLAIN.sub(lambda archive: f"{archive[0]}@{unit}", where) if unit else where


def unqualified(where: str) -> str:
    return _QUALIFIED.sub(r"\1", where)


def unit_in(where: str) -> str:
    """Returns the package that a qualified place names, or an empty string."""
    return found[2] if (found := _QUALIFIED.match(where)) else ""


def kind_of(check: str) -> str:
    """Returns a check's id without its package."""
    return check.partition("@")[0]


def unit_of(check: str) -> str:
    return check.partition("@")[2]


def beside_python(folder: str) -> str:
    """Returns the unit of an npm package whose folder holds a Python package too."""
    return f"{folder}/{_NPM_BESIDE_PYTHON}".removeprefix("./")


def folder_of(unit: str) -> str:
    head, _, last = unit.rpartition("/")
    return (head or ROOT) if last == _NPM_BESIDE_PYTHON else unit


def as_a_name(unit: str) -> str:
    """Returns a short word for a file's name, which no other package has, and any program can take."""
    word = re.sub(r"[^a-z0-9_-]", "_", unit.lower().replace("/", "--"))
    is_plain = unit == ROOT or (word.replace("--", "/") == unit != "_" and len(word) <= 48)
    return word if is_plain else f"{word[-40:]}.{zlib.crc32(unit.encode('utf-8', 'replace')):08x}"
