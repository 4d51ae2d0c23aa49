"""The paths that a script builds from its own place, as far as its text tells. `*` is what it does not."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)"""
    r"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"""
    # A regular expression, whose quotes start no string.
    r"""|(?<=[(,=:]) ?/(?![/*])(?:[^/\\\n]|\\.){1,300}/"""
    r"""|[\w$]+(?:\.[\w$]+)*|[=!]==?|=>|\S""",
    re.DOTALL,
)
# TypeScript and bundlers write `(0, path.join)(` for a call.
_INDIRECT_CALL = re.compile(r"\(0, ?([\w$.]+)\)(?=\()")
_OWN_FOLDER = ("__dirname", "import.meta.dirname")
_OWN_FILE = ("__filename", "import.meta.url", "import.meta.filename")
_KEEPS_THE_PATH = re.compile(r"fileURLToPath\w*|normalize|realpathSync")
_JOINS = re.compile(r"(?:join|resolve|\w{1,2})(?:\$?\d+)?")
_ASKS_FIRST = re.compile(r"(?i).*exists.*|access(?:Sync)?|is(?:File|Dir)\w*")
_WRITES = re.compile(r"(?:write|append|output|mkdir|ensure|empty|unlink|remove|rm|rimraf|createWrite)\w*")
_GIVES_UP = re.compile(r"throw|reject|process\.exit\w*")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_MOST_NESTED = 20
# It starts a value that is a path inside the package.
_TOP = "\0/"


class Use(NamedTuple):
    path: str
    """From the top of the package."""
    line: int
    is_import: bool = False
    may_be_absent: bool = False
    """Whether the script asks if it is there, writes it, or goes on after a failure."""


def uses(member: str, source: str) -> list[Use]:
    return list(_Script(member, _INDIRECT_CALL.sub(r"\1", source)).uses())


class _Script:
    def __init__(self, member: str, source: str) -> None:
        self._source = source
        self._tokens, self._lines = [], []
        line, seen = 1, 0
        for found in _TOKEN.finditer(source):
            if not found["comment"]:
                line, seen = line + source.count("\n", seen, found.start()), found.start()
                self._tokens.append(found[0])
                self._lines.append(line)
        self._ends = _matching_brackets(self._tokens)
        self._folder = posixpath.dirname(_TOP + member)
        self._values = dict.fromkeys(_OWN_FOLDER, self._folder) | dict.fromkeys(_OWN_FILE, _TOP + member)

    def uses(self) -> Iterator[Use]:
        found, excused, index, tolerant_until = [], set(), 0, 0
        while index < len(self._tokens):
            if self._tokens[index] == "try":
                tolerant_until = max(tolerant_until, self._end_of_tolerance(index))
            imported = self._import_at(index)
            value, end = (imported, index + 1) if imported else self._sum(index)
            if not imported and self._at(index - 1) == "=" and self._at(index - 2) not in _OWN_FOLDER:
                self._values.pop(self._at(index - 2), None)
                self._values |= {self._at(index - 2): value} if value != "*" else {}
            if not value.startswith(_TOP[0]):
                index += 1
                continue
            path = posixpath.normpath(value.removeprefix(_TOP[0]).lstrip("/"))
            caller = self._at(index - 2).rpartition(".")[2] if self._at(index - 1) == "(" else ""
            if _ASKS_FIRST.fullmatch(caller) or _WRITES.fullmatch(caller):
                excused.add(path)
            found.append(Use(path, self._lines[index], bool(imported), index < tolerant_until))
            index = end
        for use in found:
            is_excused = any(f"{use.path}/".startswith(f"{path}/") for path in excused)
            yield use._replace(may_be_absent=use.may_be_absent or is_excused)

    def _at(self, index: int) -> str:
        return self._tokens[index] if 0 <= index < len(self._tokens) else ""

    def _import_at(self, index: int) -> str | None:
        token, before = self._tokens[index], self._at(index - 1)
        if not token.startswith(("'.", '".', "`.")):
            return None
        is_called = before == "(" and self._at(index - 2) in ("require", "require.resolve", "import")
        # A bundle has a table of its own for what its modules require.
        if (is_called or before in ("from", "import")) and f"{token}:" not in self._source:
            return f"{self._folder}/{self._sum(index)[0]}"
        return None

    def _end_of_tolerance(self, index: int) -> int:
        """Returns where the block of a `try` ends, if its `catch` lets the script go on."""
        end = self._ends.get(index + 1, index)
        handler = self._ends.get(end + 2, end + 1) + 1 if self._at(end + 2) == "(" else end + 2
        handling = self._tokens[handler : self._ends.get(handler, handler)]
        return end if self._at(end + 1) == "catch" and not any(map(_GIVES_UP.fullmatch, handling)) else 0

    def _sum(self, index: int, depth: int = 0) -> tuple[str, int]:
        """Returns the value of the expression that starts here, and where the next token is."""
        value, index = self._term(index, depth)
        while self._at(index) == "+" and value != "*":
            more, index = self._term(index + 1, depth)
            value += more
        return value, index

    def _term(self, index: int, depth: int) -> tuple[str, int]:
        token = self._at(index)
        if token.startswith(("'", '"')):
            return token[1:-1], index + 1
        if token.startswith("`"):
            return re.sub(r"\$\{(.*?)\}", lambda hole: self._values.get(hole[1], "*"), token[1:-1]), index + 1
        index += token == "new"
        if self._at(index + 1) != "(" or index + 1 not in self._ends:
            return self._values.get(token, "*"), index + 1
        name, end = self._at(index).rpartition(".")[2], self._ends[index + 1] + 1
        is_known = name in ("URL", "dirname") or _KEEPS_THE_PATH.fullmatch(name) or _JOINS.fullmatch(name)
        if not is_known or depth > _MOST_NESTED:
            return "*", end
        return _result(name, list(self._arguments(index + 1, depth + 1))), end

    def _arguments(self, opening: int, depth: int) -> Iterator[str]:
        index, closing = opening + 1, self._ends[opening]
        while index < closing:
            value, end = self._sum(index, depth)
            while index < closing and self._tokens[index] != ",":
                index = self._ends.get(index, index) + 1
            yield value if end == index else "*"
            index += 1


def _result(function: str, arguments: list[str]) -> str:
    if function == "URL" and arguments[1:] and arguments[1].startswith(_TOP[0]):
        return f"{posixpath.dirname(arguments[1])}/{arguments[0]}"
    if not arguments or not arguments[0].startswith(_TOP[0]):
        return "*"
    if function == "dirname":
        return f"{arguments[0]}/.."
    return "/".join(arguments)


def _matching_brackets(tokens: list[str]) -> dict[int, int]:
    ends, opened = {}, []
    for index, token in enumerate(tokens):
        if token in _CLOSING:
            opened.append(index)
        elif opened and token == _CLOSING[tokens[opened[-1]]]:
            ends[opened.pop()] = index
    return ends
