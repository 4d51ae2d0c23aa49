"""What a wheel must not hold, and must not lack."""

import posixpath
import re
from collections.abc import Iterator

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.checks.files.python import abi_tag, missing_data, wheel_format
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.import_names import may_provide
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.layout import Role
from draftgate.model import Finding

# Any other package that makes the same mistake would overwrite these.
_COMMON_NAME = re.compile(r"tests?|testing|docs?|examples?|benchmarks|build|conftest|setup|noxfile")
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py|tests\.py")
_IMPORTS_A_RUNNER = re.compile(rb"(?m)^(?:import|from) (?:pytest|unittest)\b")


def faults(built: Built, allowed_dependencies: list[str] | None) -> Iterator[Finding]:
    for archive in built.archives:
        yield from wheel_format.licence_files(archive, ProjectManifest(built.source.project))
        if built.elsewhere and archive.role == "sdist":
            yield from _lacking_sources(built, archive)
        if archive.role == "sdist":
            yield from _lacking_conftests(built, archive)
    for wheel in (archive for archive in built.archives if archive.role == "wheel"):
        yield from (*_empty(built, wheel), *_top_level(built, wheel), *_startup_code(wheel))
        yield from (*_missing(built, wheel), *missing_data.faults(built, wheel))
        yield from (*wheel_format.record(wheel), *_wrong_tags(wheel))
        yield from wheel_format.installed_twice(wheel)
        if allowed_dependencies is not None:
            yield from _dependencies(wheel, allowed_dependencies)


def _lacking_sources(built: Built, sdist: Archive) -> Iterator[Finding]:
    """Yields what a given sdist lacks to make the wheel. Our own wheel is built from the sdist itself."""
    tracked, wheel = built.source.project_files(), built.archive("wheel")
    roots = distribution.source_roots(wheel, tracked)
    needed = {
        roots.get(path.partition("/")[0].removesuffix(".py"), "") + path
        for path in distribution.installed_paths(wheel)
    }
    names = {member.name for member in sdist.members}
    if "Cargo.toml" in tracked:
        # maturin moves a workspace's files.
        names |= {name.split("/", depth)[-1] for name in names for depth in (1, 2, 3)}
    if "pyproject.toml" not in tracked or ProjectManifest(built.source.project).backend.startswith(
        "setuptools"
    ):
        needed.add("setup.py")
    else:
        needed.discard("setup.py")
    for path in sorted({*needed, "pyproject.toml"}.intersection(tracked) - names):
        message = "The sdist lacks this file, so it cannot give the wheel that was tested."
        yield finding("files.missing", sdist.where(path), message, "Build the sdist again from the commit.")


def _lacking_conftests(built: Built, sdist: Archive) -> Iterator[Finding]:
    names, tracked = {member.name for member in sdist.members}, built.source.project_files()
    tests = [name for name in names.intersection(tracked) if _TEST_FILE.fullmatch(posixpath.basename(name))]
    for path in (path for path in tracked if posixpath.basename(path) == "conftest.py" and path not in names):
        if served := sum(test.startswith(path.removesuffix("conftest.py")) for test in tests):
            yield finding(
                "files.test-support",
                built.source.prefix + path,
                f"The sdist has {text.count(served, 'test file')}, but not {path}, which pytest loads first.",
                "Include it in the sdist (with setuptools, in MANIFEST.in), or leave the tests out.",
            )


def _wrong_tags(wheel: Archive) -> Iterator[Finding]:
    """Yields one finding for a file. A pure tag is the wider fault, and takes the other's witness."""
    by_place = {found.where: found for found in abi_tag.faults(wheel)}
    for found in wheel_format.pure_tag(wheel):
        other = by_place.get(found.where, found)
        is_wider = found.level == "error" or other.level == "warning"
        by_place[found.where] = replace(found, witness=other.witness) if is_wider else other
    yield from by_place.values()


def _dependencies(wheel: Archive, allowed: list[str]) -> Iterator[Finding]:
    for requirement in distribution.declared_by(wheel).with_extras(()):
        if canonicalize_name(requirement.name) not in map(canonicalize_name, allowed):
            where = wheel.where(f"{distribution.dist_info(wheel)}/METADATA")
            message = f"The wheel requires {requirement}, which `files.allowed_dependencies` does not allow."
            remedy = (
                f'Remove the dependency, move it to an extra, or add "{requirement.name}" to '
                "`allowed_dependencies` under [tool.draftgate.files]."
            )
            yield finding("files.dependency", where, message, remedy)


def _empty(built: Built, wheel: Archive) -> Iterator[Finding]:
    if distribution.modules(distribution.installed_paths(wheel)):
        return
    names, own = (member.name for member in wheel.members), canonicalize_name(built.name)
    content = [name for name in names if not re.search(r"\.dist-info/|/py\.typed$", name)]
    code = [
        path
        for path in built.source.project_files()
        if path.endswith(".py")
        and (layout.is_product(path) or own in map(canonicalize_name, path[:-3].split("/")))
    ]
    if content:
        # Data, stubs or a program are all that some wheels hold. A package's data without its code is not.
        folders = {name.partition("/")[0] for name in content}
        is_broken = any(path.endswith("/__init__.py") and path.split("/")[-2] in folders for path in code)
    else:
        # A package with no code of its own exists to bring its dependencies. It may have a task script.
        is_broken = any("/" in path or may_provide(built.name, path[:-3]) for path in code)
        is_broken = is_broken or not distribution.declared_by(wheel).dependencies
    if is_broken:
        remedy = "Tell the back end where the package is, and check that no ignore rule hides it."
        yield finding("files.empty-wheel", "wheel", "The wheel holds no module.", remedy)


def _top_level(built: Built, wheel: Archive) -> Iterator[Finding]:
    tops = {path.partition("/")[0] for path in distribution.installed_paths(wheel)}
    for top in sorted(tops):
        name = top.removesuffix(".py")
        if _COMMON_NAME.fullmatch(name) and name != canonicalize_name(built.name):
            message = f"The wheel installs a top-level `{name}`, which other packages would collide with."
            remedy = "Exclude it from the wheel, or move it inside your package."
            yield finding("files.top-level", wheel.where(top), message, remedy)


def _startup_code(wheel: Archive) -> Iterator[Finding]:
    def at_top(member: str) -> bool:
        path = distribution.installed_path(member) or ""
        return bool(re.fullmatch(r"[^/]+\.(?:pth|start)|(?:site|user)customize(?:\.py|/__init__\.py)", path))

    for name, content in wheel.read(at_top).items():
        lines = content.removeprefix(b"\xef\xbb\xbf").splitlines()
        code = [line for line in lines if line.startswith((b"import ", b"import\t"))]
        is_namespace = name.endswith("-nspkg.pth") and distribution.is_namespace_stub(b"\n".join(code))
        if not name.endswith(".pth") or (code and not is_namespace):
            message = "This file runs whenever Python starts, even if nobody imports the package."
            remedy = "Take it out of the wheel, unless that is its purpose."
            yield finding("files.startup-code", wheel.where(name), message, remedy)


def _missing(built: Built, wheel: Archive) -> Iterator[Finding]:
    shipped = distribution.modules(distribution.installed_paths(wheel))
    left_out = {
        module: built.source.prefix + path
        for module, path in distribution.modules_left_out(wheel, built.source.project_files()).items()
        if any(parent in shipped for parent in distribution.parents(module))
        and not any(layout.is_named(part, Role.SUITE) for part in module.split("."))
    }
    packages = [
        module
        for module, path in left_out.items()
        if path.endswith("/__init__.py") and module.rpartition(".")[0] in shipped
    ]
    for package in packages:
        lost = {module: path for module, path in left_out.items() if f"{module}.".startswith(f"{package}.")}
        if _holds_only_tests(built, package, lost):
            continue
        yield finding(
            "files.missing",
            posixpath.dirname(left_out[package]),
            f"The subpackage {package} ({text.count(len(lost), 'module')}) is tracked, but not in the wheel.",
            "Let the back end find every package, rather than listing them by hand. If users are not meant "
            "to have it, move it out of the package, or accept this finding.",
        )
    # Single files are often left out on purpose. `install` fails if the package imports one.
    if others := [
        path
        for module, path in left_out.items()
        if not {module, *distribution.parents(module)} & set(packages) and not layout.is_test(module)
    ]:
        count = text.count(len(others), "tracked module")
        message = f"{count} of a shipped package would not be in the wheel."
        remedy = "Include what users need."
        yield finding("files.missing", others[0], message, remedy, level="warning", detail="\n".join(others))


def _holds_only_tests(built: Built, package: str, modules: dict[str, str]) -> bool:
    """Returns whether a subpackage is a test suite, by its content. A name such as `ab_test` cannot tell.

    Every module with code must be a test. Under a name that speaks of tests one is enough, as the rest
    are then its helpers.
    """
    files = {module: built.source.root / path for module, path in modules.items()}
    are_tests = [
        layout.is_test(module.removeprefix(package)) or bool(_IMPORTS_A_RUNNER.search(source))
        for module, file in files.items()
        if file.is_file() and (source := file.read_bytes().strip())
    ]
    if layout.is_test(package) or package.endswith(".testing"):
        return any(are_tests) or not are_tests
    return bool(are_tests) and all(are_tests)
