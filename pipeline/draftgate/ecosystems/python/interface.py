"""What an installed release shows to the code that imports it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from draftgate.ecosystems.python import probing
from draftgate.ecosystems.python.loading import IMPORT_TIMEOUT_SECONDS
from draftgate.errors import Blocked
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job
from draftgate.programs.uv import VirtualEnv


class Parameter(NamedTuple):
    name: str
    kind: str
    """As `inspect.Parameter` names it."""
    has_no_default: bool

    @property
    def is_variadic(self) -> bool:
        return self.kind.startswith("VAR_")

    @property
    def is_required(self) -> bool:
        return self.has_no_default and not self.is_variadic

    @property
    def by_position(self) -> bool:
        return self.kind.startswith("POSITIONAL")

    @property
    def by_keyword(self) -> bool:
        return self.kind in ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")


class Call(Struct, frozen=True):
    parameters: tuple[Parameter, ...]
    is_disguised: bool
    """A decorator stands in front, and may take other arguments than these."""
    warns: bool


class Thing(Struct, frozen=True):
    kind: Literal["module", "class", "function", "method", "property", "callable", "value", "unknown"]
    """A `method` takes the instance first. A `callable` is any other object that can be called."""
    home: str = ""
    """The module that defines it, or its class."""
    number: int = 0
    """Of the class that it is, or of the package's class that it is an instance of."""
    call: Call | None = None


class Class(Struct, frozen=True):
    name: str
    home: str
    bases: list[int]
    """In the order of look-up."""
    members: dict[str, Thing]
    """Those of its own body."""
    call: Call | None
    constructs: bool
    stored: list[str]
    """The attributes that its methods set or its body annotates."""
    has_getattr: bool
    sets_any: bool
    """Whether it sets attributes whose names it works out as it runs."""


class Module(Struct, frozen=True):
    error: str = ""
    exported: list[str] | None = None
    """Its `__all__`."""
    names: dict[str, Thing] = {}


class Survey(NamedTuple):
    modules: dict[str, Module]
    classes: dict[int, Class]

    def lineage(self, number: int) -> list[Class]:
        """Returns the class and then its bases."""
        found = self.classes.get(number)
        return [found, *filter(None, map(self.classes.get, found.bases))] if found else []

    def members(self, number: int) -> dict[str, tuple[Thing, Class]]:
        """Returns a class's members, the inherited ones too, each with the class that defines it."""
        lineage = reversed(self.lineage(number))
        return {name: (thing, owner) for owner in lineage for name, thing in owner.members.items()}


class Installation(NamedTuple):
    job: Job
    venv: VirtualEnv
    env: Mapping[str, str]
    boundary: Boundary

    def survey(self, asked: Mapping[str, Sequence[str]], own_tops: Sequence[str]) -> Survey:
        """Imports each module. Beside those that it lists, the `asked` names are looked up in it."""
        found, names = Survey({}, {}), sorted(asked)
        answers = self._ask("survey_modules", [(name, asked[name]) for name in names], own_tops=own_tops)
        for name, answer in zip(names, answers, strict=True):
            found.modules[name] = msgspec.convert(answer, Module)
            found.classes.update(msgspec.convert(answer.get("classes", {}), dict[int, Class], str_keys=True))
        return found

    def attempt(self, statements: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
        """Runs each pair of a set-up and a test. A failure has an `error`, and perhaps `in_setup`."""
        return list(self._ask("try_statements", statements))

    def _ask(self, probe: str, items: Sequence[tuple[str, Any]], **more: object) -> Iterator[dict[str, Any]]:
        """Yields an answer for each item. If one ends the interpreter, the rest get a new one."""
        while items:
            request, python = {"items": items, **more}, self.venv.python
            done, answers = probing.run(
                self.job, python, probe, request, self.env, IMPORT_TIMEOUT_SECONDS, self.boundary
            )
            yield from answers
            if items := items[len(answers) :]:
                if done.exit_code is None:
                    remedy = "Move the work that it does on import into a function."
                    raise Blocked(f"Trying `{items[0][0]}` {done.describe()}.", remedy)
                yield {"error": f"The interpreter {done.describe()}"}
                items = items[1:]
