"""The pages that told users of the previous release what they could use."""

import re
from collections.abc import Iterator, Sequence

from draftgate import layout
from draftgate.archives.archive import Archive
from draftgate.layout import Role
from draftgate.programs.git import decode
from draftgate.source import tags
from draftgate.source.checkout import Checkout

_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc")
# These name what has gone, and what is for the project's developers.
_PAST = r"change[ _-]?(?:log|s)|history|news|release|what.?s[ _-]?new|migrat|upgrad"
_NOT_A_MANUAL = re.compile(
    rf"(?i)(?:^|/)(?:{_PAST}|contribut|internals?\b|develop|hacking|agents\.|claude\.)"
)
_APPENDED_CHANGELOG = re.compile(
    rf"(?ims)^(?:#+ *(?:{_PAST})[\w ]{{0,12}}$|(?:{_PAST})[\w ]{{0,12}}\r?\n[-=~*#]{{3}}).*"
)


def pages(checkout: Checkout, name: str, version: str, archives: Sequence[Archive]) -> list[str]:
    """Returns that release's pages: as its archives have them, or else its tag, or else this commit."""
    found = dict(_tracked(checkout, name, version))
    for archive in archives:
        packed = archive.heads(lambda path: _is_page(path) or path.endswith(".dist-info/METADATA"))
        found |= {path: content.decode("utf-8", "replace") for path, content in packed}
    return [_APPENDED_CHANGELOG.sub("", page) for page in found.values()]


def _tracked(checkout: Checkout, name: str, version: str) -> Iterator[tuple[str, str]]:
    family = tags.of_project(checkout.git.lines("tag"), name, checkout.prefix)
    tag = next((tag.name for tag in family if tag.version == tags.version_of(version)), None)
    tree = f"refs/tags/{tag}" if tag else checkout.commit
    patterns = [f"{checkout.prefix}*{suffix}" for suffix in _SUFFIXES]
    # One call reads them all: each line is `tree:path`, a NUL, and a line of that file.
    said = checkout.git.raw("grep", "-I", "-z", "-e", "", tree, "--", *patterns, ok=(0, 1))
    lines: dict[str, list[str]] = {}
    for record in decode(said).split("\n"):
        path, _, line = record.partition("\0")
        lines.setdefault(path.removeprefix(f"{tree}:{checkout.prefix}"), []).append(line)
    yield from ((path, "\n".join(page)) for path, page in lines.items() if _is_page(path))


def _is_page(path: str) -> bool:
    is_readme = path.lower().startswith("readme")
    is_beside_it = "/" not in path and not path.endswith(".txt")
    is_manual = path.lower().endswith(_SUFFIXES) and (is_beside_it or layout.is_under(path, Role.DOCS))
    return (is_readme or is_manual) and not _NOT_A_MANUAL.search(path)
