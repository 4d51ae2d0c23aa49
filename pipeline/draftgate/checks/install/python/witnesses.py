"""The commands that show what `install` found."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from draftgate.ecosystems import witness
from draftgate.ecosystems.python.loading import Failure, Loadable


class Witnesses(NamedTuple):
    python: Path
    wheel: Path
    extras: Sequence[str] = ()
    helped: Collection[Loadable] = ()
    """What gets further with those extras than without."""

    def running(self, code: str, target: Loadable | None = None, beside: Sequence[str] = ()) -> str:
        extras = self.extras if target in self.helped else ()
        # Without -I, a checkout in the current folder would be imported in place of the wheel.
        return witness.in_python(self.python, self.wheel, "-I", "-c", code, extras=extras, beside=beside)

    def loading(self, failure: Failure) -> str:
        target = failure.target
        code = target.statement
        if target.is_command:
            code = f"import {target.module}; assert callable({target.reference.replace(':', '.')})"
        if failure.error.startswith(("SystemExit", "The interpreter")):
            # A module that ends the process may do so with a status of 0.
            return self.running(f"{code}; print('loaded')", target) + " | grep -x loaded"
        return self.running(code, target)
