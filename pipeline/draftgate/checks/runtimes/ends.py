"""Where to try a release: the ends of the range of runtimes that it declares."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import nodesemver
from packaging.specifiers import SpecifierSet

from draftgate.ecosystems.python import declared
from draftgate.policy.settings import RuntimeSettings
from draftgate.programs import runtimes
from draftgate.programs.runtimes import Kind, Numbers, Runtime

_SERIES: dict[Kind, list[Numbers]] = {
    "python": [(2, 7), *((3, minor) for minor in range(40))],
    "node": [(major,) for major in range(60)],
}


class End(NamedTuple):
    runtime: Runtime
    dependencies: Literal["lowest", "newest"]
    is_tested: bool = True
    archive: str = ""
    """The name of a given wheel that the main environment has not tried, if it is tried here."""

    def __str__(self) -> str:
        wheel = f" ({self.archive})" if self.archive else ""
        return f"{self.runtime} with the {self.dependencies} dependencies{wheel}"


class Untried(NamedTuple):
    message: str
    remedy: str


class Range(NamedTuple):
    kind: Kind
    written: str
    """`Requires-Python`, or `engines.node`."""

    def admits(self, numbers: Numbers) -> bool:
        version = runtimes.dotted(numbers)
        if self.kind == "python":
            return SpecifierSet(declared.specifier(self.written)).contains(version)
        is_a_range = self.written and nodesemver.valid_range(self.written, True)
        return not is_a_range or bool(nodesemver.satisfies(version, self.written, True))

    def admits_some(self, series: Numbers) -> bool:
        """Returns whether it admits any release that begins with these numbers."""
        return any(self.admits((*series, later, 99)[:3]) for later in range(40)) or self.admits(
            (*series, 0, 0)[:3]
        )

    @property
    def oldest(self) -> Numbers | None:
        """The oldest series that it admits, or None if it has no lower bound."""
        if self.admits((0, 0, 0)):
            return None
        return next(filter(self.admits_some, _SERIES[self.kind]), None)


def admitted(promised: Range, main: Runtime) -> list[Runtime]:
    """Returns the admitted runtimes at hand, the oldest first. The main one stands for its whole series."""
    others = (runtime for runtime in runtimes.at_hand(promised.kind) if runtime.series != main.series)
    return sorted([main, *(runtime for runtime in others if promised.admits(runtime.numbers))])


def choose(promised: Range, main: Runtime, settings: RuntimeSettings) -> tuple[list[End], list[Untried]]:
    """Returns the ends to try, and those that this machine lacks."""
    if isinstance(settings.versions, list):
        chosen, missing = _listed(promised, main, settings.versions)
    else:
        every = admitted(promised, main)
        # With no lower bound, nothing is promised about an older runtime.
        every = every if promised.oldest else every[every.index(main) :]
        by_series = {runtime.series: runtime for runtime in every}
        chosen = [every[0], *(by_series.values() if settings.versions == "all" else every[-1:])]
        missing = [*_missing_oldest(promised, every[0])]
        missing += _missing_between(promised, list(by_series)) if settings.versions == "all" else ()
    if not chosen:
        return [], missing
    low = End(chosen[0], "lowest" if settings.lowest else "newest")
    newer = [runtime for runtime in chosen if runtime.series != low.runtime.series] or chosen[-1:]
    return list(dict.fromkeys([low, *(End(runtime, "newest") for runtime in newer)])), missing


def between(promised: Range, main: Runtime, chosen: list[End]) -> list[Runtime]:
    """Returns one runtime of each series that lies between the chosen ones, but for the main one's."""
    low, high = chosen[0].runtime.series, chosen[-1].runtime.series
    by_series = {runtime.series: runtime for runtime in admitted(promised, main)}
    return [runtime for series, runtime in by_series.items() if low < series < high and runtime != main]


def _listed(
    promised: Range, main: Runtime, versions: list[str | int | float]
) -> tuple[list[Runtime], list[Untried]]:
    chosen, missing = set(), []
    every = [*filter(lambda other: promised.admits(other.numbers), runtimes.at_hand(promised.kind)), main]
    for wanted in (tuple(map(int, str(version).split("."))) for version in versions):
        if found := [runtime for runtime in every if runtime.numbers[: len(wanted)] == wanted]:
            chosen.add(found[-1])
            continue
        asked = f"`runtimes.versions` names {runtimes.named(promised.kind, wanted)}"
        if not promised.admits_some(wanted):
            missing.append(Untried(f"{asked}, which the package does not admit.", "Mend one of the two."))
        elif wanted < runtimes.OLDEST[promised.kind]:
            missing.append(Untried(f"{asked}, which is older than draftgate can try.", "Remove it."))
        else:
            missing.append(_not_at_hand(promised.kind, wanted, f"{asked}, which is not at hand."))
    return sorted(chosen), missing


def _missing_oldest(promised: Range, nearest: Runtime) -> Iterator[Untried]:
    kind, oldest = promised.kind, promised.oldest
    if oldest is None or oldest >= nearest.series:
        return
    admits = f"The package admits {runtimes.named(kind, oldest)}"
    possible = next(
        one for one in _SERIES[kind] if one >= runtimes.OLDEST[kind] and promised.admits_some(one)
    )
    if possible >= nearest.series:
        message = f"{admits}, which is older than draftgate can try. The nearest is {nearest}."
        yield Untried(message, "Try it there yourself, or stop admitting it.")
    else:
        message = f"The package admits {runtimes.named(kind, possible)}, which is not at hand."
        yield _not_at_hand(kind, possible, f"{message} The nearest is {nearest}.")


def _missing_between(promised: Range, have: list[Numbers]) -> Iterator[Untried]:
    for series in _SERIES[promised.kind]:
        # Odd versions of Node are supported for months only.
        is_passing = promised.kind == "node" and series[0] % 2
        if (
            have[0] < series < have[-1]
            and series not in have
            and not is_passing
            and promised.admits_some(series)
        ):
            message = f"The package admits {runtimes.named(promised.kind, series)}, which is not at hand."
            yield _not_at_hand(promised.kind, series, message)


def _not_at_hand(kind: Kind, numbers: Numbers, message: str) -> Untried:
    command = runtimes.install_command(kind, numbers)
    return Untried(message, f"Run `{command}`, or name the folder of one in {runtimes.VARIABLE}.")
