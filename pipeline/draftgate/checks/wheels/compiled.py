"""A wheel's compiled files, against the platforms that its tag names."""

import fnmatch
import mmap
import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate import layout, text
from draftgate.archives import headers, native
from draftgate.archives.archive import Archive
from draftgate.archives.headers import Build
from draftgate.codes import finding
from draftgate.ecosystems.python import bundled, distribution, wheel_tags
from draftgate.ecosystems.python.wheel_tags import Platform
from draftgate.model import Finding, Level
from draftgate.programs import process
from draftgate.report.grouping import grouped

_MODULE = re.compile(r"(?P<stem>(?:.*/)?\w+)(?P<suffix>\.(?:abi3t?|(?:cp|pypy|graalpy)[\w-]+))?\.(?:so|pyd)")
_LINKER_SCRIPT = re.compile(rb"\s*(?:/\*|INPUT|GROUP|OUTPUT_FORMAT)")
_SUFFIX_SYSTEMS = {"linux": "Linux", "darwin": "macOS", "win": "Windows"}
_SUFFIX_PROCESSORS = {
    "x86_64|amd64": "x86_64",
    "aarch64|arm64": "aarch64",
    "i[36]86|win32": "i686",
    "powerpc64le|ppc64le": "ppc64le",
    "s390x": "s390x",
}
# What a tag lets a wheel take from the system, as auditwheel's policies have it.
_PROMISED = {
    "glibc": re.compile(
        r"ld(?:-linux.*|64)\.so\.\d|lib(?:c|m|mvec|anl|dl|rt|nsl|util|pthread|resolv|z|expat|atomic|gcc_s|"
        r"stdc\+\+|X11|Xext|Xrender|ICE|SM|GL|g(?:object|thread|lib)-2\.0)\.so\.\d"
    ),
    "musl": re.compile(r"libc\.so|(?:libc\.|ld-)musl-.*|libz\.so\.1"),
    "": re.compile(r"(?:/usr/lib|/System/Library|@rpath)/.*"),
}
_REPAIR_TOOLS = {"Linux": "auditwheel repair", "macOS": "delocate-wheel"}
_RETAG = "Build the wheel for that platform, or give it the tag of the one that it was built for."


class CompiledFile(NamedTuple):
    name: str
    copy: Path
    builds: Sequence[Build]
    damage: str
    module: str
    """For an extension module, its path without any suffix. Builds for several platforms share it."""

    @property
    def is_for_tests(self) -> bool:
        return layout.is_test(posixpath.dirname(self.name).replace("/", "."))

    @property
    def is_used(self) -> bool:
        """Whether it runs on the wheel's platform for certain. Others may be data, or for other machines."""
        is_started = ".data/scripts/" in self.name or bundled.is_in_their_folder(self.name)
        return bool(self.module or is_started) and not self.is_for_tests


class Unpacked(NamedTuple):
    wheel: Archive
    files: list[CompiledFile]

    @property
    def label(self) -> str:
        return f"the {wheel_tags.written(self.wheel.path.name)} wheel"


def unpack(wheel: Archive, folder: Path) -> Unpacked:
    """Copies the wheel's compiled files into the folder, and reads their headers."""
    files: list[CompiledFile] = []
    for member, stream in wheel.streams():
        process.raise_if_stopping()
        head = stream.read(native.MAGIC_BYTES)
        if not native.is_native(member.name, head) or _LINKER_SCRIPT.match(head):
            continue
        # abi3audit chooses its parser by the ending.
        copy = folder / f"{len(files)}.{'pyd' if head.startswith(b'MZ') else 'so'}"
        with copy.open("wb") as file:
            file.write(head)
            shutil.copyfileobj(stream, file)
        try:
            builds, damage = headers.read(copy), ""
        except headers.Damaged as error:
            builds, damage = [], str(error)
        files.append(CompiledFile(member.name, copy, builds, damage, _module(member.name, copy)))
    return Unpacked(wheel, files)


def _module(name: str, copy: Path) -> str:
    if not (found := _MODULE.fullmatch(distribution.installed_path(name) or "")):
        return ""
    if found["suffix"] or name.endswith(".pyd") or not copy.stat().st_size:
        return found["stem"]
    # A plain `.so` may be a library for ctypes instead.
    with copy.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return found["stem"] if content.find(b"PyInit_") >= 0 else ""


def faults(own: Unpacked, external: Sequence[str]) -> Iterator[Finding]:
    for file in (file for file in own.files if file.damage):
        message = f"In {own.label}, it {file.damage}."
        remedy = "Build that wheel again. If it is whole where it was built, copy it again."
        level: Level | None = "warning" if file.is_for_tests else None
        yield finding("wheels.damaged", own.wheel.where(file.name), message, remedy, level=level)
    for platform in wheel_tags.platforms(own.wheel.path.name):
        if platform.processor:
            yield from _on(platform, own, external)


def _on(platform: Platform, own: Unpacked, external: Sequence[str]) -> Iterator[Finding]:
    """Yields what keeps the wheel from working on one of its platforms."""
    whole = [file for file in own.files if file.builds and not file.is_for_tests]
    why_not = {file.name: _misfit(file, platform, own.wheel) for file in whole}
    fitting = [file for file in whole if not why_not[file.name]]
    served = {file.module for file in fitting if file.module}
    # A wheel may carry code for other machines too, as long as it has some for this one.
    misfits = [
        file
        for file in whole
        if why_not[file.name] and file.module not in served and (file.is_used or not fitting)
    ]
    for why, (first, *others) in grouped(misfits, lambda file: why_not[file.name]).items():
        message = f"It {why}, but {own.label} is for {platform}."
        rest = "\n".join(other.name for other in others)
        yield finding("wheels.wrong-platform", own.wheel.where(first.name), message, _RETAG, detail=rest)
    builds = {file.name: next(one for one in file.builds if _runs_on(one, platform)) for file in fitting}
    yield from _too_new(platform, own, builds)
    if platform.oldest:
        yield from _unbundled(
            platform, own, {file.name: builds[file.name] for file in fitting if file.is_used}, external
        )


def _runs_on(build: Build, platform: Platform) -> bool:
    is_known = platform.processor in headers.PROCESSORS
    return build.system == platform.system and (build.processor == platform.processor or not is_known)


def _misfit(file: CompiledFile, platform: Platform, wheel: Archive) -> str:
    """Returns why the file cannot be loaded on any version of the platform, or an empty string."""
    build = next((build for build in file.builds if _runs_on(build, platform)), None)
    if build is None:
        return (
            f"is compiled for {file.builds[0].system} on {' and '.join(one.processor for one in file.builds)}"
        )
    if build.libc and platform.libc and build.libc != platform.libc:
        return f"is linked to {build.libc}"
    return file.module and (_wrong_suffix(file.name, platform) or _wrong_python(build, file.name, wheel))


def _wrong_suffix(name: str, platform: Platform) -> str:
    """Python looks for a module under the name of its own platform alone. `files` checks the version."""
    suffix = posixpath.basename(name).partition(".")[2]
    systems = [system for word, system in _SUFFIX_SYSTEMS.items() if f"-{word}" in suffix]
    processors = [processor for words, processor in _SUFFIX_PROCESSORS.items() if re.search(words, suffix)]
    is_wrong = (
        suffix.endswith("pyd") != (platform.system == "Windows")
        or (systems and platform.system not in systems)
        or (processors and platform.processor not in processors)
        or ("-musl" in suffix and platform.libc == "glibc")
        # Until 3.11, a Python on musl called itself `gnu` too.
        or (platform.libc == "musl" and re.match(r"cpython-3(?:1[1-9]|[2-9]\d)t?-.*-gnu", suffix))
    )
    return f"has the ending .{suffix}, which only another platform's Python looks for" if is_wrong else ""


def _wrong_python(build: Build, name: str, wheel: Archive) -> str:
    """On Windows, a module names the library of the one Python that can load it."""
    linked = next(
        filter(None, (re.fullmatch(r"(?i)python(3\d+t?)\.dll", one) for one in build.libraries)), None
    )
    named = re.search(r"\.(cp3\d+t?)-", name)
    abis = {named[1]} if named else {tag.abi.rstrip("m") for tag in wheel_tags.of(wheel.path.name)}
    is_wrong = linked and "none" not in abis and f"cp{linked[1]}" not in abis
    return f"is linked to {linked[0]}, which only that Python has" if linked and is_wrong else ""


def _too_new(platform: Platform, own: Unpacked, builds: dict[str, Build]) -> Iterator[Finding]:
    name = max(builds, key=lambda name: builds[name].oldest, default="")
    # For macOS 11 and later, a tag can say no more than the major version.
    is_major = platform.system == "macOS" and platform.oldest >= (11,)
    if not name or not platform.oldest or builds[name].oldest[: 1 if is_major else 2] <= platform.oldest:
        return
    needed, promised = (".".join(map(str, numbers)) for numbers in (builds[name].oldest, platform.oldest))
    where = own.wheel.where(name)
    if platform.system == "Linux":
        message = f"It needs glibc {needed}, but {own.label} is installed from glibc {promised} on."
        remedy = "Build it in the manylinux image of that tag, or let `auditwheel repair` choose the tag."
        yield finding("wheels.wrong-platform", where, message, remedy)
    else:
        # An older macOS often loads it all the same.
        message = f"It is compiled for macOS {needed}, but {own.label} is installed from macOS {promised} on."
        remedy = f"Compile all of it with MACOSX_DEPLOYMENT_TARGET={promised}, or tag the wheel for {needed}."
        yield finding("wheels.wrong-platform", where, message, remedy, level="warning")


def _unbundled(
    platform: Platform, own: Unpacked, builds: dict[str, Build], external: Sequence[str]
) -> Iterator[Finding]:
    shipped = {posixpath.basename(member.name) for member in own.wheel.members}
    lacking = {
        library: name
        for name, build in reversed(builds.items())
        for library in build.libraries
        if (file := posixpath.basename(library)) not in shipped or library.startswith("/")
        if not _PROMISED[platform.libc].fullmatch(library)
        if not any(fnmatch.fnmatchcase(file, pattern) for pattern in external)
    }
    for name, libraries in grouped(sorted(lacking), lacking.__getitem__).items():
        # No system has a library under the name that a repair gave to its copy.
        was_lost = any(bundled.has_a_hash(one) or "/.dylibs/" in one for one in libraries)
        yield finding(
            "wheels.unbundled",
            own.wheel.where(name),
            f"It needs {text.some(libraries)}, which {own.label} lacks, and which users may not have.",
            f"Run `{_REPAIR_TOOLS[platform.system]}` on the wheel as it was built. If users get the library "
            "in another way, name it in `external` under [tool.draftgate.wheels].",
            level="error" if was_lost else None,
        )
