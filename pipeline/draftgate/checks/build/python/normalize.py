"""Rewrites an archive without what carries no meaning: times, order, owners, umask, the gzip header."""

import base64
import gzip
import hashlib
import re
import shutil
import stat
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

_ZIP_EPOCH = 315532800
_UNIX = 3
_BILL = re.compile(r"[^/]+\.dist-info/sboms/[^/]+\.json")


def _mode(mode: int, *, is_folder: bool = False) -> int:
    return 0o755 if is_folder or mode & stat.S_IXUSR else 0o644


def sdist(source: Path, target: Path, timestamp: int, leave_out: tuple[str, ...] = ()) -> None:
    """Rewrites an sdist. `leave_out` holds folders below the root folder, each ending in a slash."""
    with tempfile.TemporaryFile() as plain:
        # Read from a plain copy: every step backwards in a gzip stream starts it again.
        with gzip.open(source) as compressed:
            shutil.copyfileobj(compressed, plain)
        plain.seek(0)
        with (
            tarfile.open(fileobj=plain, mode="r:", encoding="utf-8") as original,
            target.open("wb") as file,
            gzip.GzipFile("", "wb", 6, file, mtime=0) as packed,
            tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as normal,
        ):
            for member in sorted(original, key=lambda member: member.name.split("/")):
                if not f"{member.name.partition('/')[2]}/".startswith(leave_out):
                    _copy_member(member, original, normal, timestamp)


def _copy_member(
    member: tarfile.TarInfo, original: tarfile.TarFile, normal: tarfile.TarFile, timestamp: int
) -> None:
    entry = tarfile.TarInfo(member.name)
    entry.mtime, entry.mode = timestamp, _mode(member.mode, is_folder=member.isdir())
    if member.isreg() or member.islnk():
        # Whether two files are hard links of each other is an accident of the disk.
        entry.size = original.getmember(member.linkname).size if member.islnk() else member.size
        normal.addfile(entry, original.extractfile(member))
    else:
        entry.type, entry.linkname = member.type, member.linkname
        normal.addfile(entry)


def wheel(source: Path, target: Path, timestamp: int, built_in: Path) -> None:
    """Rewrites a wheel. `built_in` is the folder that holds the unpacked sdist."""
    date = time.gmtime(max(timestamp, _ZIP_EPOCH))[:6]
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(target, "w") as normal:
        bills = _bills_without(built_in, original)
        for member in sorted(original.infolist(), key=lambda member: _wheel_order(member.filename)):
            mode = member.external_attr >> 16
            entry = zipfile.ZipInfo(member.filename, date)
            entry.create_system = _UNIX
            if member.is_dir():
                entry.external_attr = (stat.S_IFDIR | 0o755) << 16
                normal.writestr(entry, b"")
                continue
            entry.external_attr = ((stat.S_IFMT(mode) or stat.S_IFREG) | _mode(mode)) << 16
            entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, member.file_size
            with original.open(member) as content, normal.open(entry, "w") as copy:
                if _wheel_order(member.filename)[1]:
                    # RECORD lists the files in the order in which the backend met them.
                    rows = (_row(line, bills) for line in content.read().splitlines() if line)
                    copy.write(b"".join(row + b"\n" for row in sorted(rows)))
                elif member.filename in bills:
                    copy.write(bills[member.filename])
                else:
                    shutil.copyfileobj(content, copy)


def _bills_without(folder: Path, wheel: zipfile.ZipFile) -> dict[str, bytes]:
    """Returns each SBOM that has the folder's address, without it. maturin names each crate by its path."""
    address = folder.as_uri().encode()
    bills = ((name, wheel.read(name)) for name in wheel.namelist() if _BILL.fullmatch(name))
    return {name: content.replace(address, b"file://.") for name, content in bills if address in content}


def _row(line: bytes, changed: dict[str, bytes]) -> bytes:
    """Returns a line of RECORD, with the new digest and size if its file has changed."""
    name = line.rsplit(b",", 2)[0]
    if (content := changed.get(name.decode("utf-8", "replace").strip('"'))) is None:
        return line
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return b"%s,sha256=%s,%d" % (name, digest, len(content))


def _wheel_order(name: str) -> tuple[bool, bool, str]:
    """Returns a sort key that puts the metadata last, and RECORD last of all."""
    folder, _, rest = name.partition("/")
    is_metadata = folder.endswith(".dist-info")
    return is_metadata, is_metadata and rest == "RECORD", name
