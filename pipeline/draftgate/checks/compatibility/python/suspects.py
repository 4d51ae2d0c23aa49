"""Holds what the previous release shows against what this one does, and gives each loss a witness."""

import keyword
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from draftgate.checks.compatibility.breaks import Break, Trial
from draftgate.checks.compatibility.python import calls
from draftgate.checks.compatibility.python.reading import GONE
from draftgate.ecosystems.python.interface import Call, Class, Survey, Thing

# Nothing that is given one of these has a file, a host or a command to act on.
_EMPTY_VALUES = ("None", "''", "0")
_NO_INSTANCE = "no instance could be constructed to look at"
_DYNAMIC = "the class makes attributes as it runs"
_HIDDEN = "a decorator hides its signature"
_CALLED = ("function", "method", "class", "callable")


class Name(NamedTuple):
    module: str
    path: str
    """Within the module."""
    is_offered: bool

    def __str__(self) -> str:
        return f"{self.module}.{self.path}"

    def member(self, name: str) -> "Name":
        return self._replace(path=f"{self.path}.{name}")

    def trial(self, test: str, *, beside: str = "", fails_with: str = "") -> Trial:
        imports = f"from {self.module} import {self.path.partition('.')[0]}"
        return Trial(f"{imports}; {beside}" if beside else imports, test, fails_with)

    def broken(self, kind: Literal["removed", "changed"], what: str, *trials: Trial, **more: Any) -> Break:
        owner = f"{str(self).rpartition('.')[0]}.*"
        return Break(kind, str(self), what, self.is_offered, trials, self.module, owner, **more)


def can_be_written(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


class Comparer:
    """Tells a break once, under the first name that leads to it."""

    def __init__(self, old: Survey, new: Survey, tops: list[str], read: dict[str, dict[str, str]]) -> None:
        self._old, self._new, self._tops, self._read = old, new, tops, read
        self._seen: set[object] = set()

    def things(self, name: Name, was: Thing, now: Thing, defined_as: tuple[str, str]) -> Iterator[Break]:
        if "unknown" in (was.kind, now.kind):
            return
        if was.kind in ("class", "function") and now.kind in ("value", "module"):
            yield name.broken(
                "changed", "can no longer be called", name.trial(f"assert callable({name.path})")
            )
        elif was.kind in ("function", "method"):
            yield from self._call(name, was, now, defined_as)
        elif was.number in self._old.classes and self._is_first(was.kind, was.number, now.number):
            if was.kind == "class":
                yield from self._constructor(name, was, now)
                yield from self._bases(name, was, now)
            yield from self._members(name, was, now)

    def _is_first(self, *key: object) -> bool:
        is_first = key not in self._seen
        self._seen.add(key)
        return is_first

    def _is_own(self, found: Class) -> bool:
        return found.home.partition(".")[0] in self._tops

    def _is_nested(self, thing: Thing, defined_as: tuple[str, str]) -> bool:
        found = self._old.classes.get(thing.number) if thing.kind == "class" else None
        return found is not None and (found.home, found.name) == defined_as

    def _call_of(self, survey: Survey, thing: Thing) -> Call | None:
        found = survey.classes.get(thing.number) if thing.kind == "class" else None
        return found.call if found else thing.call

    def _constructor(self, name: Name, was: Thing, now: Thing) -> Iterator[Break]:
        lineage = self._old.lineage(was.number)
        owner = next((each for each in lineage if each.constructs), lineage[0])
        kept = {(each.home, each.name) for each in self._new.lineage(now.number) if each.constructs}
        # What a dependency's class takes is that dependency's promise.
        if owner is lineage[0] or self._is_own(owner) or (owner.home, owner.name) not in kept:
            yield from self._call(name, was, now, (owner.home, owner.name))

    def _call(self, name: Name, was: Thing, now: Thing, defined_as: tuple[str, str]) -> Iterator[Break]:
        old, new = self._call_of(self._old, was), self._call_of(self._new, now)
        if old is None or new is None:
            return
        target, has_self = name.path, was.kind == "method"
        if has_self and now.kind != "method":
            # It has become a static or a class method, which an instance can call as before.
            owner, _, last = name.path.rpartition(".")
            target = f"inspect.getattr_static({owner}, {last!r}).__get__(0, {owner})"
            old, has_self = calls.without_self(old), False
        is_operator = name.path.endswith("__") and not name.path.endswith("__call__")
        found = calls.difference(old, new, has_self=has_self, by_keyword=not is_operator)
        if found and self._is_first(defined_as, found.what):
            test = found.binding.replace("{}", f"inspect.signature({target})")
            trial = name.trial(test, beside="import inspect")
            yield name.broken("changed", found.what, trial, doubt=found.doubt)
        elif old == new and {"VAR_POSITIONAL", "VAR_KEYWORD"} <= {each.kind for each in old.parameters}:
            # The wrapper may not even tell in which module the function is written.
            said = (objections.get(defined_as[1], GONE) for objections in self._read.values())
            what = next((each for each in said if each != GONE), GONE)
            if what != GONE and self._is_first(defined_as, what):
                yield name.broken("changed", what, doubt_if_untried=_HIDDEN)

    def _bases(self, name: Name, was: Thing, now: Thing) -> Iterator[Break]:
        """Yields a break if `except` or `isinstance` with one of its bases would no longer match."""
        bases = self._old.lineage(was.number)[1:] if now.kind == "class" else []
        kept = {each.name for each in self._new.lineage(now.number)}
        is_exception = any(base.name == "BaseException" for base in bases)
        for base in bases:
            is_public = can_be_written(base.name) and not base.name.startswith("_")
            if base.name not in kept and is_public and (is_exception or self._is_own(base)):
                # By its old name, since a base that was renamed may have left an alias behind.
                alias = f"from {base.home} import {base.name} as base"
                trial = name.trial(f"assert issubclass({name.path}, base)", beside=alias)
                shown = name._replace(is_offered=name.is_offered and is_exception)
                yield shown.broken("changed", f"is no longer a subclass of {base.name}", trial)
                return

    def _members(self, name: Name, was: Thing, now: Thing) -> Iterator[Break]:
        old, new = self._old.members(was.number), self._new.members(now.number)
        lineage = self._new.lineage(now.number)
        kept = {(each.home, each.name) for each in lineage}
        for member, (thing, owner) in old.items():
            # A compiled class may not name its module.
            is_inherited = owner is not self._old.classes[was.number] and not self._is_own(owner)
            is_borrowed = is_inherited and ((owner.home, owner.name) in kept or member in new)
            if is_borrowed or not can_be_written(member):
                continue
            defined_as, successor = (owner.home, f"{owner.name}.{member}"), new.get(member, (None,))[0]
            if successor is None:
                if self._is_first(defined_as, GONE):
                    yield from self._lost(name, was, member, thing, lineage)
            elif was.kind != "class":
                continue
            elif {thing.kind, successor.kind} == {"method", "property"}:
                if self._is_first(defined_as, successor.kind):
                    yield self._other_kind(name, was, member, successor)
            elif thing.kind in ("function", "method") or self._is_nested(thing, defined_as):
                yield from self.things(name.member(member), thing, successor, defined_as)
        yield from self._attributes(name, was, {*old, *new}, lineage)

    def _attributes(self, name: Name, was: Thing, known: set[str], lineage: list[Class]) -> Iterator[Break]:
        """Yields the suspects among the attributes that only instances have."""
        for owner in filter(self._is_own, self._old.lineage(was.number)):
            for member in owner.stored:
                defined_as = (owner.home, f"{owner.name}.{member}")
                if member[0] != "_" and member not in known and can_be_written(member):
                    # A method also sets attributes of other objects, which griffe can tell apart.
                    is_read = self._read.get(owner.home, {}).get(defined_as[1]) == GONE
                    for found in self._lost(name, was, member, None, lineage):
                        if self._is_first(defined_as, GONE):
                            yield found if is_read else found._replace(doubt_if_untried="")

    def _lost(
        self, name: Name, was: Thing, member: str, thing: Thing | None, lineage: list[Class]
    ) -> Iterator[Break]:
        """`thing` is what the old class had, or None for an attribute that only its instances had."""
        lost, on_class = name.member(member), name.trial(f"{name.path}.{member}")
        is_method = thing is not None and thing.kind in _CALLED
        is_static = thing is not None and (thing.kind in ("function", "class") or member.isupper())
        own = [each for each in lineage if self._is_own(each)]
        is_dynamic = any(each.has_getattr or (each.sets_any and not is_method) for each in own)
        if not is_static and any(member in each.stored for each in lineage):
            return
        if was.kind != "class" or is_static or member.endswith("__") or (thing and not is_dynamic):
            yield lost.broken("removed", GONE, on_class)
        else:
            # An error about one of the empty values shows only that the object hands the look-up on.
            pattern = rf"^AttributeError(?!: '(?:NoneType|str|int)').*\b{re.escape(member)}\b"
            trials = self._on_instances(name, was, f"made.{member}", pattern)
            if is_method:
                bare = f"made = object.__new__({name.path})"
                trials.append(name.trial(f"made.{member}", beside=bare, fails_with=pattern))
            doubt = _DYNAMIC if is_dynamic and not is_method else ""
            yield lost.broken("removed", GONE, *trials, doubt=doubt, doubt_if_untried=_NO_INSTANCE)

    def _other_kind(self, name: Name, was: Thing, member: str, now: Thing) -> Break:
        """A property may well give something to call, so only an instance can tell."""
        test = f"assert {'not ' * (now.kind == 'method')}callable(made.{member})"
        trials = self._on_instances(name, was, test, "^AssertionError$")
        return name.member(member).broken(
            "changed", f"has become a {now.kind}", *trials, doubt_if_untried=_NO_INSTANCE
        )

    def _on_instances(self, name: Name, was: Thing, test: str, fails_with: str) -> list[Trial]:
        call = self._call_of(self._old, was)
        required = [each for each in call.parameters if each.is_required] if call else []
        arguments = (
            ", ".join(value if each.by_position else f"{each.name}={value}" for each in required)
            for value in _EMPTY_VALUES
        )
        return [
            name.trial(test, beside=f"made = {name.path}({given})", fails_with=fails_with)
            for given in dict.fromkeys(arguments)
        ]
