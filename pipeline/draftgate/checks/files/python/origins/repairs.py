"""What the tools that copy libraries into a wheel do to its files."""

import re

from draftgate.archives import native
from draftgate.archives.archive import Archive, Member
from draftgate.ecosystems.python import bundled, delvewheel, distribution

_TOOLS = {"linux": "auditwheel", "macosx": "delocate", "-win": "delvewheel"}
_LOAD_ORDER = re.compile(rb"(?i)(?:[\w.+-]+\.dll\s*)*")


def explain(
    wheel: Archive, own: Archive | None, member: Member, content: bytes, original: bytes | None
) -> str | None:
    """Returns what a repair did to the member, if that explains it. `own` is the wheel built here."""
    if distribution.is_pure(wheel):
        return None
    if own and member.name in own.repair.written and member in own.members:
        is_compiled = native.system_of(content) and original is None
        purpose = "led it to the libraries that it copied in" if bundled.libraries(own) else "retagged it"
        by_repair = f"auditwheel, which {purpose}"
        return copying(own, member.name) or (f"the build and {by_repair}" if is_compiled else by_repair)
    if "-win" not in wheel.path.name or len(content) < member.size:
        return None
    if bundled.is_record(member.name) and _LOAD_ORDER.fullmatch(content):
        return "delvewheel, as the order in which to load the libraries that it copied in"
    plain = delvewheel.without_patch(content) if member.name.endswith(".py") else None
    if plain is not None and delvewheel.code_lines(plain) == delvewheel.code_lines(original or b""):
        return "delvewheel, which added the lines that find the libraries that it copied in"
    return None


def copying(wheel: Archive, name: str) -> str | None:
    """Returns where a library was copied from, as far as can be told, or None if the member is no such."""
    library = next((library for library in bundled.libraries(wheel) if library.member.name == name), None)
    if library is None:
        return None
    tool = next((tool for word, tool in _TOOLS.items() if word in wheel.path.name), "a repair")
    origin = library.path or f"{library.name} from the machine that built the wheel"
    package = f", of the package {library.package.name} {library.package.version}" if library.package else ""
    return f"{tool}, which copied in {origin}{package}"
