"""The calls that one signature takes and the next one refuses."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from draftgate import text
from draftgate.ecosystems.python.interface import Call, Parameter

_DISGUISED = "a decorator may still take the old call"
_MAYBE_UNUSED = "the old signature took any arguments, and may have refused these itself"
_MAYBE_RENAMED = "the new parameter in that place may be its new name"


class Refusal(NamedTuple):
    parameter: str
    how: str
    arguments: str
    """Those of a call that shows it. Each is its parameter's name."""
    doubt: str = ""
    is_moved: bool = False


class Difference(NamedTuple):
    what: str
    binding: str
    """A statement that fails, with `{}` for the signature."""
    doubt: str


def difference(old: Call, new: Call, *, has_self: bool, by_keyword: bool = True) -> Difference | None:
    """Returns what callers must change. With `has_self`, both signatures begin with the instance."""
    was, now = (without_self(call) if has_self else call for call in (old, new))
    lead = ["'self'"] if has_self else []
    refusals = list(_Comparison(was.parameters, now, lead, by_keyword).refusals()) if was != now else []
    if not (refusals := [each for each in refusals if not each.doubt] or refusals):
        return None
    named: dict[str, list[str]] = {}
    for refusal in refusals:
        named.setdefault(refusal.how, []).append(f"`{refusal.parameter}`")
    what = "; ".join(how.format(text.some(names, 6)) for how, names in named.items())
    first = refusals[0]
    binding = f"{{}}.bind({first.arguments})"
    if first.is_moved:
        binding = f"assert {binding}.arguments.get({first.parameter!r}) == {first.parameter!r}"
    return Difference(what, binding, _DISGUISED if old.is_disguised or new.is_disguised else first.doubt)


def without_self(call: Call) -> Call:
    is_named = bool(call.parameters) and call.parameters[0].by_position
    return Call(call.parameters[is_named:], call.is_disguised, call.warns)


class _Comparison:
    def __init__(self, old: Sequence[Parameter], new: Call, lead: list[str], by_keyword: bool) -> None:
        self._old, self._new = ({each.name: each for each in side} for side in (old, new.parameters))
        self._old_places, self._new_places = (
            [each.name for each in side if each.by_position] for side in (old, new.parameters)
        )
        self._old_kinds, self._new_kinds = ({each.kind for each in side} for side in (old, new.parameters))
        self._new = {name: each for name, each in self._new.items() if not each.is_variadic}
        self._warns, self._lead, self._by_keyword = new.warns, lead, by_keyword

    def refusals(self) -> Iterator[Refusal]:
        is_reached = True
        for was in self._old.values():
            if was.is_variadic:
                yield from self._variadic(was)
            elif was.name.startswith("_") and not was.is_required:
                # Nobody passes a private parameter, nor by position one that follows it.
                is_reached = False
            elif refusal := self._keyword(was) or (self._position(was) if is_reached else None):
                yield refusal
        yield from self._required()

    def _keyword(self, was: Parameter) -> Refusal | None:
        now = self._new.get(was.name)
        is_taken = (now and now.by_keyword) or "VAR_KEYWORD" in self._new_kinds
        if is_taken or not was.by_keyword or not self._by_keyword or was.name.startswith("_"):
            return None
        how = "takes {} only by position" if now else "no longer takes {}"
        if not now and (successor := self._successor(was)):
            how = f"has renamed {{}} to `{successor}`"
        return Refusal(was.name, how, self._arguments(keyword=was.name))

    def _position(self, was: Parameter) -> Refusal | None:
        if not was.by_position:
            return None
        place, now = self._old_places.index(was.name), self._new.get(was.name)
        arguments = self._arguments(places=place + 1)
        how = "has moved {}" if now and now.by_position else "has made {} keyword-only"
        if place >= len(self._new_places):
            if "VAR_POSITIONAL" in self._new_kinds:
                return None
            is_taken = now or (was.by_keyword and "VAR_KEYWORD" in self._new_kinds)
            return Refusal(was.name, how if is_taken else "no longer takes {}", arguments)
        if not now or self._new_places[place] == was.name or not self._by_keyword:
            return None
        # A parameter that is renamed gently leaves its place to the new name, and stays as an option.
        is_gentle = not now.is_required and (self._warns or was.is_required or not now.by_position)
        doubt = _MAYBE_RENAMED if is_gentle and self._successor(was) else ""
        return Refusal(was.name, how, arguments, doubt, is_moved=True)

    def _required(self) -> Iterator[Refusal]:
        renamed = {self._successor(was): was for was in self._old.values() if was.name not in self._new}
        for now in (now for now in self._new.values() if now.is_required):
            was = self._old.get(now.name) or renamed.get(now.name)
            if not was or not was.is_required:
                could_take = "VAR_KEYWORD" in self._old_kinds and not now.by_position
                could_take |= "VAR_POSITIONAL" in self._old_kinds and now.by_position
                doubt = _MAYBE_UNUSED if could_take and (not was or was.is_variadic) else ""
                yield Refusal(now.name, "now requires {}", self._arguments(), doubt)

    def _variadic(self, was: Parameter) -> Iterator[Refusal]:
        if was.kind in self._new_kinds:
            return
        if was.kind == "VAR_KEYWORD":
            name, arguments = f"**{was.name}", self._arguments(keyword="any_other")
        else:
            name, arguments = f"*{was.name}", self._arguments(places=len(self._old) + len(self._new))
        yield Refusal(name, "no longer takes {}", arguments, _MAYBE_UNUSED)

    def _successor(self, was: Parameter) -> str:
        """Returns the new name that stands in the parameter's place, if one does."""
        taken = dict(zip(self._old_places, self._new_places, strict=False)).get(was.name, "")
        return "" if taken in self._old else taken

    def _arguments(self, *, places: int = 0, keyword: str = "") -> str:
        """Returns the least that the old signature takes with so many by position, or with that keyword."""
        required = [each for each in self._old.values() if each.is_required]
        leading = sum(each.by_position and not (keyword and each.by_keyword) for each in required)
        given = [*self._old_places, *["more"] * places][: max(places, leading)]
        keywords = [each.name for each in required if each.name not in given and each.name != keyword]
        named = (f"{name}={name!r}" for name in filter(None, [*keywords, keyword]))
        return ", ".join([*self._lead, *map(repr, given), *named])
