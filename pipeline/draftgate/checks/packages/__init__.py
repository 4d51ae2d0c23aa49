"""packages: which packages of a release go to an index, in what order, and whether users can install them."""

import collections
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from draftgate import places, text
from draftgate.checks.packages import novelty, requirements
from draftgate.codes import finding
from draftgate.drafts import manifest
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import Finding, Limitation, Outcome, PackageRecord
from draftgate.products import BUILD, PACKAGES
from draftgate.products.family import in_order
from draftgate.products.subject import Subject

_LOOKUPS_AT_ONCE = 4


def declare(subject: Subject) -> Iterator[Node]:
    if subject.is_the_whole:
        yield Check(PACKAGES.id, Scope.COMMIT, run, uses=[BUILD])


def run(step: Step[Subject]) -> Outcome[list[PackageRecord]]:
    members, builds = step.subject.members, step.by_package(BUILD)

    def examine(unit: str) -> tuple[novelty.Standing, requirements.Requirements]:
        job = step.job.part(places.as_a_name(unit))
        return novelty.of(job, members[unit], builds[unit]), requirements.of(job, members[unit], builds)

    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
        examined = dict(zip(builds, pool.map(examine, builds), strict=True))
    told = [item for standing, needs in examined.values() for item in (*standing.told, *needs.told)]
    always = {unit: needs.always for unit, (_, needs) in examined.items()}
    order = _order(always, {unit: needs.optionally for unit, (_, needs) in examined.items()})
    records = [
        PackageRecord(
            unit,
            builds[unit].name,
            builds[unit].version,
            members[unit].ecosystem.name,
            # That puts the wheels first, so that no user is given the sdist to build in between.
            sorted(archive.path.name for archive in builds[unit].archives if not archive.not_drafted),
            manifest.sbom_of(unit),
            [*always[unit], *examined[unit][1].optionally],
            examined[unit][0].left_out,
        )
        for unit in order
    ]
    released, left_out = (
        [one for one in records if bool(one.left_out) == is_out] for is_out in (False, True)
    )
    findings = [item for item in told if isinstance(item, Finding)]
    findings += [*_same_names(builds), *_circles([one.unit for one in released], always)]
    if unbuilt := [unit for unit in members if unit not in builds]:
        message = f"{text.some(unbuilt)} could not be built, so it is not known what is to be published."
        findings.append(finding("packages.incomplete", "artifacts/", message, "Mend the build."))
    elif not released:
        message = "The index has every package already, with this content, so there is nothing to release."
        findings.append(finding("packages.nothing-new", "packages", message, "Give a package a new version."))
    names = text.some((f"{one.name} {one.version}" for one in released), 6)
    summary = f"to publish, in this order: {names}" + (f"; {len(left_out):,} left out" if left_out else "")
    return Outcome(
        findings,
        {"packages": len(records), "left_out": len(left_out)},
        summary,
        [item for item in told if isinstance(item, Limitation)],
        [f"{one.name} {one.version} is left out: {one.left_out}" for one in left_out],
        product=records,
    )


def _order(always: Mapping[str, list[str]], optionally: Mapping[str, list[str]]) -> list[str]:
    """An optional requirement counts too, unless it would close a circle."""
    required = {unit: [*others] for unit, others in always.items()}
    for unit, others in optionally.items():
        for other in others:
            reached = [other]
            for one in reached:
                reached += (further for further in required[one] if further not in reached)
            required[unit] += [] if unit in reached else [other]
    return in_order(required)


def _circles(order: list[str], always: Mapping[str, list[str]]) -> Iterator[Finding]:
    for position, unit in enumerate(order):
        for later in (other for other in always[unit] if other in order[position + 1 :]):
            yield finding(
                "packages.circle",
                unit,
                f"It requires {later}, which needs it in turn. It cannot be installed until both are up.",
                "If that moment matters, remove one of the requirements or make it optional.",
                unit=unit,
            )


def _same_names(builds: Mapping[str, Built]) -> Iterator[Finding]:
    owners = collections.defaultdict(list)
    for unit, built in builds.items():
        for name in (manifest.sbom_of(unit), *(archive.path.name for archive in built.artifacts)):
            owners[name.casefold()].append(unit)
    for name, units in owners.items():
        if units[1:]:
            message = f"{text.some(units)} each have a file of this name, and a draft can hold only one."
            yield finding("packages.same-name", name, message, "Rename one of them.")
