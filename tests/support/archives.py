"""Archives as someone else might have built, or tampered with, them."""

import io
import shutil
import tarfile
import warnings
import zipfile

from support.containers import as_bytes
from support.wheelhouse import record_of

WHEEL, SDIST, ROOT = "acme-1.2.0-py3-none-any.whl", "acme-1.2.0.tar.gz", "acme-1.2.0"


def read_wheel(path):
    with zipfile.ZipFile(path) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


def copy_wheel(source, target, changes=None, *, extra=(), keep_record=False):
    """`changes` maps names to contents, or to None. `extra` has (ZipInfo or name, content) to append."""
    files = {
        name: as_bytes(content)
        for name, content in (read_wheel(source) | (changes or {})).items()
        if content is not None
    }
    record = next(name for name in files if name.endswith(".dist-info/RECORD"))
    if not keep_record:
        listed = files | {getattr(entry, "filename", entry): as_bytes(content) for entry, content in extra}
        files[record] = record_of({name: listed[name] for name in listed if name != record}, record)
    target.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(target, "w") as wheel, warnings.catch_warnings(action="ignore"):
        for entry, content in (*files.items(), *extra):
            wheel.writestr(entry, content)
    return target


def entry(name, content=b"", **fields):
    member = tarfile.TarInfo(name)
    member.size = len(content)
    for field, value in fields.items():
        setattr(member, field, value)
    return member, content


def copy_sdist(source, target, changes=None, *, extra=()):
    """`changes` has names below the root folder. `extra` comes from `entry`."""
    with tarfile.open(source) as tar:
        root = tar.getnames()[0].partition("/")[0]
        files = {each.name: tar.extractfile(each).read() for each in tar if each.isreg()}
    files |= {f"{root}/{name}": content for name, content in (changes or {}).items()}
    entries = [entry(name, as_bytes(content)) for name, content in files.items() if content is not None]
    target.parent.mkdir(exist_ok=True)
    with tarfile.open(target, "w:gz") as tar:
        for member, content in (*entries, *extra):
            tar.addfile(member, io.BytesIO(content))
    return target


def copy_both(source, target, *, wheel=None, sdist=None):
    """Each archive of the folder `source`, changed if there are changes for it."""
    target.mkdir()
    for path in (*source.glob("*.whl"), *source.glob("*.tar.gz")):
        copy, changes = (copy_wheel, wheel) if path.suffix == ".whl" else (copy_sdist, sdist)
        copy(path, target / path.name, changes) if changes else shutil.copy(path, target)
    return target
