"""The imports of functions, scripts and `__main__`, which loading a module does not reach.

Tests may not show that one fails either, since their tools bring packages that users lack.
"""

import sys
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from packaging.requirements import Requirement

from draftgate.ecosystems.python.import_names import may_provide
from draftgate.ecosystems.python.loading import Loadable
from draftgate.ecosystems.python.written_imports import Import

MOST_IMPORTS = 200


class LateImport(NamedTuple):
    target: Loadable
    line: int
    is_in_a_function: bool

    @property
    def name(self) -> str:
        what = " or ".join(f"`{one.replace(':', '.')}`" for one in self.target.reference.split("|"))
        return f"{what}, which {'a function' if self.is_in_a_function else 'a program'} imports,"


def of(imports: Sequence[Import], own: Collection[str], needs: Sequence[Requirement]) -> list[LateImport]:
    """Returns those that should work after a plain install, each once."""
    found: dict[str, LateImport] = {}
    for reference, written in sorted(_references(imports, own, needs), key=lambda one: one[1].conditions):
        late = LateImport(Loadable(reference, written.path), written.line, _is_in_a_function(written))
        found.setdefault(reference, late)
    return list(found.values())[:MOST_IMPORTS]


def _references(
    imports: Sequence[Import], own: Collection[str], needs: Sequence[Requirement]
) -> Iterator[tuple[str, Import]]:
    tried: Import | None = None
    for written in imports:
        top, conditions = written.name.partition(".")[0], written.conditions
        is_fallback = conditions[-1:] == ("except",)
        around = conditions[:-1] if is_fallback else conditions
        is_in_a_program = written.path.endswith("__main__.py") or ".data/scripts/" in written.path
        if top in own or not (around or is_in_a_program) or not all(one.startswith("def ") for one in around):
            tried = None
        elif written.when in ("always", "on a call"):
            if top in sys.stdlib_module_names or any(may_provide(needed.name, top) for needed in needs):
                yield _reference(written), written
        elif written.is_attribute:
            continue
        elif not is_fallback:
            tried = written
        elif tried and (tried.path, tried.conditions) == (written.path, around):
            yield f"{tried.name}|{written.name}", written


def _is_in_a_function(written: Import) -> bool:
    return any(condition.startswith("def ") for condition in written.conditions)


def _reference(written: Import) -> str:
    return ":".join(written.name.rsplit(".", 1)) if written.is_attribute else written.name
