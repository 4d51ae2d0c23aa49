"""What a check, or work that several checks share, says about itself."""

import enum
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Generic, TypeVar, cast

from draftgate.model import Finding, Layer, ManualStep, Observation, Outcome
from draftgate.programs.job import Job

Product = TypeVar("Product")
SubjectType = TypeVar("SubjectType")


class Scope(enum.IntEnum):
    """How often a node runs: once, for each package, or for each package in each of its environments."""

    COMMIT = 0
    PACKAGE = 1
    ENVIRONMENT = 2


@dataclass(frozen=True)
class Key(Generic[Product]):
    """A node's id, with the type of its product. A check names its inputs so, and never imports them."""

    id: str
    packages: tuple[str, ...] | None = None
    """The packages that it is taken from, if those are not the node's own."""
    as_seen_by: Callable[[Any, Any], Any] | None = field(default=None, compare=False)
    """Fits a product of the whole commit to one package's subject."""

    def of(self, packages: Iterable[str]) -> "Key[Product]":
        return replace(self, packages=tuple(packages))


@dataclass(frozen=True)
class Place(Generic[SubjectType]):
    """One package in one environment. A sole package and a main environment have no name."""

    subject: SubjectType
    package: str = ""
    environment: str = ""


@dataclass(frozen=True)
class Step(Generic[SubjectType]):
    """What a node's work is given."""

    subject: SubjectType
    job: Job
    checks: Sequence[str]
    """The ids of all the checks in the plan."""
    observed: Callable[[Key[Any]], list[Observation]]
    """Waits for a declared input. A node of a wider scope gets one for each place, the main one first."""
    under_way: Callable[[], None]
    """Tells nodes of a lower priority that they need wait no longer."""

    def __getitem__(self, key: Key[Product]) -> Product:
        """Returns the product of a required input."""
        return cast(Product, self.get(key))

    def get(self, key: Key[Product]) -> Product | None:
        """Waits for an input, and returns its product. It has none if it failed, or is not in the run."""
        product = next((observed.outcome.product for observed in self.observed(key)), None)
        return key.as_seen_by(product, self.subject) if product and key.as_seen_by else product

    def by_package(self, key: Key[Product]) -> dict[str, Product]:
        """Waits for an input in every package that it is taken from, and returns the products."""
        products = ((observed.unit, observed.outcome.product) for observed in self.observed(key))
        return {unit: product for unit, product in products if product is not None}


@dataclass(frozen=True)
class Node:
    id: str
    scope: Scope
    work: Callable[[Step[Any]], Outcome[Any]]
    _: KW_ONLY
    needs: Sequence[Key[Any]] = ()
    """The required inputs. The work starts only if each of them has a product."""
    uses: Sequence[Key[Any]] = ()
    """The optional inputs. The work waits for one when it asks for it."""
    priority: int = 0
    """Nodes of a lower priority let this one get under way first, if that takes only a moment."""
    gives_way: bool = True
    """False for work that mostly waits for other programs, and so keeps no other from the interpreter."""


@dataclass(frozen=True)
class SharedWork(Node):
    """Runs once, when it is first asked for. Its failure is a gap in each check that needs it."""


@dataclass(frozen=True, kw_only=True)
class Check(Node):
    """Has a row in the report."""

    required: bool = True
    layer: Layer = "static"
    withheld: str = ""
    """Why this run will not start it, if it will not."""
    manual_steps: Sequence[ManualStep] = ()
    afterwards: Callable[[Any], list[Finding]] | None = None
    """Looks at the product once more, when all other work has ended."""
