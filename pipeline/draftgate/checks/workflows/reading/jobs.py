"""The deeds of each job, with those of the local actions and the reusable workflows that it uses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from draftgate.checks.workflows.reading import actions, document
from draftgate.checks.workflows.reading.deeds import Deed, Gate, Script, Shell
from draftgate.checks.workflows.reading.document import Value
from draftgate.checks.workflows.reading.following import Follower
from draftgate.checks.workflows.reading.tree import Tree, joined

WORKFLOW = re.compile(r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
DESPITE_FAILURE = re.compile(r"\b(?:always|cancelled|failure)\(\)")
_EXPRESSION = re.compile(r"(?s)\$\{\{(.*?)\}\}")
_MOST_DEPTH = 4


class Act(NamedTuple):
    """A deed, and where in its job it is."""

    deed: Deed
    step: int | None
    """None for a job that only calls a workflow of another repository."""
    line: int
    last_line: int
    way: tuple[str, ...] = ()
    despite_failure: bool = False


class Job(NamedTuple):
    path: str
    name: str
    acts: list[Act]
    earlier: list[Act]
    """Those of the jobs that it waits for."""
    entry: tuple[str, str]
    """The workflow that an event starts, and its job that is this one or calls it."""
    despite_failure: bool


def of_repository(tree: Tree) -> Iterator[Job]:
    """Yields every job that an event of this repository can start."""
    for path in sorted(filter(WORKFLOW.fullmatch, tree.paths)):
        if set(document.parse(tree.text(path))["on"].names) - {"workflow_call"}:
            yield from _of_workflow(tree, path, {}, ())


def _of_workflow(tree: Tree, path: str, inputs: dict[str, str], callers: tuple[str, ...]) -> list[Job]:
    workflow = document.parse(tree.text(path))
    jobs, own = workflow["jobs"], {}
    if callers:
        inputs = _defaults(workflow["on"]["workflow_call"]) | inputs
    for name, job in jobs.entries.items():
        context = _Context(tree, inputs, _matrix(job), Shell())
        if context.is_off(job) or any(context.is_off(jobs[one]) for one in document.upstream(jobs, name)):
            continue
        context = context.under(workflow["env"]).under(job["env"])
        folders = (one["defaults"]["run"]["working-directory"].text for one in (job, workflow))
        folder, uses = context.filled(next(filter(None, folders), ".")), job["uses"].text
        if uses.startswith("./") and len(callers) < _MOST_DEPTH and path not in callers:
            own[name] = _of_workflow(tree, joined(".", uses), context.values(job["with"]), (*callers, path))
            continue
        granted = job["permissions"] or workflow["permissions"]
        rights = {"id-token": "write"} if granted.text == "write-all" else granted.texts
        acts = list(context.of_use(job, None, rights) if uses else context.of_steps(job["steps"], folder))
        if job["continue-on-error"].text == "true":
            acts = [act for act in acts if not isinstance(act.deed, Gate)]
        own[name] = [Job(path, name, acts, [], (path, name), False)]
    result = []
    for name, inner in own.items():
        waited_for = (one for needed in document.upstream(jobs, name) for one in own.get(needed, []))
        earlier = [act for one in waited_for for act in one.acts]
        result += [
            one._replace(
                earlier=earlier + one.earlier,
                entry=(path, name),
                despite_failure=one.despite_failure or _ignores_failure(jobs[name]),
            )
            for one in inner
        ]
    return result


def _ignores_failure(part: Value) -> bool:
    return bool(DESPITE_FAILURE.search(part["if"].text)) and "success" not in part["if"].text


def _defaults(declaration: Value) -> dict[str, str]:
    return {name: one["default"].text for name, one in declaration["inputs"].entries.items()}


def _matrix(job: Value) -> dict[str, str]:
    """Returns the values that are the same in each of a matrix's jobs."""
    matrix = job["strategy"]["matrix"]
    lists = {} if matrix["include"] else matrix.entries
    return {
        f"matrix.{name}": one.names[0] for name, one in lists.items() if len(one.items) == len(one.names) == 1
    }


class _Context(NamedTuple):
    tree: Tree
    inputs: dict[str, str]
    matrix: dict[str, str]
    shell: Shell
    actions: tuple[str, ...] = ()

    def filled(self, text: str) -> str:
        """Returns the text with each expression's value, or with a variable that no shell knows."""
        known = {f"inputs.{name}": value for name, value in self.inputs.items()} | self.matrix
        known |= {f"env.{name}": value for name, value in self.shell.variables.items()}
        known |= {"github.workspace": "/.", "github.action_path": f"/{''.join(self.actions[-1:])}"}

        def value(found: re.Match[str]) -> str:
            expression = found[1].strip()
            start = "$either_" if re.search(r"&&|\|\|", expression) else "$_"
            return known.get(expression, start + re.sub(r"\W+", "_", expression))

        return _EXPRESSION.sub(value, text)

    def values(self, mapping: Value) -> dict[str, str]:
        return {name: self.filled(text) for name, text in mapping.texts.items()}

    def under(self, env: Value) -> "_Context":
        shell = self.shell.child()
        shell.variables |= {"GITHUB_WORKSPACE": "/."} | self.values(env)
        return self._replace(shell=shell)

    def is_off(self, part: Value) -> bool:
        """Returns whether a condition cannot hold, as it is written or for the inputs that were given."""
        condition = _EXPRESSION.sub(r"\1", part["if"].text)
        for term in [] if "||" in condition or "!(" in condition else condition.split("&&"):
            asked = re.fullmatch(r"(!?) *inputs\.([\w-]+)(?: *([=!])= *'?([\w-]*)'?)?", term.strip())
            value = self.inputs.get(asked[2], "$") if asked else "$"
            if term.strip() == "false":
                return True
            if asked and "$" not in value:
                holds = (value == asked[4]) == (asked[3] == "=") if asked[3] else value not in ("", "false")
                if holds == bool(asked[1]):
                    return True
        return False

    def of_steps(self, steps: Value, folder: str) -> Iterator[Act]:
        for number, step in enumerate(steps.items):
            if self.is_off(step):
                continue
            context = self.under(step["env"])
            context.shell.folder = joined(".", context.filled(step["working-directory"].text) or folder)
            for act in (
                context.of_use(step, number, {}) if step["uses"] else context.of_run(step["run"], number)
            ):
                if not (isinstance(act.deed, Gate) and step["continue-on-error"].text == "true"):
                    yield act._replace(despite_failure=_ignores_failure(step))

    def of_run(self, run: Value, number: int) -> Iterator[Act]:
        for deed, command, way in Follower(self.tree).follow(self.filled(run.text), self.shell):
            rows = (command.row + 1, command.last_row + 1) if run.is_literal else (0, 0)
            yield Act(deed, number, run.start[0] + 1 + rows[0], run.start[0] + 1 + rows[1], way)

    def of_use(self, part: Value, number: int | None, rights: dict[str, str]) -> Iterator[Act]:
        uses, line = part["uses"].text, part["uses"].start[0] + 1
        given = self.values(part["with"]) | self.values(part["secrets"]) | rights
        if uses.startswith("./"):
            folder = joined(".", uses)
            path = self.tree.find(folder, "action.yml", "action.yaml")
            action = document.parse(self.tree.text(path))
            inner = self._replace(inputs=_defaults(action) | given, actions=(*self.actions, folder))
            inner.shell.variables["GITHUB_ACTION_PATH"] = f"/{folder}"
            is_a_circle = folder in self.actions or len(self.actions) >= _MOST_DEPTH
            for act in () if is_a_circle else inner.of_steps(action["runs"]["steps"], "."):
                yield Act(act.deed, number, line, line, (path, *act.way))
            return
        for result in actions.deeds(uses, given, self.shell, self.tree):
            if isinstance(result, Script):
                for deed, _, way in Follower(self.tree).follow(result.text, result.shell):
                    yield Act(deed, number, line, line, way)
            else:
                yield Act(result, number, line, line)
