"""A suspected break, and how running its witness against both releases settles it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from draftgate.report.grouping import grouped


class Trial(NamedTuple):
    """The code of a witness."""

    setup: str
    test: str
    fails_with: str = ""
    """A pattern for the error that shows the break. Any other leaves it in doubt."""


class Break(NamedTuple):
    kind: Literal["removed", "changed"]
    name: str
    """What users write. It is the finding's place, so it must be the same in the next release."""
    what: str
    """The sentence that follows the name."""
    is_offered: bool
    trials: Sequence[Trial] = ()
    """The first that works with the previous release is the witness."""
    module: str = ""
    owner: str = ""
    """A pattern that covers it and its siblings, for when there are too many to tell each."""
    doubt: str = ""
    """Why a failing witness would not prove it, or why there is none."""
    doubt_if_untried: str = ""
    """Without this, a suspect that none of its trials shows in the previous release is dropped."""
    in_changes: Literal["", "name", "entry"] = ""
    """Whether `changes` has a code for it, as a public name or as an entry point."""
    listed_as: str = ""
    """What `changes` calls it, if not by its name. Several stand on a line each."""
    file: str = ""
    witness: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.what}"


class Compared(NamedTuple):
    breaks: list[Break]
    examined: dict[str, int]
    tried: set[str]
    limitations: list[str]


Attempt = Callable[[Sequence[tuple[str, str]]], Sequence[Mapping[str, Any]]]


class Bench(NamedTuple):
    """Both releases, installed."""

    before: Attempt
    after: Attempt
    witness: Callable[[Trial], str]

    def confirm(self, suspects: Sequence[Break], *, apart: bool) -> list[Break]:
        """Returns the suspects that are not cleared.

        With `apart`, each module of what was offered gets a process of its own, as its witness will.
        """
        batches = grouped(suspects, lambda each: each.module if apart and each.is_offered else None)
        ordered = (sorted(batch, key=lambda each: each.module) for batch in batches.values())
        return [found for batch in ordered for found in self._settle(batch)]

    def _settle(self, suspects: list[Break]) -> Iterator[Break]:
        working: dict[int, Trial] = {}
        for turn in range(max(len(suspect.trials) for suspect in suspects)):
            trials = {
                number: suspect.trials[turn]
                for number, suspect in enumerate(suspects)
                if number not in working and turn < len(suspect.trials)
            }
            endings = _run(self.before, trials)
            working |= {number: trial for number, trial in trials.items() if not endings[number]}
        endings = _run(self.after, working)
        for number, suspect in enumerate(suspects):
            if number not in working:
                if doubt := suspect.doubt_if_untried:
                    yield suspect._replace(doubt=doubt)
            elif ending := endings[number]:
                trial, error = working[number], str(ending["error"]).partition("\n")[0].rstrip(": ")
                is_shown = not ending.get("in_setup") and re.search(trial.fails_with, error)
                doubt = suspect.doubt or ("" if is_shown else f"the attempt ended in {error:.120}")
                yield suspect._replace(doubt=doubt, witness=self.witness(trial))


def _run(attempt: Attempt, trials: dict[int, Trial]) -> dict[int, Mapping[str, Any]]:
    endings = attempt([(trial.setup, trial.test) for trial in trials.values()])
    return dict(zip(trials, endings, strict=True))
