"""The platforms and Pythons that the previous release had a wheel for, and this one has not."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet
from packaging.tags import Tag, parse_tag
from packaging.utils import canonicalize_name

from draftgate.codes import finding
from draftgate.ecosystems.python import wheel_tags
from draftgate.ecosystems.python.wheel_tags import ANY, Platform
from draftgate.model import Finding
from draftgate.report.grouping import grouped

CODE = "wheels.lost"
_PYTHON = re.compile(r"([a-z]+?)([23])(\d*)")
_IMPLEMENTATIONS = {"cp": "CPython", "pp": "PyPy", "py": "Python", "graalpy": "GraalPy"}
# No Python that is still released runs on anything older, so a step up to these loses nobody.
_OLDEST_IN_USE = {"glibc": (2, 17), "musl": (1, 2), "": (11, 0)}
_REMEDY = (
    "Build the missing wheels, for example with cibuildwheel, and give all to --artifacts. If they are "
    "dropped on purpose, say so in the notes."
)


def faults(
    project: str, before: Iterable[str], now: Sequence[str], requires_python: str
) -> Iterator[Finding]:
    """Takes the names of both releases' files. `changes` tells of Pythons that are no longer admitted."""
    earlier = {tag for name in before if name.endswith(".whl") for tag in wheel_tags.of(name)}
    admitted = (_oldest_admitted(tag, SpecifierSet(requires_python)) for tag in earlier)
    told = _told({tag for tag in admitted if tag}, now)
    yield from (replace(found, package=canonicalize_name(project)) for found in told)


def reconsidered(found: Finding, now: Sequence[str]) -> Iterator[Finding]:
    """Yields what is left of it once other platforms' wheels have joined. Its detail has the lost tags."""
    earlier = {tag for line in found.detail.split() for tag in parse_tag(line)}
    own = [name for name in now if canonicalize_name(name.partition("-")[0]) == found.package]
    yield from (replace(found, message=left.message, detail=left.detail) for left in _told(earlier, own))


def _told(earlier: set[Tag], now: Sequence[str]) -> Iterator[Finding]:
    tags = {tag for name in now if name.endswith(".whl") for tag in wheel_tags.of(name)}
    offered = [(tag, platform) for tag in tags for platform in wheel_tags.platforms_of(tag.platform)]
    lost = {
        (tag, platform): words
        for tag in earlier
        for platform in wheel_tags.platforms_of(tag.platform)
        if (words := _loss(tag, platform, offered))
    }
    if not lost:
        return
    ordered = sorted(set(lost.values()), key=lambda words: (words[0], len(words[1]), words[1]))
    told = (
        f"{start} {', '.join(end for _, end in alike)}"
        for start, alike in grouped(ordered, lambda words: words[0]).items()
    )
    message = f"The previous release had a wheel, and this one has none, for: {'; '.join(told)}."
    yield finding(CODE, "wheel", message, _REMEDY, detail=" ".join(sorted({str(tag) for tag, _ in lost})))


def _loss(tag: Tag, platform: Platform, offered: list[tuple[Tag, Platform]]) -> tuple[str, str] | None:
    """Returns who has lost this wheel, in the widest true words: a start that others share, and an end."""
    alike = [(other, own) for other, own in offered if own == ANY or own.family == platform.family]
    if not alike and platform.processor:
        return f"{platform.kind} on", platform.processor
    if not alike:
        return ("every platform", "(it was pure)") if platform == ANY else ("the platform", platform.system)
    versions = [own.oldest for other, own in alike if _serves(other, tag)]
    if not versions:
        name, version = _python(tag)
        is_elsewhere = any(_serves(other, tag) for other, _ in offered)
        return (
            (f"{name} {version} on", f"{platform.kind} {platform.processor}")
            if is_elsewhere
            else (name, version)
        )
    if min(versions) > max(platform.oldest, _OLDEST_IN_USE[platform.libc]):
        oldest = ".".join(map(str, min(versions)))
        return f"{platform.libc or platform.system} before {oldest} on", platform.processor
    return None


def _serves(offered: Tag, earlier: Tag) -> bool:
    """Returns whether the Python that took the `earlier` tag takes the `offered` one."""
    new, old = _PYTHON.fullmatch(offered.interpreter), _PYTHON.fullmatch(earlier.interpreter)
    if not new or not old:
        return offered.interpreter == earlier.interpreter or offered.interpreter == "py3"
    is_not_newer = int(new[3] or 0) <= int(old[3] or 99)
    if offered.abi == "none":
        return is_not_newer if new[1] == "py" else offered.interpreter == earlier.interpreter
    if offered.abi.startswith("abi3"):
        return old[1] == "cp" and is_not_newer and earlier.abi.endswith("t") == offered.abi.endswith("t")
    return (offered.interpreter, offered.abi) == (earlier.interpreter, earlier.abi)


def _oldest_admitted(tag: Tag, required: SpecifierSet) -> Tag | None:
    """Returns the tag for the oldest of its Pythons that this release admits, or None if there is none."""
    if not (python := _PYTHON.fullmatch(tag.interpreter)):
        return tag
    if python[2] == "2":
        return None
    first, is_open = int(python[3] or 0), python[1] == "py" or tag.abi.startswith("abi3")
    for minor in range(first, 40 if is_open else first + 1):
        if any(f"3.{minor}.{micro}" in required for micro in (0, 99)):
            return Tag(f"{python[1]}3{minor}", tag.abi, tag.platform) if python[3] else tag
    return None


def _python(tag: Tag) -> tuple[str, str]:
    """Returns its name and its version."""
    if not (python := _PYTHON.fullmatch(tag.interpreter)):
        return "the interpreter", tag.interpreter
    name = _IMPLEMENTATIONS.get(python[1], python[1])
    version = ".".join(filter(None, python.groups()[1:])) + "t" * tag.abi.endswith("t")
    return f"the stable ABI of {name}" if tag.abi.startswith("abi3") else name, version
