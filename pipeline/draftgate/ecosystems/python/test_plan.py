"""What the tests need, and how to start them, for a project that does not say."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate import layout
from draftgate.ecosystems.python import declared, development, django, tox
from draftgate.ecosystems.python.config_files import read_ini, read_toml, table
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.import_names import may_provide
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.filesystem.files import read_text
from draftgate.layout import Role

_IMPORT = re.compile(r"""(?m)(?:^[ \t]*(?:from|import) +|importorskip\(\s*["'])([\w.]+(?:, *[\w.]+)*)""")
_IGNORED = re.compile(r"""--ignore[=\s]+["']?([^\s"']+)""")
_PYTEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_NOT_THE_SUITE = (Role.BENCHMARKS, Role.PROFILING, Role.DOCS, Role.EXAMPLES, Role.SCRIPTS, Role.VENDORED)
_PLUGIN_OPTIONS = {
    "pytest-cov": r"--cov\b",
    "pytest-xdist": r"(?:^|\W)-n\W*(?:auto|\d)|--numprocesses",
    "pytest-timeout": r"--timeout\b|'timeout':",
    "pytest-asyncio": r"asyncio[_-]mode",
}


def pytest_options(manifest: ProjectManifest) -> dict[str, object]:
    in_pyproject = table(manifest.pyproject, "tool", "pytest")
    sections = (
        table(read_toml(manifest.folder / "pytest.toml"), "pytest"),
        table(read_ini(manifest.text("pytest.ini")), "pytest"),
        table(in_pyproject, "ini_options") or in_pyproject,
        table(read_ini(manifest.text("tox.ini")), "pytest"),
        table(manifest.setup_cfg, "tool:pytest"),
    )
    return dict(next(filter(None, sections), {}))


def default_command(manifest: ProjectManifest, own_files: list[str], submodules: Iterable[str]) -> list[str]:
    """Returns a command for pytest, which runs unittest's tests too.

    Without `testpaths`, it is kept out of samples and docs.
    """
    command = ["python", "-m", "pytest"]
    options = pytest_options(manifest)
    # pytest passes over `load_tests`, and takes some helpers for tests.
    if not options and (unittest := tox.unittest_command(manifest)):
        return unittest
    if re.search(_PLUGIN_OPTIONS["pytest-cov"], str(options)):
        # A threshold is measured on the checkout's source, which these tests do not run.
        command.append("--cov-fail-under=0")
    if "testpaths" in options:
        return command
    paths = [PurePosixPath(path) for path in own_files]
    aside = {
        folder
        for folder in {path.parts[0] for path in paths if len(path.parts) > 1}
        if layout.is_named(folder, *_NOT_THE_SUITE) and not may_provide(manifest.name or "", folder)
    }
    suites = [path for path in paths if _PYTEST_FILE.fullmatch(path.name) and path.parts[0] not in aside]
    if not suites and "python_files" not in options:
        # unittest's default pattern is wider than pytest's.
        command += [f"--ignore={folder}" for folder in sorted(submodules)]
        return command + [
            str(path)
            for path in paths
            if path.match("test*.py")
            and (len(path.parts) == 1 or layout.is_test(path.parts[-2]) or path.stem == "tests")
        ]
    # With --doctest-modules pytest imports the noxfile, whose packages are not the tests'.
    aside |= {"noxfile.py"}.intersection(own_files)
    return command + [f"--ignore={folder}" for folder in sorted({*aside, *submodules})]


def of_django(project: Path, own_files: list[str], declaring: Path) -> list[str] | None:
    """Returns the command for a Django application's tests, if the default one would not run them."""
    if (home := django.home(project, own_files)) is None:
        return None
    suites = (PurePosixPath(path) for path in own_files if _PYTEST_FILE.fullmatch(PurePosixPath(path).name))
    if any(not path.is_relative_to(home) for path in suites):
        return None
    folders = dict.fromkeys((project / home, declaring, project))
    configured = next((folder for folder in folders if pytest_options(ProjectManifest(folder))), None)
    if configured is None and django.has_its_own_tests(
        project / home, [project / path for path in own_files]
    ):
        return django.test_command(home)
    # pytest looks for its settings, and pytest-django for manage.py, from the folder that it is given.
    return ["python", "-m", "pytest", home] if configured not in (None, project) else None


def requirements(
    manifest: ProjectManifest, project: Declared, own_files: list[str], command: Sequence[str] = ()
) -> tuple[list[str], str]:
    """Returns the test dependencies, and where they were found."""
    lists = [needs for needs in development.declared_lists(manifest, project) if needs.lines]
    left_out = _left_out(manifest, command)
    source = "\n".join(
        read_text(manifest.folder / path)
        for path in own_files
        if path.endswith(".py")
        and (layout.is_test(path[:-3].replace("/", ".")) or path.startswith("testing/"))
        and not f"{path}/".startswith(left_out)
        and (manifest.folder / path).is_file()
    )
    imported = {name.strip() for names in _IMPORT.findall(source) for name in names.split(",")}

    def spelt(needs: development.Needs) -> list[Requirement]:
        return declared.requirements(development.spell_out(needs.lines, manifest, project))

    def is_imported(requirement: Requirement) -> bool:
        return any(may_provide(requirement.name, module) for module in imported)

    def is_used(requirement: Requirement) -> bool:
        name = canonicalize_name(requirement.name)
        return (
            not layout.TOOL_BESIDE_THE_TESTS.fullmatch(name)
            or is_imported(requirement)
            or f'"{name}"' in source
        )

    for_tests = [needs for needs in lists if declared.is_for_tests(needs.name)]
    general = [needs for needs in lists if re.fullmatch(r"dev(?:el|elop|elopment)?|ci|local", needs.name)]
    chosen = next(iter(for_tests or general), None)
    found = [needed for needed in (spelt(chosen) if chosen else ()) if for_tests or is_used(needed)]

    # What the tests import may be declared elsewhere: in a feature's extra, or in another list.
    words = {word for module in imported for word in module.split(".")}
    asked_for = {
        canonicalize_name(extra.strip())
        for needs in for_tests
        for line in needs.lines
        if line.startswith(".[")
        for extra in line.strip(".[]").split(",")
    }
    for extra in project.feature_extras():
        if (
            extra in asked_for
            or extra.replace("-", "_") in words
            or any(map(is_imported, project.extras[extra]))
        ):
            found += project.with_extras([extra], production=True)
    by_default = development.default_groups(manifest)
    for needs in (*for_tests, *general, *(needs for needs in lists if needs.name in by_default)):
        have = {canonicalize_name(needed.name) for needed in found}
        found += [
            needed
            for needed in spelt(needs)
            if canonicalize_name(needed.name) not in have and is_imported(needed)
        ]

    options = f"{pytest_options(manifest)} {' '.join(command) if 'pytest' in command else ''}"
    plugins = [plugin for plugin, option in _PLUGIN_OPTIONS.items() if re.search(option, options)]
    return [*dict.fromkeys([*map(str, found), *plugins])], chosen.place if chosen else "nowhere"


def _left_out(manifest: ProjectManifest, command: Sequence[str]) -> tuple[str, ...]:
    """Returns the paths that pytest is told to ignore, each with a closing slash."""
    added = pytest_options(manifest).get("addopts", "")
    arguments = " ".join(map(str, [*(added if isinstance(added, list) else [added]), *command]))
    return tuple(f"{PurePosixPath(path)}/" for path in _IGNORED.findall(arguments))


def tool_requirements(manifest: ProjectManifest, project: Declared) -> list[str]:
    """Returns the development dependencies: the lists for development, linting, typing and tests."""
    lists = [needs for needs in development.declared_lists(manifest, project) if needs.lines]
    # One list of each name, since a project may keep the same one twice with other pins.
    by_name = {
        needs.name: needs
        for needs in reversed(lists)
        if declared.is_for_development(needs.name) and not re.search("doc|bench|rtd", needs.name)
    }
    return development.spell_out(
        (line for needs in by_name.values() for line in needs.lines), manifest, project
    )
