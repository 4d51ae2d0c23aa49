"""A package's declared dependencies, and which of its extras are for development."""

import contextlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from draftgate import layout
from draftgate.ecosystems.python import markers

_TEST_WORD = r"(?:unit|py)?test(?:s|ing)?"
_DEVELOPMENT_WORD = re.compile(
    rf"{_TEST_WORD}|dev(?:el|elop|elopment|elopers?)?|docs?|documentation|lint(?:ing|ers?)?|typing|"
    r"type-?check(?:s|ing)?|mypy|pyright|cov(?:erage)?|bench(?:marks?|marking)?|ci|qa|pre-?commit|"
    r"release|maint(?:ainers?|enance)?|contributing|tox|nox|code-?style|flake8|rtd"
)
# These, and a development word beside another, may name a feature: `check`, `google-docs`, `gitlab-ci`.
_DOUBTFUL_WORD = re.compile(r"build|check(?:s|ing)?|cover|enabler|format(?:ting)?|quality|style|types?")


def is_for_tests(name: str) -> bool:
    return bool(re.fullmatch(rf"(?:unit-)?{_TEST_WORD}(?:-(?:deps|requirements))?", canonicalize_name(name)))


def is_for_production(name: str) -> bool:
    return bool(re.search(r"(?:^|-)(?:prod|production|deploy|deployment)(?:-|$)", canonicalize_name(name)))


def is_for_development(name: str, content: Iterable[str] | None = None) -> bool:
    """Returns whether a list is for development: by its name, or in doubt by whether it holds tools."""
    normal = canonicalize_name(name)
    words = normal.split("-")
    has_plain_word = re.fullmatch(f"{_TEST_WORD}|dev", words[0]) or is_for_tests(words[-1])
    if has_plain_word or _DEVELOPMENT_WORD.fullmatch(normal):
        return True
    is_doubtful = any(_DEVELOPMENT_WORD.fullmatch(word) or _DOUBTFUL_WORD.fullmatch(word) for word in words)
    names = map(canonicalize_name, content or ())
    return is_doubtful and (content is None or any(map(layout.DEVELOPMENT_TOOL.fullmatch, names)))


def requirements(lines: Iterable[object]) -> list[Requirement]:
    """Returns the lines that are requirements. The build and `metadata` report the others."""
    parsed = []
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            parsed.append(Requirement(str(line).strip()))
    return parsed


def specifier(text: str) -> str:
    """Returns `text` if it is a valid set of version specifiers, or else one that admits everything."""
    try:
        return str(SpecifierSet(text))
    except InvalidSpecifier:
        return ""


def under(requirement: Requirement, condition: markers.Condition) -> Requirement:
    """Returns the requirement with `condition` in place of its marker."""
    copy = Requirement(str(requirement))
    copy.marker = None if condition == markers.ALWAYS else Marker(markers.render(condition))
    return copy


def with_bound(requirement: Requirement, bound: str) -> str:
    """Returns the name, extras and versions, with `bound` in place of any other on its side."""
    kept = sorted(str(clause) for clause in requirement.specifier if clause.operator[0] != bound[0])
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return requirement.name + extras + ",".join([*kept, bound] if bound[0] == "<" else [bound, *kept])


class Declared(NamedTuple):
    name: str
    requires_python: str
    dependencies: list[Requirement]
    extras: dict[str, list[Requirement]]

    @classmethod
    def from_metadata(
        cls, name: str, requires_python: str, lines: Iterable[str], extras: Iterable[str]
    ) -> "Declared":
        """Reads `Requires-Dist` lines, which name their extra in their marker."""
        parsed = [(needed, markers.parse(needed.marker)) for needed in requirements(lines)]
        names: set[str] = {*map(canonicalize_name, extras)}
        names.update(*(markers.named_extras(condition) for _, condition in parsed))

        def chosen(*selected: str) -> list[Requirement]:
            return [
                under(needed, left)
                for needed, condition in parsed
                if (left := markers.selecting(condition, selected))
                and not (selected and left == markers.selecting(condition, ()))
            ]

        by_extra = {extra: chosen(extra) for extra in sorted(names)}
        return cls(name, specifier(requires_python), chosen(), by_extra)

    def feature_extras(self) -> list[str]:
        return [extra for extra in self.extras if extra not in self.development_extras()]

    def development_extras(self) -> list[str]:
        contents = {extra: [needed.name for needed in listed] for extra, listed in self.extras.items()}
        return [extra for extra, names in contents.items() if is_for_development(extra, names)]

    def is_self(self, requirement: Requirement) -> bool:
        return canonicalize_name(requirement.name) == canonicalize_name(self.name)

    def with_extras(self, extras: Iterable[str], *, production: bool = False) -> list[Requirement]:
        """Returns the dependencies and those of `extras`, with references to its own extras spelt out.

        For `production`, an extra such as `all` does not bring the development extras along.
        """
        found: dict[str, Requirement] = {}
        chosen = [*self.dependencies, *(needed for extra in extras for needed in self.extras.get(extra, ()))]
        waiting = [(requirement, markers.ALWAYS) for requirement in chosen]
        seen = set()
        for requirement, inherited in waiting:
            condition = markers.both(inherited, markers.parse(requirement.marker))
            if not self.is_self(requirement):
                conditional = under(requirement, condition)
                found[str(conditional)] = conditional
                continue
            for extra in sorted(map(canonicalize_name, requirement.extras)):
                if (extra, condition) not in seen and not (production and extra in self.development_extras()):
                    seen.add((extra, condition))
                    waiting += [(needed, condition) for needed in self.extras.get(extra, ())]
        return list(found.values())
