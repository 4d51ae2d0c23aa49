"""Turns declarations into tasks: one for each place in which a node runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from draftgate.engine.declaration import Key, Node, Place, Scope, SubjectType


@dataclass(frozen=True)
class Task:
    id: str
    node: Node
    subject: Any
    inputs: Mapping[Key[Any], Sequence[str]]
    """For each declared input, the ids of its tasks. An input that is not planned has none."""
    package: str = ""
    """It is empty for a sole package, and for a task of the whole commit."""

    @property
    def needed(self) -> list[str]:
        return [task for key in self.node.needs for task in self.inputs[key]]

    @property
    def taken(self) -> list[str]:
        """The ids of the tasks of all its inputs, required or optional."""
        return [task for tasks in self.inputs.values() for task in tasks]


def expand(
    plan: Sequence[Callable[[SubjectType], Iterable[Node]]], places: Sequence[Place[SubjectType]]
) -> list[Task]:
    """Returns the tasks in the plan's order. Each entry of `plan` declares its nodes for one subject."""
    placed: dict[str, tuple[Node, Place[SubjectType]]] = {}
    for declare in plan:
        for place in places:
            for node in declare(place.subject):
                placed.setdefault(_task_id(node, place), (node, place))
    by_node: dict[str, list[str]] = {}
    for task_id, (node, _) in placed.items():
        by_node.setdefault(node.id, []).append(task_id)

    def inputs(node: Node, place: Place[SubjectType]) -> dict[Key[Any], list[str]]:
        def is_taken(key: Key[Any], other: Node, there: Place[SubjectType]) -> bool:
            return _meet(node, place, other, there) if key.packages is None else there.package in key.packages

        found = {
            key: [task for task in by_node.get(key.id, ()) if is_taken(key, *placed[task])]
            for key in (*node.needs, *node.uses)
        }
        if absent := [key.id for key in node.needs if not found[key] and key.packages != ()]:
            raise LookupError(f"`{node.id}` needs `{absent[0]}`, which is not in the plan")
        return found

    return [
        Task(task_id, node, place.subject, inputs(node, place), place.package if node.scope else "")
        for task_id, (node, place) in placed.items()
    ]


def with_inputs(chosen: Iterable[str], tasks: Sequence[Task], *, needed_only: bool = False) -> set[str]:
    """Returns the ids of the chosen tasks, and of all that they take directly or indirectly."""
    by_id, found = {task.id: task for task in tasks}, list(chosen)
    for task in map(by_id.__getitem__, found):
        found += [other for other in (task.needed if needed_only else task.taken) if other not in found]
    return set(found)


def _task_id(node: Node, place: Place[Any]) -> str:
    package = f"@{place.package}" if place.package and node.scope >= Scope.PACKAGE else ""
    environment = f"+{place.environment}" if place.environment and node.scope == Scope.ENVIRONMENT else ""
    return node.id + package + environment


def _meet(node: Node, place: Place[Any], other: Node, other_place: Place[Any]) -> bool:
    """Returns whether two tasks are in the same place, as far as the scopes of both reach."""
    depth = min(node.scope, other.scope)
    return (place.package, place.environment)[:depth] == (other_place.package, other_place.environment)[
        :depth
    ]
