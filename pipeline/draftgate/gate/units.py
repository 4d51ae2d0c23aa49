"""Puts the package's name on what its checks observed, which they tell as if it were released alone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from draftgate import places, text
from draftgate.model import Environment, Finding, Limitation, Observation
from draftgate.policy import file_list
from draftgate.policy.loading import Policy
from draftgate.programs import shell
from draftgate.report.grouping import grouped

_WAIVER = re.compile(r"--waive '([\w-]+)=WHY'")
_LOG = re.compile(r"\blogs/([\w-]+)\.log")
Told = TypeVar("Told")


class Labels(NamedTuple):
    members: Mapping[str, Policy]
    """It is empty for a sole package."""

    def finding(self, found: Finding, unit: str) -> Finding:
        """`unit` is that of the check, which is empty for one of the whole commit."""
        if not unit:
            return replace(found, unit=found.unit or self._owner(found.where)) if self.members else found
        where, remedy = places.qualified(found.where, unit), found.remedy
        remedy = _LOG.sub(rf"logs/\1.{places.as_a_name(unit)}.log", remedy)
        # A waiver that named no package would cover the gaps of all the others.
        remedy = _WAIVER.sub(lambda named: f"--waive {shell.quote(f'{named[1]}@{unit}=WHY')}", remedy)
        if self.members[unit].has_its_own_list:
            own = f"{places.folder_of(unit)}/{file_list.FILE}"
            where, remedy = own if where == file_list.FILE else where, remedy.replace(file_list.FILE, own)
        return replace(found, unit=unit, where=where, remedy=remedy)

    def _owner(self, where: str) -> str:
        if (named := places.unit_in(where)) in self.members:
            return named
        return max((unit for unit in self.members if where.startswith(f"{unit}/")), key=len, default="")

    def limitations(self, observed: Sequence[Observation]) -> list[Limitation]:
        told = self._shared((found, seen.unit) for seen in observed for found in seen.outcome.limitations)
        # An archive's name tells its package.
        return [
            found if found.kind == "archive" else replace(found, message=_within(units) + found.message)
            for found, units in told.items()
        ]

    def notices(self, observed: Sequence[Observation]) -> list[str]:
        told = self._shared((notice, seen.unit) for seen in observed for notice in seen.outcome.notices)
        return [_within(units) + notice for notice, units in told.items()]

    def environments(self, observed: Sequence[Observation]) -> list[Environment]:
        """Returns where the release was tried. The plain install counts where the tests gave no evidence."""
        tried = []
        for unit, own in grouped(observed, lambda seen: seen.unit).items():
            found = {places.kind_of(seen.id): seen.outcome.environments for seen in own}
            main, plain = found.pop("tests", []), found.pop("install", [])
            tried += [(place, unit) for some in (main or plain, *found.values()) for place in some]
        if not self.members:
            return [place for place, _ in tried]
        return [replace(place, units=tuple(units)) for place, units in self._shared(tried).items()]

    def _shared(self, pairs: Iterable[tuple[Told, str]]) -> dict[Told, list[str]]:
        """Returns each thing once, with the packages that it is about. It names none if it is about all."""
        named = {}
        for told, same in grouped(pairs, lambda pair: pair[0]).items():
            units = list(dict.fromkeys(unit for _, unit in same))
            named[told] = [] if "" in units or len(units) == len(self.members) else units
        return named


def _within(units: list[str]) -> str:
    return f"In {text.some(units, 6)}: " if units else ""
