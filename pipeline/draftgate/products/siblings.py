"""Which archives of this run each package gets in place of the index's, and how its checks come by them."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from draftgate import text
from draftgate.ecosystems import witness
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Key, Node, Scope, SharedWork, Step
from draftgate.errors import Blocked
from draftgate.model import Outcome
from draftgate.products import BUILD, PREPARED, PREPARED_AGAIN, RUNTIME, SECOND_BUILD, SIBLINGS
from draftgate.products.family import Family
from draftgate.products.subject import Subject
from draftgate.programs.siblings import Sibling

_FOR_THE_ROOT: Key[Sequence[Sibling]] = Key("all-archives")


def declare(subject: Subject) -> Iterator[Node]:
    if (family := subject.family) is None:
        return
    if subject.is_the_whole:
        yield SharedWork(_FOR_THE_ROOT.id, Scope.COMMIT, _all_archives, needs=[BUILD])
        return
    kin = family.kin(subject.unit)
    needed = BUILD.of(kin[name] for name in sorted(family.outlines[subject.unit].to_run) if name in kin)
    work = functools.partial(_offered, family)
    yield SharedWork(SIBLINGS.id, Scope.PACKAGE, work, needs=[BUILD, needed], uses=[BUILD.of(kin.values())])


def _all_archives(step: Step[Subject]) -> Outcome[list[Sibling]]:
    members, builds = step.subject.members, step.by_package(BUILD)
    return Outcome(product=[_sibling(members[unit], built, is_needed=True) for unit, built in builds.items()])


def _offered(family: Family, step: Step[Subject]) -> Outcome[list[Sibling]]:
    """A sibling whose version the package does not admit is not offered, so users get it from the index."""
    subject, kin = step.subject, family.kin(step.subject.unit)
    builds, ecosystem = step.by_package(BUILD.of(kin.values())), subject.ecosystem
    by_name = {ecosystem.registry.normalize(built.name): unit for unit, built in builds.items()} | kin
    needed, refused, users = set(), set(), [step[BUILD]]
    for user in users:
        for need in (need for need in ecosystem.relations.needs(user) if need.name in by_name):
            if (built := builds.get(unit := by_name[need.name])) is None:
                if not need.is_optional:
                    raise Blocked(f"It needs {unit}, which could not be built.", "Mend that build.")
            elif not need.admits(built.version):
                refused.add(unit)
            elif unit not in needed and not (need.is_optional and user is not step[BUILD]):
                needed.add(unit)
                users.append(built)
    siblings = [
        _sibling(family.members[unit], builds[unit], is_needed=unit in needed)
        if unit in builds
        else Sibling(name, ecosystem.language)
        for name, unit in by_name.items()
        if name and unit not in refused
    ]
    step.job.note(f"From this run: {', '.join(sibling.name for sibling in siblings) or 'nothing'}.")
    if refused:
        step.job.note(f"From the index, since another version is required: {text.some(sorted(refused))}.")
    return Outcome(product=siblings)


def _sibling(member: Subject, built: Built, *, is_needed: bool) -> Sibling:
    # The wheel that is tested is the first one.
    archives = sorted(built.archives, key=lambda archive: archive.role == "sdist")
    name, paths = member.ecosystem.registry.normalize(built.name), [archive.path for archive in archives]
    return Sibling(name, member.ecosystem.language, built.version, paths, is_needed)


def among_siblings(subject: Subject, node: Node) -> Node:
    """Returns the node with its installers told of the other packages. Its first install awaits them."""
    family = subject.family
    assert family is not None
    if node.id in (SIBLINGS.id, _FOR_THE_ROOT.id):
        return node
    if node.id in (BUILD.id, SECOND_BUILD.id, PREPARED.id, PREPARED_AGAIN.id):
        earlier = BUILD.of(_built_before(family, subject))
        find = functools.partial(_for_a_build, family, earlier)
        return dataclasses.replace(
            node, work=functools.partial(_work, node, find), needs=[*node.needs, earlier]
        )
    key = _FOR_THE_ROOT if subject.is_the_whole else SIBLINGS
    work = functools.partial(_work, node, functools.partial(_awaited, key))
    if node.id == RUNTIME.id:
        # Whatever needs a runtime installs the package, and need not start if it cannot.
        return dataclasses.replace(node, work=work, needs=[*node.needs, key])
    return dataclasses.replace(node, work=work, uses=[*node.uses, key])


def _built_before(family: Family, subject: Subject) -> list[str]:
    """Returns the siblings that its build installs: as build requirements, or as tools of `prepare`."""
    if subject.is_the_whole:
        return []
    order, kin = list(family.members), family.kin(subject.unit)
    outline = family.outlines[subject.unit]
    names = [*outline.to_build, *(outline.to_run if subject.settings.prepare else ())]
    for name in names:
        names += family.outlines[kin[name]].to_run - {*names} if name in kin else ()
    needed = {kin[name] for name in names if name in kin}
    return [unit for unit in order[: order.index(subject.unit)] if unit in needed]


def _for_a_build(family: Family, earlier: Key[Built], step: Step[Subject]) -> list[Sibling]:
    builds: Mapping[str, Built] = step.by_package(earlier)
    return [
        _sibling(member, builds[unit], is_needed=True)
        if unit in builds
        else Sibling(family.outlines[unit].name, member.ecosystem.language, is_pending=True)
        for unit, member in family.members.items()
        if unit != step.subject.unit
    ]


def _awaited(key: Key[Sequence[Sibling]], step: Step[Subject]) -> Sequence[Sibling]:
    (observed,) = step.observed(key)
    if observed.outcome.product is None:
        raise Blocked(observed.not_run or observed.outcome.findings[0].message, "Mend that first.")
    return list(observed.outcome.product)


def _work(
    node: Node, find: Callable[[Step[Subject]], Sequence[Sibling]], step: Step[Subject]
) -> Outcome[Any]:
    step.job.find_siblings = functools.cache(lambda: find(step))
    outcome = node.work(step)
    if not any(witness.installs(found.witness) for found in outcome.findings):
        return outcome
    # A witness must not take from the index what the check took from this run.
    needed = [sibling for sibling in step.job.siblings() if sibling.is_needed]
    findings = [
        replace(found, witness=witness.with_siblings(found.witness, needed)) for found in outcome.findings
    ]
    return replace(outcome, findings=findings)
