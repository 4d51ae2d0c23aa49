"""Gives each wheel that was built elsewhere a place to be tried, if any Python at hand can load it."""

from draftgate.checks.runtimes.ends import End
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import interpreter, loaders
from draftgate.programs.runtimes import Runtime


def with_every_wheel(chosen: list[End], built: Built, main: Runtime) -> list[End]:
    """Returns the ends with the wheel that each gets, and one more for each wheel that none of them gets."""
    wheels = [archive for archive in built.archives if archive.role == "wheel"]
    # The main environment has tried the first.
    others = [wheel for wheel in wheels[0 if built.untestable else 1 :] if not wheel.not_drafted]
    ends = []
    for end in chosen:
        best = interpreter.best_wheel(wheels, end.runtime.path) if others else None
        ends.append(end._replace(archive=best.path.name, is_tested=True) if best and best in others else end)
    for wheel in others:
        if all(end.archive != wheel.path.name for end in ends) and (
            runtime := loaders.runtime_for(wheel, main)
        ):
            ends.append(End(runtime, "newest", archive=wheel.path.name))
    return ends
