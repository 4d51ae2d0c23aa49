"""What Python's backends do to a project's files on their way into a wheel or an sdist."""

import posixpath
import re
from functools import cached_property

from draftgate import layout
from draftgate.archives import differences, native
from draftgate.archives.archive import Archive, Member
from draftgate.archives.differences import MAX_COMPARED_BYTES
from draftgate.checks.files.provenance import Explanation
from draftgate.checks.files.python.origins import cffi_glue, repairs, rewritten
from draftgate.checks.files.python.origins.version_files import VersionFiles
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import claims, compiling, distribution, wheel_tags
from draftgate.ecosystems.python.archive_format import comparable_name
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.source.paths import PathsByEnding

# Which of these there are depends on the backend's version.
_ALWAYS_ALLOWED = (
    r"(?:not-)?zip-safe|(?:scm_version|scm_file_list)\.json|"
    r"(?:entry_points|top_level|namespace_packages|dependency_links)\.txt"
)
_DIST_INFO = re.compile(rf"METADATA|WHEEL|RECORD|{_ALWAYS_ALLOWED}")
_EGG_INFO = re.compile(rf"PKG-INFO|SOURCES\.txt|requires\.txt|{_ALWAYS_ALLOWED}")
_FROM_WHEEL_REPAIR = re.compile(r"DELVEWHEEL|sboms/[^/]+\.json")
_FROM_SOME_BACKENDS = re.compile(
    r"DESCRIPTION\.rst|(?:metadata|pbr)\.json|eager_resources\.txt|sboms/[^/]+\.json"
)
_OUTSIDE_THE_LIBRARY = re.compile(r"^[^/]+\.(?:dist-info/(?:licenses/|license_files/)?|data/[^/]+/)")
_ARCHIVE_PLACEHOLDER = re.compile(rb"\$Format:[^$\n]*\$")
_CATALOGUE_MAGIC = (b"\xde\x12\x04\x95", b"\x95\x04\x12\xde")
_MATURIN_PACKAGE = re.compile(
    rb"from \.(\w+) import \*\s+__doc__ = \1\.__doc__\s+"
    rb'if hasattr\(\1, "__all__"\):\s+__all__ = \1\.__all__\s*'
)


class PythonProvenance:
    def __init__(self, built: Built, archive: Archive, reference: Archive | None) -> None:
        self._reference = reference
        self._built = built
        self._archive = archive
        self._manifest = ProjectManifest(built.source.project)
        self._versions = VersionFiles(self._manifest, built.version)
        prefix = built.source.prefix
        paths = (entry.path for entry in built.source.files if entry.path.startswith(prefix))
        self._tracked = [path.removeprefix(prefix) for path in paths]
        self._paths = set(self._tracked)
        self._backend = self._manifest.backend.partition(".")[0]
        own = reference.members if reference else ()
        self._own_names = {comparable_name(member.name): member.name for member in own}

    def sources(self, name: str) -> list[str]:
        if self._archive.role == "sdist":
            return [*self._in_cargo_workspace(name), name]
        installed = distribution.installed_path(name)
        tail = installed or _OUTSIDE_THE_LIBRARY.sub("", name)
        alike = self._by_ending.find(tail)
        top = tail.partition("/")[0].removesuffix(".py")
        if self._backend == "maturin" and tail == f"{top}/__init__.pyi" and f"{top}.pyi" in self._paths:
            return [f"{top}.pyi"]
        if ".data/scripts/" in name:
            return [*alike, *self._by_ending.find(f"{tail}.py")]
        # A package of that name among the tests or tools is not the one that is shipped.
        if installed and top in self._roots and layout.is_product(f"{self._roots[top]}package"):
            return [self._roots[top] + tail, *alike]
        return [tail, *alike]

    def explain(self, member: Member, content: bytes, original: bytes | None) -> Explanation | None:
        name, elsewhere = member.name, self._built.elsewhere
        if self._is_metadata(name):
            own = self._own(name) if elsewhere else None
            is_compared = self._reference and (own or name.endswith("entry_points.txt"))
            if elsewhere and is_compared and (fault := claims.disagreement(name, content, own)):
                return Explanation("unexplained", fault, own)
            return Explanation("metadata", self._backend)
        if made_by := repairs.explain(self._archive, self._reference, member, content, original):
            return Explanation("generated", made_by)
        if original is None and (made_by := self._compiled(name, content)):
            return Explanation("generated", made_by)
        if len(content) < member.size:
            return None
        is_rewritten = self._archive.role == "sdist" and rewritten.is_metadata(
            self._manifest, name, content, original
        )
        # A generated setup.py runs, and may ask for anything, so it must be the one that we generate too.
        if is_rewritten and not (name == "setup.py" and elsewhere and content != self._own(name)):
            return Explanation("metadata", self._backend)
        if made_by := self._adjusted(name, content, original):
            return Explanation("generated", made_by)
        is_ours_too = self._reference is None or comparable_name(name) in self._own_names
        return self._versions.explain(name, content, original) if is_ours_too else None

    def is_essential(self, name: str) -> bool:
        is_installed = self._archive.role == "wheel" and not name.partition("/")[0].endswith(".dist-info")
        # Which libraries a repair copies in, and which programs it moves for that, depends on the machine.
        is_installed = is_installed and not re.match(r"[^/]+\.scripts/", name)
        is_installed = is_installed and not self._is_for_our_system(name)
        return (is_installed and not native.is_library(name)) or name.endswith(".dist-info/entry_points.txt")

    def _is_for_our_system(self, name: str) -> bool:
        """Returns whether a member of our own wheel is one that another system's wheel may well lack."""
        if not (own := self._reference) or distribution.is_pure(own) or distribution.is_pure(self._archive):
            return False
        ours, theirs = (wheel_tags.platforms(wheel.path.name)[0].system for wheel in (own, self._archive))
        if ours == theirs:
            return False
        head = own.read(name.__eq__, native.MAGIC_BYTES)[name]
        if native.system_of(head) or head.startswith(b"!<arch>\n"):
            # A program has another ending there, but it must not be gone.
            stem = name.removesuffix(".exe")
            return "scripts/" not in name or any(
                one.name in (stem, f"{stem}.exe") for one in self._archive.members
            )
        return bool(wheel_tags.PLATFORM_WORDS.search(name))

    def _is_metadata(self, name: str) -> bool:
        is_ours_too = comparable_name(name) in self._own_names
        if self._archive.role == "sdist":
            folder, _, rest = name.rpartition("/")
            is_known = _EGG_INFO.fullmatch(rest) or (is_ours_too and _FROM_SOME_BACKENDS.fullmatch(rest))
            if is_known and folder.endswith(".egg-info"):
                return self._reference is None or comparable_name(f"{folder}/PKG-INFO") in self._own_names
            return name == "PKG-INFO"
        folder, _, rest = name.partition("/")
        return folder == self._dist_info and bool(
            _DIST_INFO.fullmatch(rest)
            or (is_ours_too and _FROM_SOME_BACKENDS.fullmatch(rest))
            or (_FROM_WHEEL_REPAIR.fullmatch(rest) and not distribution.is_pure(self._archive))
        )

    def _own(self, name: str) -> bytes | None:
        """Returns this member's content in our own build, if that has it."""
        own = self._own_names.get(comparable_name(name))
        return self._reference.read(own.__eq__, MAX_COMPARED_BYTES)[own] if self._reference and own else None

    def _in_cargo_workspace(self, name: str) -> list[str]:
        """Returns a member's paths in the Cargo workspace, which maturin makes the root of the sdist."""
        if self._backend != "maturin" or name == "pyproject.toml":
            return []
        above = ("../" * depth for depth in range(self._built.source.prefix.count("/"), 0, -1))
        is_root = (folder for folder in above if "[workspace]" in self._manifest.text(f"{folder}Cargo.toml"))
        has_moved = any(member.name.endswith("/Cargo.toml") for member in self._archive.members)
        return [folder + name for folder in is_root if has_moved and self._manifest.text(folder + name)]

    def _has_a_source(self, name: str) -> bool:
        return not self._paths.isdisjoint(self.sources(name))

    def _compiled(self, name: str, head: bytes) -> str | None:
        stem, suffix = posixpath.splitext(name)
        if suffix == ".mo" and head.startswith(_CATALOGUE_MAGIC):
            is_tracked = self._has_a_source(f"{stem}.po")
            return "the compiler of translations, from a tracked .po file" if is_tracked else None
        if suffix in (".c", ".cpp", ".h") and b"Generated by Cython" in head[:200]:
            names = (base + end for base in (stem, stem.removesuffix("_api")) for end in (".pyx", ".py"))
            return "Cython, from a tracked source" if any(map(self._has_a_source, names)) else None
        is_code = native.system_of(head) or head.startswith(b"!<arch>\n")
        if is_code and not distribution.is_pure(self._archive) and self._has_a_compiler:
            return repairs.copying(self._archive, name) or "the compiler"
        return None

    def _adjusted(self, name: str, content: bytes, original: bytes | None) -> str | None:
        if original is None:
            is_marker = name.endswith("/py.typed") and not content
            if self._backend == "maturin" and (is_marker or _MATURIN_PACKAGE.fullmatch(content)):
                return "maturin, as the package around the extension"
            if self._backend == "maturin" and cffi_glue.is_generated(content):
                return "maturin and cffi, as the bindings of the library"
            if name.endswith("-nspkg.pth") and distribution.is_namespace_stub(content):
                return "setuptools, for a namespace package"
            is_history = re.fullmatch(r"(?:.+\.dist-info/.*)?(?:AUTHORS|ChangeLog)", name)
            is_by_pbr = is_history and re.search(r"\bpbr\b", self._manifest.build_configuration)
            return "pbr, from the history" if is_by_pbr else None
        is_from_windows = "-win" in self._archive.path.name and differences.is_text(content)
        if is_from_windows and content.replace(b"\r\n", b"\n") == original:
            return "a checkout on Windows, which changed the line ends"
        first, _, rest = content.replace(b"\r\n", b"\n").partition(b"\n")
        was_first, _, was_rest = original.replace(b"\r\n", b"\n").partition(b"\n")
        options = re.fullmatch(rb"#!pythonw?\b(.*)", first)
        if ".data/scripts/" in name and options and rest == was_rest and was_first.startswith(b"#!"):
            keeps_options = options[1].strip() in was_first
            return f"{self._backend}, which rewrote the first line" if keeps_options else None
        parts = _ARCHIVE_PLACEHOLDER.split(original)
        if parts[1:] and re.fullmatch(rb"[\w.,:+/>@ -]*".join(map(re.escape, parts)), content):
            return "`git archive`, which filled in its placeholders"
        return None

    @cached_property
    def _dist_info(self) -> str:
        return distribution.dist_info(self._archive)

    @cached_property
    def _by_ending(self) -> PathsByEnding:
        return PathsByEnding(self._tracked)

    @cached_property
    def _roots(self) -> dict[str, str]:
        return distribution.source_roots(self._archive, self._tracked)

    @cached_property
    def _has_a_compiler(self) -> bool:
        sources = (path for path in self._tracked if path.endswith(compiling.SOURCES))
        return bool(compiling.COMPILERS.search(self._manifest.build_configuration)) or any(
            layout.is_product(posixpath.dirname(path) or "src") for path in sources
        )
