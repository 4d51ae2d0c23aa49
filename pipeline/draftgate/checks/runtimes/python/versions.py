"""Which versions of the dependencies an end gets."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import metadata

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from draftgate import text
from draftgate.ecosystems.python import declared
from draftgate.programs.runtimes import Runtime, dotted
from draftgate.programs.uv import Choice, Uv, VirtualEnv

MOST_ATTEMPTS = 8
_FROM_BELOW = (">=", ">", "~=")
_NOT_BUILT = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==([^`]+)`")


def lower_bound(requirement: Requirement) -> Version | None:
    clauses = (
        one for one in requirement.specifier if one.operator in _FROM_BELOW or one.version.endswith(".*")
    )
    bounds = [Version(one.version.removesuffix(".*")) for one in clauses if one.operator != "!="]
    return max((bound for bound in bounds if bound > Version("0")), default=None)


def applies(requirement: Requirement, runtime: Runtime) -> bool:
    python = {"python_version": dotted(runtime.series), "python_full_version": runtime.version}
    return not requirement.marker or requirement.marker.evaluate({**python, "extra": ""})


def applying(pins: Iterable[str], runtime: Runtime) -> dict[str, str]:
    """Returns the versions that a lock's constraints come to on that runtime."""
    return {
        canonicalize_name(pin.name): next(iter(pin.specifier)).version
        for pin in declared.requirements(pins)
        if applies(pin, runtime)
    }


def is_runner(name: str) -> bool:
    return canonicalize_name(name).startswith(("pytest", "pluggy"))


def without_tools(production: Sequence[Requirement]) -> list[Requirement]:
    """Returns what may be lowered beside the tests. A plugin's tests still need the runner that they have."""
    return [needed for needed in production if not is_runner(needed.name)]


def unheld(
    for_tests: Sequence[Requirement], production: Sequence[Requirement], *, wholly: bool = False
) -> list[Requirement]:
    """Returns the tests' needs without their own pins of the production dependencies, which users lack."""
    names, own = {canonicalize_name(needed.name) for needed in production}, set(map(str, production))
    freed = [Requirement(str(needed)) for needed in for_tests]
    for needed in freed:
        if canonicalize_name(needed.name) in names and str(needed) not in own:
            kept = (one for one in needed.specifier if one.operator in (">=", ">", "!=") and not wholly)
            needed.specifier = SpecifierSet(",".join(map(str, kept)))
    return freed


def installed(venv: VirtualEnv, production: Sequence[Requirement], own_name: str) -> dict[str, str]:
    """Returns the version of each of these that is installed, and of all that they bring."""
    there = {
        canonicalize_name(one.name): one for one in metadata.distributions(path=[str(venv.site_packages)])
    }
    there.pop(canonicalize_name(own_name), None)
    found: dict[str, str] = {}
    waiting = list(production)
    for needed in waiting:
        if (name := canonicalize_name(needed.name)) in there and name not in found:
            found[name] = there[name].version
            for inner in declared.requirements(there[name].requires or ()):
                extras = re.findall(r"""extra == ["']([^"']+)""", str(inner.marker))
                waiting += [inner] if not extras or needed.extras.intersection(extras) else []
    return found


class Lowering:
    """Finds the lowest versions of some dependencies, while all else that is needed stays the newest."""

    def __init__(self, uv: Uv, runtime: Runtime, needed: Sequence[Requirement], own: str) -> None:
        self._uv, self._runtime, self._own = uv, runtime, own
        self._needed = [one for one in needed if applies(one, runtime)]
        self._newest: dict[str, Choice] = {}
        self._bounded: list[Requirement] = []
        self._from_wheels: set[str] = set()
        self._excluded: list[str] = []

    def begin(self, production: Sequence[Requirement]) -> None:
        self._newest = self._uv.choose([*map(str, self._needed)], self._runtime.path, overrides=[self._own])
        self._bounded = [
            one
            for one in production
            if lower_bound(one)
            and applies(one, self._runtime)
            and canonicalize_name(one.name) in self._newest
        ]
        # An old release of a compiled package takes minutes to build, if it builds at all.
        self._from_wheels = {
            name
            for name, choice in self._newest.items()
            if choice.wheels and not any(wheel.endswith("-any.whl") for wheel in choice.wheels)
        }

    def pins(self) -> dict[str, str]:
        """Returns the lowered versions, but for those that are the newest too."""
        lowered = {canonicalize_name(one.name) for one in self._bounded}
        others = {canonicalize_name(one.name) for one in self._needed if not one.url} - lowered
        held = [f"{name}=={self._newest[name].version}" for name in sorted(others & self._newest.keys())]
        only_wheels = (word for name in sorted(self._from_wheels) for word in ("--only-binary", name))
        chosen = self._uv.choose(
            [*map(str, (*self._needed, *self._bounded))],
            self._runtime.path,
            constraints=[*held, *self._excluded],
            overrides=[self._own],
            options=["--resolution", "lowest-direct", *only_wheels],
        )
        versions = {name: chosen[name].version for name in lowered}
        return {name: version for name, version in versions.items() if version != self._newest[name].version}

    def avoid(self, said: str) -> bool:
        """Rules out the release that could not be built, and returns whether there was one."""
        if not (found := _NOT_BUILT.search(said)):
            return False
        name = canonicalize_name(found[1])
        if name not in self._from_wheels and (name not in self._newest or self._newest[name].wheels):
            self._from_wheels.add(name)
        else:
            self._excluded.append(f"{name}!={found[2]}")
        return True

    def notes(self, taken: Mapping[str, str]) -> Iterator[str]:
        bounds: dict[str, Version] = {}
        for one in self._bounded:
            name, bound = canonicalize_name(one.name), lower_bound(one) or Version("0")
            bounds[name] = max(bound, bounds.get(name, bound))
        higher = [
            f"{name} {taken[name]} for {bound}"
            for name, bound in bounds.items()
            if name in taken and Version(taken[name]) != bound
        ]
        if higher:
            yield (
                f"On {self._runtime}, not every lower bound has a release that installs. The lowest that do "
                f"were taken: {text.some(higher, 12)}."
            )
