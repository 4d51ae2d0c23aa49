"""Gives a build its other assets: those that it made, or those that came with the given archives."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from draftgate import text
from draftgate.checks.build import assets
from draftgate.checks.build.assets import Candidate, Collected, Tree
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Step
from draftgate.model import Outcome
from draftgate.products import CHECKOUT, supplied
from draftgate.products.subject import Subject


def made_in(built: Built, patterns: Sequence[str]) -> Collected:
    """Returns what the patterns name in the folders where `prepare` and the build ran."""
    projects = built.workplaces or (built.source.project,)
    roots = [built.source.root, *(_root_of(project, built.source.prefix) for project in projects)]
    return assets.collect([Tree(project, roots) for project in projects], patterns)


def _root_of(project: Path, prefix: str) -> Path:
    """Returns the root of the copy that has this project. An unpacked archive is its own."""
    parts = Path(prefix).parts
    return project.parents[len(parts) - 1] if parts and project.parts[-len(parts) :] == parts else project


def attach(
    step: Step[Subject], outcome: Outcome[Built], given: Mapping[str, Path], into: Path, *, to_compare: bool
) -> Outcome[Built]:
    """Returns the outcome with the assets, which are put `into` the archives' folder."""
    built, patterns = outcome.product, step.subject.settings.assets
    assert built is not None
    made = _made(step, built)
    # A build that is only compared with has no faults of its own: what it lacks shows in the comparison.
    if to_compare:
        return replace(
            outcome, product=built._replace(assets=assets.keep(made.candidates, into).product or ())
        )

    given = supplied.own_assets(step.subject, given, [file.name for file in made.candidates])
    taken = {pattern: assets.given_for(pattern, given) for pattern in patterns}
    left = [pattern for pattern in patterns if not taken[pattern]]
    brought = list(dict.fromkeys(file for files in taken.values() for file in files))
    own = list(
        dict.fromkeys(file for pattern in left for file in made.files[pattern] if file.name not in given)
    )
    kept = assets.keep([*brought, *own], into)
    faults = [found for pattern in left for found in made.faults[pattern]]
    if faults := list(dict.fromkeys([*faults, *kept.findings])):
        return Outcome([*outcome.findings, *faults])

    attached, notices = kept.product or (), list(made.notices)
    if built.elsewhere:
        twins = assets.keep(
            [file for file in made.candidates if file not in own], step.job.folder("own-assets")
        )
        built = built._replace(own_assets=(*attached[len(brought) :], *(twins.product or ())))
        notices += [f"--artifacts has no {_listed(own)}, so this run's own is drafted."] if own else []
    return replace(
        outcome,
        product=built._replace(assets=attached),
        examined=outcome.examined | {"assets": len(attached)},
        summary=f"{outcome.summary}; also {_listed([*brought, *own])}",
        notices=[*outcome.notices, *notices],
    )


def _made(step: Step[Subject], built: Built) -> Collected:
    made = made_in(built, step.subject.settings.assets)
    if built.is_snapshot and made.unmatched:
        # `prepare` ran in the snapshot, which may leave out a tracked file that is to be attached.
        tracked = assets.collect([Tree(step[CHECKOUT].project, [step[CHECKOUT].root])], made.unmatched)
        for pattern in (pattern for pattern, files in tracked.files.items() if files):
            made.files[pattern], made.faults[pattern] = tracked.files[pattern], tracked.faults[pattern]
    return made


def _listed(files: Sequence[Candidate]) -> str:
    return text.some((file.name for file in files), 3)
