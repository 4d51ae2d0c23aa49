"""What a run is about: a package of one commit, and what the user asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from draftgate import places
from draftgate.model import Invocation
from draftgate.policy.loading import Policy
from draftgate.policy.settings import Settings
from draftgate.source import tags
from draftgate.source.checkout import Checkout
from draftgate.source.repository import Repository

if TYPE_CHECKING:
    from draftgate.advisories.source import Source
    from draftgate.ecosystems.protocol import Ecosystem
    from draftgate.products.family import Family
    from draftgate.programs.index import IndexSettings


class Request(NamedTuple):
    project: Path
    ref: str = "HEAD"
    policy: Path | None = None
    out: Path | None = None
    advisories: str | None = None
    tag: str | None = None
    waive: Sequence[str] = ()
    only: Sequence[str] = ()
    artifacts: Path | None = None
    previous: str | None = None
    repeat: int = 1
    live: Sequence[str] = ()
    additions: Mapping[str, bytes] | None = None
    """Files to build with that the commit lacks. Only for a listing, never for a draft."""
    invocation: Invocation = Invocation()

    def selects(self, check: str) -> bool:
        return not self.only or check in map(places.kind_of, self.only)


@dataclass(frozen=True)
class Subject:
    """The properties import what they need when they are first used, since `scan` uses none of them."""

    command: str
    request: Request
    repository: Repository
    commit: str
    policy: Policy
    artifacts: Path
    """The folder that the archives go to."""
    unit: str = ""
    """For one of several packages, its folder in the repository."""
    whole: "Subject | None" = None
    """For one of several packages, the root whose settings name them."""

    @property
    def settings(self) -> Settings:
        return self.policy.settings

    @cached_property
    def indexes(self) -> "IndexSettings":
        from draftgate.programs.index import read_index_settings

        return self.whole.indexes if self.whole else read_index_settings()

    @cached_property
    def family(self) -> "Family | None":
        """Returns the packages of the release, if it has several. A scan and a snapshot are of the root."""
        if self.whole:
            return self.whole.family
        if not self.settings.packages or self.command in ("scan", "snapshot"):
            return None
        from draftgate.products import family

        return family.of(self)

    @property
    def members(self) -> Mapping[str, "Subject"]:
        """Returns the subject of each package by its unit, which for a sole package is empty."""
        return self.family.members if self.family else {"": self}

    @property
    def is_the_whole(self) -> bool:
        """Returns whether this is the root of several packages, which has no archives of its own."""
        return self.family is not None and not self.unit

    def view_of(self, checkout: Checkout) -> Checkout:
        """Returns a clone of the whole commit with this package as its project."""
        if not self.unit:
            return checkout
        own, others = self.repository.prefix, (member.repository for member in self.members.values())
        nested = (other.folder for other in others if other.prefix.startswith(own) and other.prefix != own)
        return checkout._replace(prefix=own, nested=tuple(nested))

    def release_tag(self, checkout: Checkout) -> str | None:
        """Returns the tag that a release of several packages is drafted under: the root's, or a package's."""
        if self.whole:
            return self.whole.release_tag(checkout)
        if self.family is None or self.request.tag:
            return self.request.tag
        everywhere, outlines = checkout.git.lines("tag") if checkout.tags else [], self.family.outlines
        named = [(self.repository.label, self.repository.prefix)]
        # The last to be published is the one that users ask for.
        named += reversed(
            [(outlines[unit].name, one.repository.prefix) for unit, one in self.members.items()]
        )
        return next(filter(None, (tags.choose(checkout.tags, everywhere, *pair) for pair in named)), None)

    @property
    def stands_apart(self) -> bool:
        """Returns whether this is the root of several packages, and none of them lies in its own folder."""
        prefixes = (member.repository.prefix for member in self.members.values())
        return self.is_the_whole and self.repository.prefix not in prefixes

    @cached_property
    def ecosystem(self) -> "Ecosystem":
        from draftgate.ecosystems.detection import ecosystem_of

        runs_its_code = self.command != "snapshot" and not self.is_the_whole
        return ecosystem_of(
            self.repository, self.commit, self.settings, self.indexes, runs_its_code=runs_its_code
        )

    @cached_property
    def advisories(self) -> "Source":
        from draftgate.advisories import open_source

        if self.whole:
            return self.whole.advisories
        return open_source(self.request.advisories, self.settings.audit.timeout)

    @cached_property
    def builds_first(self) -> bool:
        """Returns whether the build is a check of this run. An audit alone builds only if it has to."""
        if self.command != "audit":
            return self.command != "scan"
        read = partial(self.repository.read, self.commit)
        return not self.ecosystem.is_source and self.ecosystem.dependencies.needs_a_build(read)
