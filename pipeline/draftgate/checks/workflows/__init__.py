"""workflows: the jobs that upload without the gate, and what zizmor finds, offline."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from draftgate import text
from draftgate.checks.workflows import bypass, stakes
from draftgate.checks.workflows.reading.tree import Tree
from draftgate.codes import RULES, finding
from draftgate.engine import Check, Node, Scope, Step
from draftgate.engine.failures import unfinished
from draftgate.errors import GateError
from draftgate.filesystem.files import read_text
from draftgate.model import Finding, Outcome
from draftgate.products import CHECKOUT
from draftgate.products.subject import Subject
from draftgate.programs import zizmor
from draftgate.report.grouping import grouped

_WORKFLOW = re.compile(
    r"\.(?:github|gitea|forgejo)/(?:workflows/[^/]+|actions/.+/action)\.ya?ml|action\.ya?ml"
)
_KNOWN = {
    "unpinned-uses": "workflows.unpinned",
    "unpinned-images": "workflows.unpinned",
    "template-injection": "workflows.injection",
    "github-env": "workflows.injection",
    "excessive-permissions": "workflows.permissions",
    "artipacked": "workflows.credentials",
    "dangerous-triggers": "workflows.trigger",
    "cache-poisoning": "workflows.cache",
}


def declare(subject: Subject) -> Iterator[Node]:
    yield _check()


def _check() -> Check:
    return Check("workflows", Scope.COMMIT, run, needs=[CHECKOUT], required=False)


def run(step: Step[Subject]) -> Outcome[None]:
    checkout = step[CHECKOUT]
    paths = [entry.path for entry in checkout.files if _WORKFLOW.fullmatch(entry.path)]
    if not paths:
        return Outcome(examined={"workflows": 0}, summary="there are no workflows")
    bypasses = bypass.findings(step.subject, Tree(checkout.root, (entry.path for entry in checkout.files)))
    try:
        outcome = _by_zizmor(step, paths)
    except GateError as error:
        # What needs no zizmor is still told.
        outcome = unfinished(_check(), step.job, error)
    return replace(outcome, findings=[*bypasses, *outcome.findings])


def _by_zizmor(step: Step[Subject], paths: list[str]) -> Outcome[None]:
    job, checkout, index = step.job, step[CHECKOUT], step.subject.indexes
    program = zizmor.locate(job, index)
    results = {"": zizmor.run(job, program, checkout.root, paths)}
    # One file that it cannot read hides what is in the others.
    if isinstance(results[""], str):
        results = {path: zizmor.run(job, program, checkout.root, [path]) for path in paths}
    findings, weaknesses = [], []
    for path, result in results.items():
        if isinstance(result, str):
            message, remedy = "zizmor cannot read this workflow.", "Mend its syntax. actionlint says more."
            findings.append(finding("workflows.unreadable", path, message, remedy, detail=result))
        else:
            weaknesses += result
    told, slight = _sorted_out(step, weaknesses)
    job.note("\n".join(f"Slight: {found.code} at {found.place}: {found.message}" for found in slight))
    summary = f"{text.count(len(paths), 'workflow')}, by zizmor"
    summary += f"; {text.count(len(slight), 'slight remark')} in the log" if slight else ""
    return Outcome(
        sorted([*findings, *told], key=lambda found: found.code), {"workflows": len(paths)}, summary
    )


def _sorted_out(
    step: Step[Subject], weaknesses: list[zizmor.Weakness]
) -> tuple[list[Finding], list[Finding]]:
    """Returns the warnings, and what is too slight to be one."""
    told: list[Finding] = []
    slight: list[Finding] = []
    for path, own in grouped(weaknesses, lambda weakness: weakness.path).items():
        touches_a_release = stakes.can_touch_a_release(read_text(step[CHECKOUT].root / path))
        for weakness in own:
            found, matters = _finding(weakness), stakes.matters(weakness, touches_a_release=touches_a_release)
            (told if matters or step.subject.policy.asks_for(found) else slight).append(found)
    return told, slight


def _finding(weakness: zizmor.Weakness) -> Finding:
    code = _KNOWN.get(weakness.audit, "workflows.other")
    what = weakness.description[0].upper() + weakness.description[1:]
    message = f"{what} ({weakness.severity}): {weakness.annotation}."
    if weakness.audit == "unpinned-uses":
        message = f"`{weakness.quoted}` is not pinned to a commit, so its owner can change what it runs."
    remedy = f"{RULES[code].remedy} zizmor calls this `{weakness.audit}`."
    return finding(code, weakness.path, message, remedy, line=weakness.line)
