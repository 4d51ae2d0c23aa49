"""The commands of a session that are not run."""

import re
import shlex
from collections.abc import Sequence

from draftgate import layout
from draftgate.ecosystems.python.sessions import program_of
from draftgate.ecosystems.python.sessions.context import Context
from draftgate.ecosystems.python.sessions.inside import acting

_UPLOADERS = re.compile(
    r"codecov(?:cli)?|coveralls|codacy.*|.*codeclimate.*|cc-test-reporter|ghp-import|devpi"
)
_PUBLISHES = ("publish", "upload", "push", "gh-deploy", "deploy", "release", "register")
_MAY_PUBLISH = re.compile(
    r"twine|uv|hatch|poetry|pdm|flit|maturin|npm|git|gh|docker|mkdocs|mike|setup\.py|semantic.release"
)
_FETCHES_AN_UPLOADER = re.compile(r"\b(?:curl|wget)\b.*(?:codecov|coveralls|codacy)")
_REPORTS = ("report", "html", "xml", "json", "lcov", "combine", "annotate")
_OTHER_CHECKS = re.compile(
    r"check-manifest|pyroma|pycodestyle|pyflakes|pydocstyle|doc8|yapf|autoflake|vulture|interrogate|"
    r"slotscheck|stubtest|mypy\.stubtest|pip-audit|safety|docformatter|pyupgrade|rstcheck|pre_commit|deptry"
)
# These may be what runs the tests.
_STARTERS = re.compile(r"tox|nox|ipython|jupyter.*")


def why(context: Context, command: Sequence[str]) -> str:
    """Returns why the command is left out, or an empty string."""
    name, arguments = program_of(command)
    if name in ("uv", "poetry", "pdm") and arguments[:1] == ["run"]:
        inner = [word for word in arguments[1:] if not word.startswith("-")]
        return why(context, inner) if inner else ""
    if (
        _UPLOADERS.fullmatch(name)
        or (_MAY_PUBLISH.fullmatch(name) and any(word in _PUBLISHES for word in arguments))
        or _FETCHES_AN_UPLOADER.search(" ".join(command))
    ):
        return "it may publish or upload"
    is_coverage = re.fullmatch(r"coverage[\d.-]*", name) and any(word in _REPORTS for word in arguments[:1])
    if is_coverage or name in ("diff-cover", "coverage-badge", "genbadge"):
        return "coverage is measured on the source, which these tests do not run"
    is_a_check = layout.TOOL_BESIDE_THE_TESTS.fullmatch(name) or _OTHER_CHECKS.fullmatch(name)
    return "it is no test" if context.is_chosen and is_a_check and not _STARTERS.fullmatch(name) else ""


def is_left_out(context: Context, command: Sequence[str]) -> bool:
    """Returns whether it is, and says so in the log."""
    if reason := why(context, command):
        print(f"draftgate leaves out `{shlex.join(command)}`: {reason}.", flush=True)
    return bool(reason)


def runs_tests(context: Context, commands: Sequence[Sequence[str]]) -> bool:
    kept = (command for command in commands if command and not why(context, command))
    words = (
        word.removeprefix(context.project).removeprefix(context.folder)
        for command in kept
        if program_of(command)[0] not in ("pip", "echo", "rm", "mkdir", "cp")
        for word in command
    )
    return any(re.search(r"test|^nose|^trial$|^green$|^behave$", word.rpartition("/")[2]) for word in words)


def run(context: Context, name: str, arguments: list[str]) -> int:
    return 0 if is_left_out(context, [name, *arguments]) else acting.start_the_real(context, name, arguments)
