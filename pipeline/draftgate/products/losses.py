"""What `compatibility` tells `changes`, so that a loss is told once, and by a run where there was one."""

from collections.abc import Collection, Mapping
from typing import NamedTuple


class Losses(NamedTuple):
    tried: Collection[str] = ()
    """The modules, or for npm the ways to load, about which nothing need be guessed."""
    names: Mapping[str, str] = {}
    """The losses that are left for `changes.public-name` to list, each with its file."""
    told: Collection[str] = ()
    """The places of the errors of `compatibility`."""

    def over(self, guessed: Mapping[str, str]) -> dict[str, str]:
        """Returns the names to list: those that a run has shown, and the guesses that none has tested."""
        untested = {
            name: file
            for name, file in guessed.items()
            if name not in self.tried and name.rpartition(".")[0] not in self.tried
        }
        return dict(sorted({**untested, **self.names}.items()))
