"""The suspects among a release's modules and their names."""

from collections.abc import Collection, Iterator

from draftgate.checks.compatibility.breaks import Break, Trial
from draftgate.checks.compatibility.python.offers import Offers, Origin
from draftgate.checks.compatibility.python.reading import GONE, Source
from draftgate.checks.compatibility.python.suspects import Comparer, Name, can_be_written
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.interface import Survey, Thing


class Modules:
    def __init__(self, old: Source, new: Source, offers: Offers, read: dict[str, dict[str, str]]) -> None:
        self._old, self._new, self._offers, self._read = old, new, offers, read

    def suspects(self, before: Survey, after: Survey) -> Iterator[Break]:
        """Yields the suspects among the modules of `after`, all of which the previous release imports."""
        failed = {module for module, found in after.modules.items() if found.error}
        kept: list[tuple[Name, Thing, Thing]] = []
        for module, found in after.modules.items():
            if module in failed:
                yield from self._module(module, found.error, failed)
                continue
            for last, was in before.modules[module].names.items():
                now = found.names.get(last)
                if not can_be_written(last) or f"{module}.{last}" in failed:
                    continue
                if now is None:
                    yield from self._name(module, last, was)
                elif self._is_ours(module, last, was) and self._is_meant(module, last):
                    kept.append((Name(module, last, self._offers.has_name(module, last)), was, now))

        def prominence(entry: tuple[Name, Thing, Thing]) -> tuple[object, ...]:
            name, was, _ = entry
            depth = len(before.lineage(was.number))
            return not name.is_offered, was.kind != "class", depth, name.module.count("."), str(name)

        comparer = Comparer(before, after, self._old.tops, self._read)
        for name, was, now in sorted(kept, key=prominence):
            yield from comparer.things(name, was, now, (was.home or name.module, name.path))

    def only_read(self, module: str, why: str) -> Iterator[Break]:
        """Yields what the source alone says of a module that the previous release cannot import here."""
        if not self._new.has(module):
            if all(self._new.has(parent) for parent in distribution.parents(module)):
                yield Break("removed", module, GONE, self._offers.has_module(module), doubt_if_untried=why)
            return
        for path, what in self._read.get(module, {}).items():
            if not path.startswith("_"):
                is_offered = self._offers.has_name(module, path.partition(".")[0])
                yield Name(module, path, is_offered).broken("changed", what, doubt_if_untried=why)

    def _module(self, module: str, error: str, failed: Collection[str]) -> Iterator[Break]:
        """Yields a break for the outermost module that fails, which stands for all that is in it."""
        if any(parent in failed for parent in distribution.parents(module)):
            return
        inside = (other for other in failed if f"{other}.".startswith(f"{module}."))
        is_offered = any(map(self._offers.has_module, inside))
        owner = f"{module.rpartition('.')[0]}.*" if "." in module else ""
        found = Break("removed", module, GONE, is_offered, [Trial("", f"import {module}")], module, owner)
        if self._new.has(module):
            yield found._replace(kind="changed", what=f"no longer imports ({error.splitlines()[0]:.200})")
        else:
            yield found._replace(in_changes="name", file=self._old.modules[module])

    def _name(self, module: str, last: str, was: Thing) -> Iterator[Break]:
        if not self._is_meant(module, last):
            return
        name = Name(module, last, self._offers.has_name(module, last))
        # `from` would import a submodule that the package no longer imports by itself.
        trial = Trial(
            "", f"import {module}; {name}" if was.kind == "module" else f"from {module} import {last}"
        )
        is_listed = self._offers.origin(module, last) is not Origin.UTENSIL and (
            name.is_offered or was.kind != "value" or last.isupper()
        )
        file = self._new.modules.get(module) or self._old.modules[module]
        yield name.broken("removed", GONE, trial, in_changes="name" if is_listed else "", file=file)

    def _is_ours(self, module: str, last: str, was: Thing) -> bool:
        """Returns False for what is only handed on. What that takes and has is a dependency's promise."""
        is_own = was.home.partition(".")[0] in self._old.tops
        return is_own or self._offers.origin(module, last) is Origin.DEFINITION

    def _is_meant(self, module: str, last: str) -> bool:
        """Returns False for what a module only imports for its own use."""
        if self._offers.has_name(module, last):
            return True
        origin, is_package = self._offers.origin(module, last), "/__init__." in self._old.modules[module]
        return origin is not Origin.IMPORT and (is_package or origin is not Origin.RE_EXPORT)
