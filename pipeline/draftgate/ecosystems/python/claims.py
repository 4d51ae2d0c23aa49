"""What an archive's metadata claims, to compare it with another build of the commit.

It is compared by meaning, not by bytes: each version of a backend spells the same things in its own way.
"""

from collections.abc import Iterator, Set

from packaging.metadata import parse_email
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.ecosystems.python import declared, distribution, markers

_DEPENDENCY = "the dependency"


def disagreement(name: str, content: bytes, own: bytes | None) -> str:
    """Returns how this metadata file departs from ours, in what an installer or an index acts on."""
    if not name.endswith(("entry_points.txt", "METADATA", "PKG-INFO")):
        return ""
    given, expected = set(of(name, content)), set(of(name, own or b""))
    if name.endswith("PKG-INFO") and not _binds_dependencies(content):
        expected -= {claim for claim in expected - given if claim.startswith(_DEPENDENCY)}
    return f"Beside what the commit builds, it {departure(given, expected)}." if given != expected else ""


def of(name: str, content: bytes) -> Iterator[str]:
    """Yields each claim of a metadata file, in words."""
    return _entry_points(content) if name.endswith("entry_points.txt") else _fields(content)


def departure(given: Set[str], expected: Set[str]) -> str:
    differing = {"adds": given - expected, "lacks": expected - given}
    return " and ".join(f"{verb} {text.some(sorted(some), 3)}" for verb, some in differing.items() if some)


def _binds_dependencies(content: bytes) -> bool:
    """Before version 2.2, installers ask the back end instead, and setuptools often lists none here."""
    return parse_email(content)[0].get("metadata_version") not in ("1.0", "1.1", "1.2", "2.1")


def _entry_points(content: bytes) -> Iterator[str]:
    for (group, name), target in distribution.parse_entry_points(content).items():
        yield f"`{name} = {target}` in {group}"


def _fields(content: bytes) -> Iterator[str]:
    fields = parse_email(content)[0]
    for needed in declared.requirements(fields.get("requires_dist", ())):
        condition = markers.render(markers.parse(needed.marker)) if needed.marker else ""
        extras = f"[{','.join(sorted(map(canonicalize_name, needed.extras)))}]" if needed.extras else ""
        wanted = f"{canonicalize_name(needed.name)}{extras}{needed.url or needed.specifier}"
        yield f"{_DEPENDENCY} `{'; '.join(filter(None, (wanted, condition)))}`"
    if allowed := SpecifierSet(declared.specifier(fields.get("requires_python", ""))):
        yield f"`Requires-Python: {allowed}`"
    addresses = {fields.get("home_page"), fields.get("download_url")}
    addresses.update(fields.get("project_urls", {}).values())
    yield from (f"the address {address}" for address in addresses - {None, "", "UNKNOWN"})
    prose = f"{fields.get('summary', '')}\n{fields.get('description', '')}"
    yield from (f"the line `{' '.join(line.split())}`" for line in prose.splitlines() if line.strip())
