"""commands: the project's own checks, and three that every project gets."""

import os
import re
import shlex
from collections.abc import Iterator

from draftgate import layout, text
from draftgate.checks.commands import npm, python
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Check, Key, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.layout import Role
from draftgate.model import Finding, Outcome
from draftgate.policy import shell_syntax
from draftgate.policy.loading import Policy
from draftgate.policy.settings import words
from draftgate.products import BUILD, CHECKOUT, INSTALLABLE, missing_packages, prepared
from draftgate.products.subject import Subject
from draftgate.source.checkout import Checkout

_CONFLICT = re.compile(r"(?m)^(\d+):<{7}(?: .*)?\r?\n(?:\d+:[|=]{7}.*\n)*\d+:={7}\r?\n\d+:>{7}")
_DATA = (Role.VENDORED, Role.FIXTURES, Role.DATA, Role.EXAMPLES, Role.SNAPSHOTS)
_PROSE = (".md", ".markdown", ".mdx")
# In these, trailing space is content.
_SPACE_IS_CONTENT = re.compile(r"\.(?:md|markdown|mdx|diff|patch|pot?|svg|tsv|csv|snap|ambr|ipynb)$")
_LOCKS = {"python": python.check_locks, "npm": npm.check_locks}


def declare(subject: Subject) -> Iterator[Node]:
    if subject.is_the_whole:
        yield Check("commands", Scope.COMMIT, _at_the_root, needs=[CHECKOUT, *prepared.inputs(subject)])
        return
    usable = [_release(subject)] if subject.settings.commands else []
    yield Check("commands", Scope.PACKAGE, run, needs=[CHECKOUT], uses=usable)


def _release(subject: Subject) -> Key[Built]:
    """Returns the input that puts the release among the commands' tools, if it can be installed."""
    return BUILD if subject.ecosystem.is_source else INSTALLABLE


def run(step: Step[Subject]) -> Outcome[None]:
    checkout, settings = step[CHECKOUT], step.subject.settings
    locks = _LOCKS[step.subject.ecosystem.language](step.subject, checkout)
    findings = [*_conflicts(checkout), *locks.findings, *_whitespace(checkout, step.subject.policy)]
    if settings.commands:
        built = step.get(_release(step.subject))
        findings += _configured(step, built.source if built else checkout, built)
    examined = {"commands": len(settings.commands), "files": len(checkout.project_files()), **locks.examined}
    summary = f"{text.count(len(settings.commands), 'command')}; conflicts, locks and whitespace"
    return Outcome(findings, examined, summary)


def _at_the_root(step: Step[Subject]) -> Outcome[None]:
    """Each of several packages has the three general checks for its own folder."""
    total = len(step.subject.settings.commands)
    findings = [*_configured(step, prepared.taken(step).checkout, None)]
    return Outcome(findings, {"commands": total}, f"{text.count(total, 'command')}, at the root")


def _configured(step: Step[Subject], source: Checkout, built: Built | None) -> Iterator[Finding]:
    job, ecosystem, settings = step.job, step.subject.ecosystem, step.subject.settings
    workplace = source.copy(job.folder())
    try:
        env = ecosystem.environments.tool_environment(job, workplace, built)
    except Blocked as error:
        yield finding("commands.incomplete", "tools", error.message, error.remedy)
        return
    for command in settings.commands:
        shown = shlex.join(words(command))
        try:
            shell_syntax.refuse(command)
        except Blocked as error:
            yield finding("commands.shell-syntax", shown, error.message, error.remedy)
            continue
        try:
            with missing_packages.advising(missing_packages.advice(step.subject)):
                done = job.run(words(command), cwd=workplace.project, env=env, timeout=settings.timeout)
        except Blocked as error:
            yield finding("commands.incomplete", shown, error.message, error.remedy)
            continue
        said = f"`{shown}` {done.describe()}."
        if done.exit_code is None:
            yield finding(
                "commands.incomplete", shown, said, "Find what it waits for, or raise the `timeout` setting."
            )
        elif not done.ok:
            yield finding(
                "commands.failed", shown, said, "Mend what it reports, and commit that.", detail=done.tail()
            )


def _conflicts(checkout: Checkout) -> Iterator[Finding]:
    """Yields each conflict, which is all three markers in order. One alone may underline a heading."""
    pattern = "^(<{7}|[|]{7}|={7}|>{7}|```)( |\r?$|[a-z])"
    found = checkout.git.raw(
        "grep", "--text", "-n", "-z", "-E", pattern, "--", f":(literal)./{checkout.prefix}", ok=(0, 1)
    )
    by_file: dict[str, list[str]] = {}
    for name, number, line in re.findall(rb"([^\0]+)\0(\d+)\0([^\n]*)\n", found):
        by_file.setdefault(os.fsdecode(name), []).append(f"{int(number)}:{line.decode('latin-1')}\n")
    for path, lines in by_file.items():
        markers = [line for line in lines if "```" not in line[:16]]
        for conflict in _CONFLICT.finditer("".join(markers)):
            number = int(conflict[1])
            fences = sum("```" in line[:16] and int(line.partition(":")[0]) < number for line in lines)
            is_sample = path.endswith(_PROSE) and fences % 2 == 1
            code, remedy = "commands.conflict-marker", "Resolve it, and commit that."
            if not is_sample:
                yield finding(code, path, "A merge conflict was committed unresolved.", remedy, line=number)
                break
            message = "A code block shows a merge conflict."
            yield finding(code, path, message, remedy, level="warning", line=number)


def _whitespace(checkout: Checkout, policy: Policy) -> Iterator[Finding]:
    git = checkout.git
    empty = git("hash-object", "-t", "tree", "--stdin")
    rules = ("-c", "core.whitespace=cr-at-eol,-blank-at-eof", "-c", "core.quotePath=false")
    scope = f":(literal)./{checkout.prefix}"
    report = git(*rules, "diff-tree", "-r", "--check", empty, checkout.commit, "--", scope, ok=(0, 2))
    first_lines: dict[str, int] = {}
    for path, number in re.findall(
        r"(?m)^(?!\+)(.+?):(\d+): (?:trailing whitespace|space before tab|indent with|tab in)", report
    ):
        if not _SPACE_IS_CONTENT.search(path) and not layout.is_under(path, *_DATA):
            first_lines.setdefault(path, int(number))
    if first_lines and not policy.asks_for(_untidy(first_lines)):
        first_lines = {
            path: line
            for path, line in first_lines.items()
            if _is_own_code(path.removeprefix(checkout.prefix))
        }
    if first_lines:
        yield _untidy(first_lines)


def _is_own_code(path: str) -> bool:
    """In tests, whitespace may be what is tested. In documents and settings, nobody minds it."""
    return layout.is_code(path) and layout.purpose(path) is None and not layout.is_test_file(path)


def _untidy(first_lines: dict[str, int]) -> Finding:
    places = [f"{path}:{line}" for path, line in first_lines.items()]
    path, line = next(iter(first_lines.items()))
    message = f"Trailing or mixed whitespace is in {text.count(len(places), 'file')}."
    remedy = "Remove it, or mark the files `-whitespace` in .gitattributes."
    detail = "\n".join(places) if places[1:] else ""
    return finding("commands.whitespace", path, message, remedy, line=line, detail=detail)
