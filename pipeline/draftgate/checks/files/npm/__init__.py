"""What a tarball must not hold or lack, and where its files came from."""

import posixpath
import re
from collections.abc import Iterator

from draftgate import text
from draftgate.archives.archive import Archive, Member
from draftgate.checks.files.npm import missing_data
from draftgate.checks.files.provenance import Explanation
from draftgate.codes import finding
from draftgate.ecosystems.npm import published_folder, root_build, targets
from draftgate.ecosystems.npm.manifest import FILE, MAX_BYTES, PRODUCTION, Package, Workspace
from draftgate.ecosystems.protocol import Built
from draftgate.model import Finding

_WHERE = f"tarball!{FILE}"
_EMBEDDED_SOURCES = re.compile(rb'"sourcesContent"\s*:\s*\[\s*"|sourceMappingURL=data:')


def faults(built: Built, allowed_dependencies: list[str] | None) -> Iterator[Finding]:
    tarball = built.archive("tarball")
    package, names = Package.in_archive(tarball), [member.name for member in tarball.members]
    for name in package.needs(*PRODUCTION) if allowed_dependencies is not None else ():
        if name not in (allowed_dependencies or ()):
            message = f"The tarball requires {name}, which `files.allowed_dependencies` does not allow."
            remedy = (
                f"Remove the dependency, or add {text.toml_string(name)} to `allowed_dependencies` under "
                "[tool.draftgate.files]."
            )
            yield finding("files.dependency", _WHERE, message, remedy)
    yield from missing_data.faults(built)
    terms = package.string("license")
    if (named := terms.partition("SEE LICENSE IN ")[2]) and posixpath.normpath(named) not in names:
        message = "`license` names this file, which the tarball lacks."
        yield finding("files.license", tarball.where(named), message, "Add it to `files`.")
    has_a_licence_file = any(re.match("licen[cs]e", name, re.IGNORECASE) for name in names)
    has_terms = terms or package.fields.get("licenses") or has_a_licence_file
    if named or terms.upper() == "UNLICENSED" or not has_terms:
        yield from _exposed_sources(tarball)


def _exposed_sources(tarball: Archive) -> Iterator[Finding]:
    for member, content in tarball.streams():
        if member.name.endswith((".map", "js", ".css")) and _EMBEDDED_SOURCES.search(content.read(MAX_BYTES)):
            message = "This source map exposes the sources of a package that is not open source."
            remedy = "Build it without them, or leave it out."
            yield finding("files.source-map", tarball.where(member.name), message, remedy, level="error")


class NpmProvenance:
    def __init__(self, built: Built, archive: Archive, reference: Archive | None) -> None:
        self._built = built
        self._own = {member.name: member.sha256 for member in reference.members} if reference else {}
        self._package = Package.in_folder(built.source.project)
        self._packed = Package.in_archive(reference) if reference else None
        root = Workspace.of(built.source).root
        self._inner = published_folder.of(built.source.project, root)
        self._is_built_by_the_root = root_build.may_serve(root, built.source.project)
        listed = self._package.fields.get("files")
        # All of a folder that is made to be published is meant to be there.
        self._declared = ["*"] if self._inner else list(map(str, listed)) if isinstance(listed, list) else []
        for target in targets.declared(self._packed or self._package):
            top, slash, _ = posixpath.normpath(target.path).partition("/")
            self._declared.append(top if slash else f"{top.partition('.')[0]}.*")

    def sources(self, name: str) -> list[str]:
        directory = self._inner or self._package.table("publishConfig").get("directory")
        return [posixpath.join(str(directory), name), name] if directory and name != FILE else [name]

    def explain(self, member: Member, content: bytes, original: bytes | None) -> Explanation | None:
        is_ours = self._packed is None or self._own.get(member.name) == member.sha256
        if member.name == FILE:
            means_the_same = self._packed and Package(content).fields == self._packed.fields
            return Explanation("metadata", "the package manager") if is_ours or means_the_same else None
        if original is not None or not is_ours:
            return None
        if member.name.startswith("node_modules/"):
            return Explanation("generated", "the package manager, as a bundled dependency")
        patterns = (re.sub(r"\{[^}]*\}", "*", pattern) for pattern in self._declared)
        is_declared = any(text.matches_path(pattern, member.name) for pattern in patterns)
        made_here = not (self._built.source.project / member.name).exists()
        scripts = self._package.table("scripts").keys()
        has_a_build = self._is_built_by_the_root or scripts & {"build", "prepack", "prepare"}
        # pnpm gives a workspace's package the root's licence.
        if is_declared and made_here and has_a_build and not member.name.upper().startswith("LICEN"):
            return Explanation("generated", "the project's build script")
        return None

    def is_essential(self, name: str) -> bool:
        return True
