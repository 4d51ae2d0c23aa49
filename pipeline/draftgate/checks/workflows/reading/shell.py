"""The simple commands of a shell script."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

# shlex gives no lines, and knows neither comments within a line nor here-documents.
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*+\)|`[^`]*`"
_PIECE = rf"""'[^']*'|"(?:{_SUBSTITUTION}|\\.|[^"\\])*+"|{_SUBSTITUTION}|\$\{{[^}}\n]*\}}|\\.|[^\s;&|()<>]"""
_TOKEN = re.compile(
    rf"""(?s)(?P<space>[^\S\n]+|[\\`]\n|\#[^\n]*)
    |(?P<here><<-?[ \t]*["'\\]?(?P<ending>\w+)["']?)
    |(?P<redirection>(?:\d*|&)[<>]+&?[ \t]*(?P<file>(?:{_PIECE})*+))
    |(?P<separator>&&|\|\||[;&|()\n])
    |(?P<word>(?:{_PIECE})++)""",
    re.VERBOSE,
)
_VARIABLE = re.compile(r"\$(?:(\w+|[@*])|\{(\w+|[@*])(?::?[-=]([^{}]*))?\})")
_OPENS, _CLOSES = ("if", "case", "while", "until"), ("fi", "esac", "done")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "}", "fi", "esac", "done")
_FUNCTION = re.compile(r"(?ms)^(?:function +([\w:-]+) *(?:\(\))?|([\w:-]+) *\(\))\s*\{[^\n}]*\n.*?^\}")
_CASE = re.compile(r"""(?ms)^[ \t]*case +"?\$\{?(?:1|(?i:cmd|command|action|task|target))\b.*?\besac\b""")
_BRANCH = re.compile(r"""(?ms)^[ \t]*([\w*|"' .:-]+)\).*?(?:;;|(?=\besac\b))""")


class Command(NamedTuple):
    words: list[str]
    """They are as written, with their quotes. A subshell starts with `(` alone, and ends with `)`."""
    row: int = 0
    last_row: int = 0
    is_conditional: bool = False
    may_fail: bool = False
    """Whether the script goes on after its failure, as with `|| true`."""
    output: str = ""


def commands(script: str) -> Iterator[Command]:
    words: list[str] = []
    endings: list[str] = []
    position = row = first_row = depth = 0
    output = before = ""
    script += "\n"
    while found := _TOKEN.search(script, position):
        token, position = found[0], found.end()
        if found["word"]:
            for inner in re.findall(_SUBSTITUTION, re.sub(r"^'[^']*'$|\\.", "", token)):
                for nested in commands(f"({inner.removeprefix('$(').removeprefix('`')[:-1]})"):
                    yield nested._replace(row=row, last_row=row)
            first_row = first_row if words else row
            depth += 0 if words else (token in _OPENS) - (token in _CLOSES)
            words += [token] if words or token not in _KEYWORDS else []
        elif found["here"]:
            endings.append(found["ending"])
        elif found["redirection"]:
            output = found["file"]
        elif found["separator"]:
            if words:
                may_fail = token == "||" and not re.match(r"\s*(?:exit [^0]|\{)", script[position:])
                yield Command(words, first_row, row, depth > 0 or before in ("&&", "||"), may_fail, output)
            if token in "()":
                yield Command([token], row, row)
            words, output, before = [], "", token if words else before
            while token == "\n" and endings:
                end = re.compile(rf"(?m)^\s*?{endings.pop(0)}$").search(script, position)
                row += script.count("\n", position, end.end() if end else position)
                position = end.end() if end else position
        row += token.count("\n")


def expanded(words: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """Returns the words as a program gets them. A variable that is not known stays as it is written."""

    def value(found: re.Match[str]) -> str:
        return variables.get(found[1] or found[2], found[3] or found[0])

    result = []
    for word in words:
        plain = re.sub(r"""\\\n|["']""", "", word)
        filled = plain if word.startswith("'") else _VARIABLE.sub(value, plain)
        is_split = _VARIABLE.fullmatch(word) or plain in ("$@", "${@}")
        result += filled.split() if is_split else [filled]
    return result


def reached_with(script: str, arguments: Sequence[str]) -> str:
    """Returns a script without the branches and the functions that these arguments do not reach."""

    def branch(found: re.Match[str]) -> str:
        labels = (label.strip("\"' ") for label in found[1].split("|"))
        is_taken = any(fnmatchcase(word, label) or "$" in word for label in labels for word in arguments)
        return found[0] if is_taken else ""

    script = re.sub(r"(?m)^\s*#.*", "", script)
    script = _CASE.sub(lambda found: _BRANCH.sub(branch, found[0]), script) if arguments else script
    bodies = {found[1] or found[2]: found[0] for found in _FUNCTION.finditer(script)}
    kept = [_FUNCTION.sub("", script)]
    for part in kept:
        called = {words[0] for words, *_ in commands(part)} | set(arguments)
        kept += [bodies.pop(name) for name in list(bodies) if name in called]
    return "\n".join(kept)


class Arguments(NamedTuple):
    plain: list[str]
    options: dict[str, list[str]]
    rest: list[str]
    """What follows `--`."""

    def value(self, *names: str) -> str:
        return next((self.options[name][-1] for name in names if name in self.options), "")

    def has(self, *names: str) -> bool:
        return any(name in self.options and self.value(name) != "false" for name in names)


def arguments(words: Sequence[str], valued: str = "") -> Arguments:
    """Sorts a program's arguments. `valued` names the options that take the next word as their value."""
    result, waiting = Arguments([], {}, []), iter(words)
    for word in waiting:
        if word == "--":
            result.rest.extend(waiting)
        elif word.startswith("-"):
            name, equals, value = word.partition("=")
            value = next(waiting, "") if not equals and name in valued.split() else value
            result.options.setdefault(name, []).append(value)
        else:
            result.plain.append(word)
    return result
