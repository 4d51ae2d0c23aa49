"""The files that package.json names, and those that they import where Node does not look."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping

from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.npm import targets
from draftgate.ecosystems.npm.manifest import Package
from draftgate.ecosystems.npm.targets import PromisedFile
from draftgate.model import Finding

_RELATIVE_IMPORT = re.compile(
    r"""(?m)^(?:(?:import|export)\b[^;'"]{0,500}\bfrom|import) *["'](\.\.?/[^"'?#]+)"""
)
_IMPLIED_ENDINGS = ("", ".js", ".mjs", ".json", ".ts", ".tsx", ".d.ts")
_IMPLIED_FILES = ("/index.js", "/index.d.ts", "/package.json")


def promised(package: Package, tracked: list[str]) -> list[PromisedFile]:
    return list(targets.declared(package)) or [PromisedFile("main", "index.js")] * ("index.js" in tracked)


def absent(
    tarball: Archive,
    files: list[PromisedFile],
    tracked: list[str],
    failed_loads: Mapping[str, str],
    previous: Callable[[], Archive | None],
) -> Iterator[Finding]:
    """`failed_loads` has a witness for each absent file that Node was seen to ask for."""
    package, names = Package.in_archive(tarball), {member.name for member in tarball.members}
    lowercase = {name.lower(): name for name in names}
    for target in files:
        if target.among(names) or _is_redirected(package, target, names):
            continue
        other = [lowercase[name] for name in target._replace(path=target.path.lower()).among(lowercase)]
        path = posixpath.normpath(target.path)
        is_leftover = target.field == "main" and _is_leftover(package, target, tracked, previous)
        has_an_ending = re.search(r"\.(?:[cm]?[jt]s|json)$", path)
        yield finding(
            "install.entry-point",
            tarball.where(path),
            f"`{target.field}` names this file, but the tarball "
            f"{f'has it as {other[0]}' if other else 'lacks it'}.",
            "If the package is only for its commands, remove `main`."
            if is_leftover and not other
            else "Mend the name, or add it to `files`. If it is generated, make it in the `build` or "
            "`prepack` script, or in the `prepare` setting.",
            level=None if target.is_standard and (other or not is_leftover) else "warning",
            witness=failed_loads.get(path)
            or witness.listing(tarball, *([path] if has_an_ending else target.spellings())),
        )


def _is_leftover(
    package: Package, main: PromisedFile, tracked: list[str], previous: Callable[[], Archive | None]
) -> bool:
    """Returns whether an absent `main` was never meant, in a package that is only for its commands."""
    if not package.commands or package.fields.keys() & {"types", "typings", "module", "exports"}:
        return False
    if before := previous():
        offered = main._replace(path=Package.in_archive(before).string("main") or "index.js")
        if offered.among({member.name for member in before.members}):
            return False
        if offered == main:
            return True
    # `npm init` writes this `main`, whether or not there is anything to import.
    if posixpath.normpath(main.path) != "index.js" or "index.js" in tracked:
        return False
    has_a_source = any(re.fullmatch(r"(?:src/)?index\.\w+", path) for path in tracked)
    is_the_commands = any(re.search(r"(?:^|/)index\.\w+$", path) for path in package.commands.values())
    has_a_build = package.table("scripts").keys() & {"build", "prepack", "prepublishOnly"}
    return is_the_commands or not (has_a_source and has_a_build)


def _is_redirected(package: Package, target: PromisedFile, names: set[str]) -> bool:
    """Returns whether `typesVersions` leads from an absent `types` to a file that is there."""
    tables = package.table("typesVersions").values() if target.field in ("types", "typings") else ()
    path = posixpath.normpath(target.path)
    return any(
        target._replace(path=str(other).replace("*", star)).among(names)
        for table in tables
        if isinstance(table, dict)
        for pattern, others in table.items()
        if isinstance(others, list)
        for star in targets.matching(pattern, [path]).values()
        for other in others
    )


def broken_links(tarball: Archive, files: list[PromisedFile]) -> Iterator[Finding]:
    """Yields the broken imports in the types and in the entry for bundlers, which Node does not load."""
    names = {member.name for member in tarball.members}
    unloaded = {
        name
        for target in files
        if re.search(r"(?:module|types|typings|browser)$", target.field)
        for name in target.among(names)
    }
    for name, content in tarball.read(unloaded.__contains__).items():
        code = re.sub(r"(?s)/\*.*?\*/", "", content.decode("utf-8", "replace"))
        for wanted in _RELATIVE_IMPORT.findall(code):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), wanted))
            types = (re.sub(r"\.([cm]?)[jt]sx?$", ending, path) for ending in (r".d.\1ts", r".\1ts"))
            implied = (posixpath.normpath(path + ending) for ending in (*_IMPLIED_ENDINGS, *_IMPLIED_FILES))
            if names.isdisjoint(spellings := [*types, *implied]):
                message, remedy = f"It imports {wanted}, which the tarball lacks.", "Add that to `files`."
                shown_by = witness.listing(tarball, *spellings)
                yield finding("install.import-failed", tarball.where(name), message, remedy, witness=shown_by)
