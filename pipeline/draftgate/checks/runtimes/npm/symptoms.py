"""Tells from Node's stack traces where a load or a test failed, and whether the release is to blame."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from draftgate import layout, text
from draftgate.checks.runtimes.lab import IN_THE_TESTS, Symptom
from draftgate.ecosystems.npm.manifest import Package
from draftgate.ecosystems.protocol import TestRun

MOST_TRACE_LINES = 6
LINES_ABOVE_A_STACK = 60
# As Node, TAP, Jest and Vitest print a frame. The line above a syntax error's code looks the same.
_FRAME = re.compile(
    r"(?:^|[\s(])(?:file://)?((?:[A-Za-z]:|node:)?[^\s():]+):(\d+)(?::\d+)?\)?\s*$"
    r"|\((?:<anonymous>|native|index \d+)\)\s*$"
)
_ERROR = re.compile(r"\b\w*Error\b(?: \[\w+\])?: .*")
_TAP_ERROR = re.compile(r"""error: (?:\|-\s+)?['"]?(.*?)['"]?$""", re.MULTILINE)
_NOT_FOUND = re.compile(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?[\w-][\w.-]*)(?=[/'])")
_TEST_FILE = re.compile(r"(?:^|[./_-])(?:test|spec)s?\.[cm]?[jt]sx?$")

Frames = list[tuple[str, int]]


def error_in(output: str) -> str:
    found = _ERROR.search(output)
    return found[0] if found else output.strip().rpartition("\n")[2]


def of_load(name: str, file: str, error: str, stack: str, package: Package, folder: Path) -> Symptom:
    own = f"{folder.resolve().as_posix()}/node_modules/{package.name}/"
    frames = [frame for _, frames in _stacks(stack.split("\n")) for frame in frames]
    inside = ((path.removeprefix(own), line) for path, line in frames if path.startswith(own))
    path, line = next(((path, line) for path, line in inside if "node_modules/" not in path), (file, None))
    missing = found[1] if (found := _NOT_FOUND.search(error)) else ""
    extras = [missing] if missing in package.optional_peers else []
    error = error.replace(f"{folder.resolve().as_posix()}/", "")
    return Symptom(name, error, f"tarball!{path}", line, _trace(frames), missing, extras)


def of_tests(result: TestRun, project: Path, user: Path, shipped: Collection[str]) -> list[Symptom]:
    if result.done.ok and not (result.counts and result.counts.failed):
        return []
    lines = text.without_styles(result.done.output).split("\n")
    failed = list(result.counts.failed) if result.counts else []
    found: dict[str, Symptom] = {}
    for start, frames in _stacks(lines):
        above = lines[max(start - LINES_ABOVE_A_STACK, 0) : start + 1]
        name = _failure_above(above, failed) or (f"`{result.command}`" if not failed else "")
        if name and (name not in found or found[name].excuse) and frames:
            said = _error_near(lines, start)
            found[name] = _of_test(name, said, frames, project.resolve(), user.resolve(), shipped)
    if not failed:
        # A runner that cannot start there is no failed test.
        return [symptom for symptom in found.values() if not symptom.excuse]
    return [
        found.get(name) or Symptom(name, "It failed", result.command, excuse=IN_THE_TESTS) for name in failed
    ]


def _of_test(
    name: str, error: str, frames: Frames, project: Path, user: Path, shipped: Collection[str]
) -> Symptom:
    places = [(Path(os.path.normpath(project / path)), line) for path, line in frames]
    inside = [
        (path.relative_to(project).as_posix(), line) for path, line in places if path.is_relative_to(project)
    ]
    own = [
        (path, line)
        for path, line in inside
        if "node_modules/" not in path and layout.is_product(path) and not _TEST_FILE.search(path)
    ]
    is_in_a_dependency = places[0][0].is_relative_to(user) and (own or not error.startswith("AssertionError"))
    is_in_the_package = bool(own) and project / own[0][0] == places[0][0]
    # A build may make of the source what an older Node can read.
    is_unbuilt = is_in_the_package and own[0][0] not in shipped and error.startswith("SyntaxError")
    is_for_another_node = "NODE_MODULE_VERSION" in error
    if not (is_in_a_dependency or is_in_the_package) or is_unbuilt or is_for_another_node:
        return Symptom(
            name, error, inside[0][0] if inside else name, None, _trace(frames), excuse=IN_THE_TESTS
        )
    path, line = own[0] if own else (name, None)
    return Symptom(name, error, f"tarball!{path}" if path in shipped else path, line, _trace(frames))


def _stacks(lines: list[str]) -> Iterator[tuple[int, Frames]]:
    """Yields where each stack starts, and its frames but for Node's own, the innermost first."""
    start, frames = None, Frames()
    for number, line in enumerate([*lines, ""]):
        found = _FRAME.search(line[:1000]) if "location:" not in line and "test at " not in line else None
        if found:
            start = number if start is None else start
            if found[1] and not found[1].startswith("node:") and re.search(r"\.[cm]?[jt]sx?$", found[1]):
                frames.append((unquote(found[1]), int(found[2])))
        elif start is not None:
            yield start, frames
            start, frames = None, []


def _failure_above(lines: list[str], failed: list[str]) -> str | None:
    """Returns the failed test that was named last."""
    for line in reversed(lines):
        if named := [name for name in failed if name in line]:
            return max(named, key=len)
    return failed[0] if len(failed) == 1 else None


def _error_near(lines: list[str], start: int) -> str:
    """Returns the error that a stack belongs to. That of a syntax error stands below its place."""
    above = lines[max(start - 20, 0) : start]
    if not re.search(r":\d+:\d+\)?\s*$", lines[start]) and (
        below := _ERROR.search("\n".join(lines[start : start + 6]))
    ):
        return below[0]
    if tap := _TAP_ERROR.findall("\n".join(above)):
        kinds = re.findall(r"name: '(\w+)'", "\n".join(above))
        return f"{kinds[-1] if kinds else 'Error'}: {tap[-1]}"
    return next((found[0] for line in reversed(above) if (found := _ERROR.search(line))), "It failed")


def _trace(frames: Frames) -> str:
    shown = (
        f"{path.rpartition('node_modules/')[2]}:{line}" for path, line in frames if "node_modules/" in path
    )
    return "\n".join(reversed(list(shown)[:MOST_TRACE_LINES]))
