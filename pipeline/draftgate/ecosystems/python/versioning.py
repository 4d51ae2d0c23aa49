"""Where a Python project states its own version, whichever back end reads it."""

import ast
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from draftgate.ecosystems import version_marks
from draftgate.ecosystems.python import locks, version_literals
from draftgate.ecosystems.python.config_files import parse_toml, read_ini, read_toml, table
from draftgate.ecosystems.python.locks import formats
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.ecosystems.python.syntax import parse_python
from draftgate.ecosystems.python.version_literals import Literal
from draftgate.ecosystems.version_marks import MARK
from draftgate.filesystem.files import read_within
from draftgate.policy import parsing
from draftgate.source.checkout import Checkout

_FROM_GIT = re.compile(
    r"(?i)scm\b|scm_version|[-_]vcs|\bvcs\b|versioningit|versioneer|[-_]versioning|\bpbr\b"
)
_ASSIGNMENT = r"""(?im)^(?:__version__|VERSION) *(?::[^=\n]*)?= *["']v?(?P<version>[^"'\n]+)["']"""
_DYNAMIC = re.compile(rb"""(?m)^([ \t]*)(dynamic\s*=\s*\[[^\]]*?)["']version["']\s*,?""")


def spelt(version: str) -> str | None:
    try:
        return str(Version(version))
    except InvalidVersion:
        return None


def stated(project: Path) -> str | None:
    manifest = ProjectManifest(project)
    if _is_from_git(manifest):
        return None
    found = _source(manifest)
    if not (_static(manifest) or found) and _setup_argument(manifest):
        found = next(_copies(manifest), None)
    return _static(manifest) or (found.value if found else None)


def marked(checkout: Checkout, *, with_siblings: bool) -> dict[Path, bytes]:
    manifest = ProjectManifest(checkout.project)
    if _is_from_git(manifest):
        return {}
    old, source = stated(checkout.project), None if _static(manifest) else _source(manifest)
    copies = _copies(manifest)
    literals = [each for each in copies if each.value == old or version_marks.is_placeholder(each.value)]
    literals += [source] if source else []
    files = {
        path: version_marks.at(path.read_bytes(), (each.span for each in literals if each.path == path))
        for path in {each.path for each in literals}
    }
    files |= {} if source else dict(_manifests(manifest))
    for path in locks.find(checkout.project, checkout.root):
        if locked := in_lock(path, manifest):
            files[path] = version_marks.in_document(
                path.read_bytes(), locked, parse_toml, lambda lock: _own_entries(lock, manifest)
            )
    return files


def in_lock(path: Path, manifest: ProjectManifest) -> str | None:
    """Returns the version that a lock has for the project itself."""
    with contextlib.suppress(*parsing.MALFORMED):
        return next(_own_entries(formats.toml_document(path), manifest), None)
    return None


def _own_entries(lock: dict[str, Any], manifest: ProjectManifest) -> Iterator[str]:
    for entry in lock.get("package") or lock.get("packages") or ():
        place = entry | table(entry, "source")
        is_here = place.keys() & {"editable", "virtual", "directory", "path", "develop"}
        is_own = canonicalize_name(entry["name"]) == canonicalize_name(manifest.name or "")
        if is_own and is_here and "version" in entry:
            yield str(entry["version"])


def _is_from_git(manifest: ProjectManifest) -> bool:
    """Returns whether a plugin gives the tag's version already. Poetry's works beside a placeholder."""
    tools = table(manifest.pyproject, "tool")
    if manifest.backend.startswith("poetry_dynamic_versioning"):
        return True
    if _static(manifest) or _source(manifest) or _setup_argument(manifest):
        return False
    requires = table(manifest.pyproject, "build-system").get("requires")
    chosen = [table(tools, tool, "version").get("source") for tool in ("hatch", "pdm")]
    return bool(_FROM_GIT.search(f"{requires} {chosen} {manifest.text('setup.py')}"))


def _static_values(pyproject: dict[str, Any]) -> list[str]:
    tables = (table(pyproject, "project"), table(pyproject, "tool", "poetry"))
    return [str(each["version"]) for each in tables if "version" in each]


def _in_setup_cfg(sections: dict[str, dict[str, str]]) -> str:
    return str(table(sections, "metadata").get("version", "")).strip()


def _static(manifest: ProjectManifest) -> str | None:
    """Returns the version that pyproject.toml or setup.cfg spells out."""
    configured = _in_setup_cfg(manifest.setup_cfg)
    is_used = configured and not configured.startswith(("attr:", "file:")) and not _setup_argument(manifest)
    return next(iter(_static_values(manifest.pyproject)), configured if is_used else None)


def _manifests(manifest: ProjectManifest) -> Iterator[tuple[Path, bytes]]:
    """Yields the manifest with its version marked. One that the build would compute is spelt out."""
    pyproject, setup_cfg, setup = (
        manifest.folder / name for name in ("pyproject.toml", "setup.cfg", "setup.py")
    )
    if values := _static_values(manifest.pyproject):
        content = pyproject.read_bytes()
        for value in dict.fromkeys(values):
            content = version_marks.in_document(content, value, parse_toml, _static_values)
        yield pyproject, content
    elif old := _static(manifest):
        content = setup_cfg.read_bytes()
        yield setup_cfg, version_marks.in_document(content, old, read_ini, lambda ini: [_in_setup_cfg(ini)])
    elif argument := _setup_argument(manifest):
        content = setup.read_bytes()
        start, end = version_literals.span_of(argument, content)
        yield setup, b'%s"%s"%s' % (content[:start], MARK, content[end:])
    elif "version" in manifest.project.get("dynamic", ()):
        yield pyproject, _DYNAMIC.sub(rb'\1version = "%s"\n\1\2' % MARK, pyproject.read_bytes(), count=1)


def _setup_argument(manifest: ProjectManifest) -> ast.expr | None:
    module = parse_python(read_within(manifest.folder / "setup.py") or b"")
    calls = (node for node in (ast.walk(module) if module else ()) if isinstance(node, ast.Call))
    for call in calls:
        called, keywords = ast.unparse(call.func), {keyword.arg: keyword.value for keyword in call.keywords}
        if "version" in keywords and (called.endswith("setup") or (called == "dict" and "name" in keywords)):
            return keywords["version"]
    return None


def _source(manifest: ProjectManifest) -> Literal | None:
    """Returns the text from which the back end reads a dynamic version."""
    folder, tools, backend = manifest.folder, table(manifest.pyproject, "tool"), manifest.backend
    if backend.startswith("flit"):
        old_style = table(tools, "flit", "metadata").get("module")
        module = table(tools, "flit", "module").get("name") or old_style or manifest.name
        return _attribute(manifest, f"{module}.__version__".replace("-", "_"))
    by_file = (
        table(read_toml(folder / "hatch.toml"), "version") or table(tools, "hatch", "version"),
        table(tools, "pdm", "version"),
        table(tools, "scikit-build", "metadata", "version"),
    )
    for settings in by_file:
        if name := settings.get("path") or settings.get("input"):
            path, pattern = folder / str(name), settings.get("pattern") or settings.get("regex")
            if settings.get("source") == "code":
                return version_literals.find(path, str(settings.get("expression", "__version__")))
            return _matched(path, pattern if isinstance(pattern, str) else _ASSIGNMENT)
    if argument := _setup_argument(manifest):
        setup = folder / "setup.py"
        return version_literals.of_expression(setup, setup.read_bytes(), argument)
    kind, _, value = _in_setup_cfg(manifest.setup_cfg).partition(":")
    directive = table(tools, "setuptools", "dynamic", "version") or {kind: value.strip()}
    if "attr" in directive:
        return _attribute(manifest, str(directive["attr"]))
    named = directive.get("file")
    return _matched(folder / str(named[0] if isinstance(named, list) else named), r"(\S+)") if named else None


def _attribute(manifest: ProjectManifest, reference: str) -> Literal | None:
    module, _, name = reference.rpartition(".")
    return version_literals.find(version_literals.module_file(_roots(manifest), module), name)


def _matched(path: Path, pattern: str) -> Literal | None:
    with contextlib.suppress(re.error, IndexError):
        if found := re.search(pattern.encode(), read_within(path) or b"", re.MULTILINE):
            group = next((name for name in ("version", "value") if name in found.re.groupindex), 1)
            return Literal(path, found[group].decode("utf-8", "replace"), found.span(group))
    return None


def _copies(manifest: ProjectManifest) -> Iterator[Literal]:
    """Yields what the package itself may take its version from."""
    yield from version_literals.of_packages(_roots(manifest))
    yield from version_literals.of_text_files(_roots(manifest))


def _roots(manifest: ProjectManifest) -> list[Path]:
    """Returns the folders that may hold the project's top-level packages."""
    setuptools = table(manifest.pyproject, "tool", "setuptools")
    named = [
        table(setuptools, "package-dir").get(""),
        *table(setuptools, "packages", "find").get("where", ()),
        table(manifest.setup_arguments, "package_dir").get(""),
        *re.findall(r"(?m)^\s*=\s*(\S+)", table(manifest.setup_cfg, "options").get("package_dir", "")),
        *(table({"entry": entry}, "entry").get("from") for entry in manifest.poetry.get("packages", ())),
        table(manifest.pyproject, "tool", "maturin").get("python-source"),
    ]
    return list(dict.fromkeys(manifest.folder / str(name) for name in (*named, "src", ".") if name))
