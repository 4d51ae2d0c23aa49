"""The links, anchors and prose of one Markdown or HTML page."""

import html.parser
import itertools
import re
import unicodedata
from typing import NamedTuple

from draftgate import text

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_EXPLICIT_ID = re.compile(r"\{:? *#([\w.:-]+)[^}]*\}")
_LINKING = {
    "a": "href",
    "area": "href",
    "link": "href",
    "img": "src",
    "script": "src",
    "iframe": "src",
    "source": "src",
    "video": "src",
    "audio": "src",
}
_NOT_PROSE = ("script", "style", "title", "nav", "header", "footer", "h1", "h2", "h3", "h4", "h5", "h6")


class Page(NamedTuple):
    links: list[tuple[str, int]]
    """Each target, with its line."""
    anchors: set[str]
    prose: str


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def read(path: str, content: bytes) -> Page:
    written = text.decode(content)
    if is_markdown(path):
        return _markdown(written)
    return _html(written) if path.lower().endswith((".html", ".htm")) else Page([], set(), written)


class _Parser(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[tuple[str, int]] = []
        self.anchors: set[str] = set()
        self.prose: list[str] = []
        self._muted = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        self._muted += tag in _NOT_PROSE
        self.anchors |= {
            given[name] for name in ("id", "name") if name in given and (name == "id" or tag == "a")
        }
        targets = [given.get(_LINKING.get(tag, ""), "")]
        if not given.get("srcset", "").startswith("data:"):
            targets += [each.split()[0] for each in given.get("srcset", "").split(",") if each.strip()]
        self.links += [(target.strip(), self.getpos()[0]) for target in targets if target.strip()]

    def handle_endtag(self, tag: str) -> None:
        self._muted = max(0, self._muted - (tag in _NOT_PROSE))

    def handle_data(self, data: str) -> None:
        if not self._muted:
            self.prose.append(data)


def _html(written: str) -> Page:
    parser = _Parser()
    parser.feed(written)
    parser.close()
    return Page(parser.links, parser.anchors, " ".join(parser.prose))


def _markdown(written: str) -> Page:
    from markdown_it import MarkdownIt

    written = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), written)
    # To CommonMark, a footnote would be the definition of a link.
    written = written.replace("[^", "\\[^")
    links: list[tuple[str, int]] = []
    anchors, prose = set(_EXPLICIT_ID.findall(written)), []
    slugs: set[str] = set()
    tokens, line = MarkdownIt("commonmark").enable("table").parse(written), 1
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else line
        pieces = token.children or [token]
        if before and before.type == "heading_open":
            slug = _slug("".join(each.content for each in pieces if each.type in ("text", "code_inline")))
            numbered = (f"{slug}-{number}" for number in itertools.count(1))
            slugs.add(next(each for each in itertools.chain([slug], numbered) if each not in slugs))
        else:
            prose += [
                each.content for each in pieces if each.type in ("text", "code_inline", "fence", "code_block")
            ]
        here = line
        for piece in pieces:
            here += piece.type in ("softbreak", "hardbreak")
            if piece.type in ("html_block", "html_inline"):
                inner = _html(piece.content)
                links += [(target, here + number - 1) for target, number in inner.links]
                anchors |= inner.anchors
                prose.append(inner.prose)
            elif piece.type in ("link_open", "image") and (
                target := piece.attrGet("href") or piece.attrGet("src")
            ):
                links.append((str(target), here))
    return Page(links, anchors | slugs, " ".join(prose))


def _slug(heading: str) -> str:
    """As GitHub and Gitea make it."""
    kept = (
        each
        for each in _EXPLICIT_ID.sub("", heading).strip().lower()
        if each in " -_" or unicodedata.category(each)[0] in "LMN"
    )
    return "".join(kept).replace(" ", "-")
