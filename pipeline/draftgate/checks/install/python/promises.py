"""What loading alone does not show: that each command can be called, and that `__version__` is right."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import VERSION_PATTERN, Version

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.checks.install.python.witnesses import Witnesses
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import distribution, probing
from draftgate.ecosystems.python.import_names import may_provide
from draftgate.ecosystems.python.loading import IMPORT_TIMEOUT_SECONDS, Loadable
from draftgate.errors import Blocked
from draftgate.layout import Role
from draftgate.model import Finding
from draftgate.programs.job import Job
from draftgate.programs.uv import VirtualEnv

# Words may follow, as in `2.9.9 (dt dec pq3)`.
_LEADING_VERSION = re.compile(rf"\s*(?P<version>{VERSION_PATTERN})(?:\s|$)", re.VERBOSE | re.IGNORECASE)
_FIRST_YEAR = 1990


def faults(
    job: Job, venv: VirtualEnv, env: dict[str, str], built: Built, loaded: list[Loadable], shown: Witnesses
) -> Iterator[Finding]:
    wheel = built.archive("wheel")
    modules = distribution.modules(distribution.installed_paths(wheel))
    versioned = _versioned(built.name, modules)
    targets = [
        target for target in loaded if target.is_command or (not target.group and target.module in versioned)
    ]
    if not targets:
        return
    own = sorted({module.partition(".")[0] for module in modules})
    request = {"targets": [target.reference for target in targets], "own": own}
    done, answers = probing.run(job, venv.python, "look_up", request, env, IMPORT_TIMEOUT_SECONDS)
    if len(answers) < len(targets):
        message = f"While {targets[len(answers)].reference} was looked at, Python {done.describe()}."
        raise Blocked(message, "Move the work that it does on import into a function.")
    versions = []
    for target, answer in zip(targets, answers, strict=True):
        if answer and target.is_command:
            yield _uncallable(wheel, target, answer, shown)
        elif answer:
            versions.append(_disagreement(built, target, answer, shown, is_sure=len(versioned) == 1))
    # Among several packages, the one that agrees is taken for the project's own.
    if all(versions):
        yield from filter(None, versions)


def _uncallable(wheel: Archive, target: Loadable, answer: dict[str, Any], shown: Witnesses) -> Finding:
    called = target.reference.replace(":", ".") + ".__wrapped__" * answer.get("wrappers", 0)
    if kind := answer.get("never_runs"):
        fault = f"is {kind}, so calling it runs none of its code"
        remedy = "Point the command at a plain function that runs this one."
        flags = "inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR"
        code = f'assert not {called}.__code__.co_flags & ({flags}), "{kind}"'
    else:
        fault = f"is called with no arguments, which fails: {answer['refusal']}"
        remedy = "Give each parameter a default, as in `argv=None`, or name a function that takes none."
        code = f"inspect.signature({called}, follow_wrapped=False).bind()"
    message = f"The command `{target.name} = {target.reference}` {fault}."
    witness = shown.running(f"import inspect, {target.module}; {code}", target)
    return finding("install.entry-point", wheel.where(target.member), message, remedy, witness=witness)


def _versioned(project: str, modules: dict[str, str]) -> list[str]:
    """Returns the packages whose version is the release's: those named after it, or else all public ones."""
    tops = [
        module
        for module in modules
        if not any(parent in modules for parent in distribution.parents(module))
        and not any(part[0] == "_" or layout.is_named(part, Role.VENDORED) for part in module.split("."))
        and not layout.is_test(module)
    ]
    # An old-style namespace has an `__init__.py`, and so the package that is meant need not be at the top.
    named = [module for module in modules if canonicalize_name(module) == canonicalize_name(project)]
    return named or [top for top in tops if "." not in top and may_provide(project, top)] or tops


def _disagreement(
    built: Built, target: Loadable, answer: dict[str, Any], shown: Witnesses, *, is_sure: bool
) -> Finding | None:
    released, name = Version(built.version), f"{target.module}.{answer['attribute']}"
    if "parts" in answer:
        numbers = list(itertools.takewhile(str.isdigit, map(str, answer["parts"])))
        said, expected = repr(tuple(answer["parts"])), Version(released.base_version)
        stated = _version_in(".".join(numbers))
        code = f'assert ".".join(map(str, {name})).startswith("{expected}"), {name}'
    else:
        said, expected, stated = repr(answer["text"]), Version(released.public), _version_in(answer["text"])
        code = f'assert str({name}) == "{expected}", {name}'
    # A post-release repackages the same code.
    if stated in (expected, Version(re.sub(r"\.post\d+$", "", str(expected)))):
        return None
    is_error = is_sure and stated is not None and _is_another_release(stated, expected)
    path, line = _place(built.archive("wheel"), target, answer.get("text", ""))
    return finding(
        "install.version",
        built.archive("wheel").where(path),
        f"`{name}` is {said:.80}, but the release is {built.version}.",
        f'Set it to the release\'s, or read it with `importlib.metadata.version("{built.name}")`.',
        level=None if is_error else "warning",
        line=line,
        witness=shown.running(f"import {target.module}; {code}", target),
    )


def _version_in(written: str) -> Version | None:
    found = _LEADING_VERSION.match(written)
    return Version(Version(found["version"]).public) if found else None


def _is_another_release(stated: Version, released: Version) -> bool:
    """A placeholder is not, nor a shortened version, nor one that counts in another way than the release."""
    is_shortened = released.release[: len(stated.release)] == stated.release and not stated.is_prerelease
    counts_alike = (stated.major >= _FIRST_YEAR) == (released.major >= _FIRST_YEAR)
    return any(stated.release) and counts_alike and not is_shortened


def _place(wheel: Archive, target: Loadable, value: str) -> tuple[str, int | None]:
    """Returns the line that spells the value out, nearest to the top of the package."""
    folder = target.module.replace(".", "/")
    sources = wheel.read(
        lambda name: name == f"{folder}.py" or (name.startswith(f"{folder}/") and name[-3:] == ".py")
    )
    spelt = re.compile(
        rb"(?i)version\w*\b[^=\n]*=.*" + (re.escape(value.encode("utf-8", "replace")) or rb"\d")
    )
    for path in sorted(
        sources, key=lambda path: (path.count("/"), path != target.member, "version" not in path)
    ):
        if found := spelt.search(sources[path]):
            return path, sources[path].count(b"\n", 0, found.start()) + 1
    return target.member, None
