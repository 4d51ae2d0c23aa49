"""Which of the previous release's modules and names its users were offered."""

import enum
import re
import sys
from collections.abc import Iterable, Iterator

from packaging.utils import canonicalize_name

from draftgate import layout
from draftgate.checks.compatibility.python.reading import Source
from draftgate.ecosystems.python import distribution, loading
from draftgate.ecosystems.python.interface import Module, Survey
from draftgate.layout import Role

_DOTTED = re.compile(r"(?<![\w./-])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")
_FROM_IMPORT = re.compile(r"\bfrom +([\w.]+) +import +(\([^)]{0,2000}\)|[\w, *]+)")
_DIRECTIVE = re.compile(
    r"(?m)^[ \t]*(?:\.\. |[`:]{3,}\{)(?:py:)?(?:auto|current)?"
    r"(module|class|function|exception|data|decorator)(?:::|\}) *([\w.]+)"
)
_CONTEXT = re.compile(r"(?:[ {:](?:current)?module(?:::|\})) *[\w.]+")
_AUTOSUMMARY = re.compile(r"(?m)^[ \t]*\.\. autosummary::\n((?:[ \t]+.*\n|\n)+)")
# A module keeps objects of these for its own use.
_UTENSILS = ("typing", "typing_extensions", "__future__", "logging")


class Origin(enum.Enum):
    DEFINITION = enum.auto()
    VARIABLE = enum.auto()
    RE_EXPORT = enum.auto()
    UTENSIL = enum.auto()
    """A TypeVar, a logger or the like."""
    IMPORT = enum.auto()


class Offers:
    def __init__(self, source: Source, project: str, pages: Iterable[str]) -> None:
        self._source, self._project = source, canonicalize_name(project).replace("-", "_")
        mentions = {name for page in pages for name in _mentions(page)}
        self._named = {name for name in mentions if name.partition(".")[0] in source.tops}
        self._on_the_way = {parent for name in self._named for parent in distribution.parents(name)}
        self.survey = Survey({}, {})
        """The modules that have been imported so far."""

    def to_import(self) -> dict[str, list[str]]:
        """Returns the modules that a user might import, each with the names that the docs look up in it."""
        importable = {each.module for each in loading.modules_of(self._source.wheel) if not each.is_doubtful}
        asked: dict[str, list[str]] = {
            module: []
            for module in self._source.modules
            if "._" not in f".{module}"
            and ((module in importable and self._is_product(module)) or self._is_named(module))
        }
        for name in sorted(self._named | self._on_the_way):
            module, _, last = name.rpartition(".")
            asked.get(module, []).append(last)
        return asked

    def has_module(self, module: str) -> bool:
        parent, _, name = module.rpartition(".")
        states_its_own = bool(self._found(module).exported) and not self._is_vendored(module)
        is_a_name = name in self._found(parent).names and self.has_name(parent, name)
        return self._is_named(module) or states_its_own or is_a_name or self._offers_its_own(module)

    def has_name(self, module: str, name: str) -> bool:
        if self._is_named(f"{module}.{name}"):
            return True
        if (exported := self._found(module).exported) is not None:
            return (name in exported or name == "__version__") and self.has_module(module)
        origin = self.origin(module, name)
        if self._top_of(module) == module:
            return origin not in (Origin.UTENSIL, Origin.IMPORT)
        parent, _, last = module.rpartition(".")
        is_handed_on = last in self._found(parent).names and self.has_name(parent, last)
        if is_handed_on or module in self._named:
            is_package = self._source.modules[module].endswith("/__init__.py")
            return origin is Origin.DEFINITION or (is_package and origin is Origin.RE_EXPORT)
        return origin is Origin.DEFINITION and self._offers_its_own(module)

    def origin(self, module: str, name: str) -> Origin:
        written, thing = self._source.bindings(module), self._found(module).names.get(name)
        if name in written.defined and name not in written.imported:
            return Origin.DEFINITION
        if thing is None:
            return Origin.VARIABLE if name in written.assigned else Origin.IMPORT
        is_code = thing.kind in ("class", "function", "module")
        is_own = thing.home.partition(".")[0] in self._source.tops
        if name == "TYPE_CHECKING" or (thing.home in _UTENSILS and name not in written.assigned):
            return Origin.IMPORT
        if name in written.imported:
            is_borrowed = is_code and not is_own and thing.home.partition(".")[0] in sys.stdlib_module_names
            return Origin.RE_EXPORT if written.imported[name] and not is_borrowed else Origin.IMPORT
        # The import system puts each submodule into its package.
        if thing.kind == "module" and name not in written.assigned:
            return Origin.IMPORT
        if is_code and thing.home == module:
            return Origin.DEFINITION
        if name in written.assigned:
            is_utensil = thing.kind == "value" and thing.home in _UTENSILS
            return Origin.UTENSIL if is_utensil else Origin.VARIABLE
        # It comes by `import *`, from `__getattr__`, or from compiled code.
        if not self._source.modules[module].endswith(".py"):
            return Origin.DEFINITION if is_code and thing.home in ("", "builtins") else Origin.VARIABLE
        return Origin.RE_EXPORT if is_own or not is_code else Origin.IMPORT

    def _found(self, module: str) -> Module:
        found = self.survey.modules.get(module) or Module()
        return Module(found.error, self._source.exported(module)) if found.error else found

    def _is_named(self, name: str) -> bool:
        return name in self._named or name in self._on_the_way

    def _is_product(self, module: str) -> bool:
        """Returns False for a stray `docs` or `examples` beside the package, which it is right to drop."""
        top = module.partition(".")[0]
        return layout.is_product(f"{top}.py") or top.lower() == self._project

    def _is_vendored(self, module: str) -> bool:
        return layout.is_under(self._source.modules[module], Role.VENDORED)

    def _top_of(self, module: str) -> str:
        """Returns the outermost module above it. A namespace such as `google.cloud` is none."""
        return [module, *filter(self._source.modules.__contains__, distribution.parents(module))][-1]

    def _offers_its_own(self, module: str) -> bool:
        top = self._top_of(module)
        if top == module:
            return True
        found = self._found(top)
        re_exports = (
            thing.kind != "value" and self.origin(top, name) is Origin.RE_EXPORT
            for name, thing in found.names.items()
        )
        is_known = top in self.survey.modules and not found.error
        return is_known and found.exported is None and not any(re_exports) and not self._is_vendored(module)


def _mentions(page: str) -> Iterator[str]:
    """Yields the dotted names in prose, in examples, and in Sphinx's directives."""
    for module, names in _FROM_IMPORT.findall(page):
        words = re.findall(r"\w+|\*", re.sub(r"#.*|\bas +\w+", "", names))
        yield from (module if word == "*" else f"{module}.{word}" for word in words)
    # Naming a module only to say where something is does not offer all that is in it.
    yield from _DOTTED.findall(_CONTEXT.sub("", _FROM_IMPORT.sub("", page)))
    entries = [(found.start(), found[1], found[2]) for found in _DIRECTIVE.finditer(page)]
    for block in _AUTOSUMMARY.finditer(page):
        entries += [(block.start(), "", name) for name in re.findall(r"(?m)^[ \t]+~?([\w.]+)$", block[1])]
    current = ""
    for _, directive, name in sorted(entries):
        if directive == "module":
            current = name
        else:
            yield f"{current}.{name}"
