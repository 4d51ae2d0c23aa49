"""All wheels of a release have the same Python files and metadata."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.archives import differences
from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems.python import bundled, claims, delvewheel, distribution, wheel_tags
from draftgate.model import Finding
from draftgate.report.grouping import grouped
from draftgate.source.checkout import Checkout
from draftgate.source.paths import PathsByEnding

_PYTHON_FILE = re.compile(r".*(?:\.pyi?|\.pth|/py\.typed)")
_ONLY_A_PATCH = b"patch"
_REMEDY = "Build all the wheels from this commit, in the same way."


def faults(wheels: Sequence[Archive], source: Checkout, generated: Sequence[str]) -> Iterator[Finding]:
    if len(wheels) < 2:
        return
    yield from _metadata(wheels)
    yield from _compiled_modules(wheels)
    digests = {wheel: {path: _digest(content) for path, content in _python_files(wheel)} for wheel in wheels}
    tracked, found = PathsByEnding(source.project_files()), list[Finding]()
    for path in sorted({path for own in digests.values() for path in own}):
        versions = {wheel: own.get(path) for wheel, own in digests.items()}
        # delvewheel creates an `__init__.py` where there is none.
        if set(versions.values()) <= {None, _digest(b""), _ONLY_A_PATCH}:
            versions = {wheel: version for wheel, version in versions.items() if version != _ONLY_A_PATCH}
        if len(set(versions.values())) > 1:
            spellings = (path, f"src/{path}", f"wheel!{path}")
            is_declared = any(text.matches_path(pattern, one) for pattern in generated for one in spellings)
            found += _file(path, versions, is_generated=is_declared or not tracked.find(path))
    # One stale wheel may differ in every file.
    for first, *others in grouped(found, lambda one: (one.message, one.level)).values():
        more = f" The same goes for {text.some((one.where for one in others), 3)}." if others else ""
        yield replace(first, message=first.message + more)


def _python_files(wheel: Archive, only: str = "") -> Iterator[tuple[str, bytes]]:
    def is_wanted(name: str) -> bool:
        path = distribution.installed_path(name) or ""
        return path == only if only else bool(_PYTHON_FILE.fullmatch(path))

    for name, content in wheel.heads(is_wanted, -1):
        yield distribution.installed_path(name) or name, content.replace(b"\r\n", b"\n")


def _digest(content: bytes) -> bytes:
    """Returns the same for a file whatever a build on Windows has done to it."""
    plain = delvewheel.without_patch(content)
    if plain is not None and not plain.strip():
        return _ONLY_A_PATCH
    lines = delvewheel.code_lines(content if plain is None else plain)
    return hashlib.sha256(b"\n".join(lines)).digest()


def _file(path: str, versions: dict[Archive, bytes | None], *, is_generated: bool) -> Iterator[Finding]:
    usual, *others = sorted(grouped(versions, versions.__getitem__).values(), key=len, reverse=True)
    odd = [wheel for alike in others for wheel in alike]
    if None in versions.values():
        if _has_its_system(path, versions):
            return
        lacking = [wheel for wheel, version in versions.items() if version is None]
        having = [wheel for wheel in versions if wheel not in lacking]
        message, detail = f"It is in {_named(having)}, but not in {_named(lacking)}.", ""
    else:
        one, other = (dict(_python_files(alike[0], path)).get(path, b"") for alike in (usual, odd))
        changed = set(one.splitlines()) ^ set(other.splitlines())
        if is_generated and wheel_tags.PLATFORM_WORDS.search(b"\n".join(changed).decode("utf-8", "replace")):
            return
        message = f"It is not the same in {_named(odd)} as in {_named(usual)}."
        detail = differences.show(one, other, (usual[0].path.name, odd[0].path.name), [path])
    where = usual[0].where(path)
    if is_generated:
        remedy = (
            f"The build writes this file. If it is not meant to depend on the platform: {_REMEDY.lower()}"
        )
        yield finding("wheels.differ", where, message, remedy, level="warning", detail=detail)
    else:
        yield finding("wheels.differ", where, message, _REMEDY, detail=detail)


def _has_its_system(path: str, versions: dict[Archive, bytes | None]) -> bool:
    """Returns whether the file is named for a system, and each system's wheels agree about it."""
    by_system = grouped(versions, lambda wheel: wheel_tags.platforms(wheel.path.name)[0].system)
    is_agreed = all(len({versions[wheel] for wheel in alike}) == 1 for alike in by_system.values())
    return is_agreed and bool(wheel_tags.PLATFORM_WORDS.search(path))


def _compiled_modules(wheels: Sequence[Archive]) -> Iterator[Finding]:
    """An extension that is optional may fail to compile for one Python, and leave no other trace."""
    modules = {
        wheel: {
            module: path
            for module, path in distribution.modules(_compiled_paths(wheel)).items()
            if not module.endswith("__mypyc")
        }
        for wheel in wheels
        if any(tag.interpreter.startswith("cp") for tag in wheel_tags.of(wheel.path.name))
        if not distribution.is_pure(wheel)
    }
    for wheel, own in modules.items():
        system = wheel_tags.platforms(wheel.path.name)[0].system
        peers = [other for other in modules if wheel_tags.platforms(other.path.name)[0].system == system]
        # Each system may have modules of its own, but none has a platform wheel for nothing.
        for other in peers if own else modules:
            if lacking := sorted(modules[other].keys() - own.keys()):
                yield finding(
                    "wheels.differ",
                    wheel.where(modules[other][lacking[0]]),
                    f"{text.some(lacking, 3)} is in {_named([other])}, but not in {_named([wheel])}.",
                    "Read the log of that wheel's build for why it was left out.",
                    level="warning" if own else None,
                )
                break


def _compiled_paths(wheel: Archive) -> Iterator[str]:
    paths = distribution.installed_paths(wheel)
    return (path for path in paths if path.endswith((".so", ".pyd")) and not bundled.is_in_their_folder(path))


def _metadata(wheels: Sequence[Archive]) -> Iterator[Finding]:
    for file in ("METADATA", "entry_points.txt"):
        stated = {wheel: frozenset(_claims(wheel, file)) for wheel in wheels}
        usual, *others = sorted(grouped(wheels, stated.__getitem__).values(), key=len, reverse=True)
        for odd in others:
            departure = claims.departure(stated[odd[0]], stated[usual[0]])
            message = f"Beside {_named(usual)}, {_named(odd)} {departure}."
            where = odd[0].where(f"{distribution.dist_info(odd[0])}/{file}")
            remedy = f"{_REMEDY} A dependency that only some platforms need takes a marker."
            yield finding("wheels.differ", where, message, remedy)


def _claims(wheel: Archive, file: str) -> Iterator[str]:
    name = f"{distribution.dist_info(wheel)}/{file}"
    content = wheel.read(name.__eq__, distribution.MAX_METADATA_BYTES).get(name, b"")
    yield from claims.of(name, content)
    if file == "METADATA":
        fields = distribution.metadata(wheel)
        yield f"the version {fields['version']}"
        yield from (f"the extra `{canonicalize_name(extra)}`" for extra in fields.get("provides_extra", ()))
        yield from (f"the classifier `{classifier}`" for classifier in fields.get("classifiers", ()))


def _named(wheels: Sequence[Archive]) -> str:
    first = f"the {wheel_tags.written(wheels[0].path.name)} wheel"
    return f"{first} (and {len(wheels) - 1} more)" if wheels[1:] else first
