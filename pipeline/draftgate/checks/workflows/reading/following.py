"""Follows a shell script through the programs that only start others, and through the repository's own."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from draftgate.checks.workflows.reading import code, node_tools, python_tools, recipes, shell
from draftgate.checks.workflows.reading.deeds import Announcement, Deed, Gate, Script, Shell, Upload, Work
from draftgate.checks.workflows.reading.tree import Tree, joined

_MOST_DEPTH, _MOST_SCRIPTS = 10, 2000
_ASSIGNMENT = re.compile(r"(?s)(\w+)=(.*)")
_LAUNCHER = re.compile(
    r"(?:(?:uv tool|uv|pipx|poetry|pdm|hatch|pipenv|rye|pixi|conda|mamba|micromamba|volta) run|uvx|p?npx"
    r"|mise (?:exec|x)|bunx|corepack|env|cross-env|dotenv|sudo|time|timeout|retry|exec|eval|xargs|xvfb-run)"
    r"(?= |$)"
)
# The word after one of these is a package's name, and not yet the command.
_NAMES_A_PACKAGE = (
    "--from",
    "--with",
    "--spec",
    "--package",
    "-p",
    "--group",
    "--only-group",
    "--extra",
    "-n",
)
_SHELLS = ("bash", "sh", "zsh", "source", ".", "pwsh", "powershell")
_INTERPRETERS = ("python", "node", "tsx", "ts-node", "zx", "jiti", "esno", "vite-node")
_KNOWN = (
    *python_tools.PROGRAMS,
    *node_tools.PROGRAMS,
    *recipes.RUNNERS,
    *_SHELLS,
    *_INTERPRETERS,
    "draftgate",
)
_OTHER_NAMES = {"changesets": "changeset", "py": "python", "npm-run-all2": "npm-run-all", "yarnpkg": "yarn"}
# These are of no use in a job once its upload is gone.
_SERVES_AN_UPLOAD = re.compile(
    r"echo|printf|ls|cat|cp|mv|rm|mkdir|find|tree|set|test|\[\[?|exit|true|:|pwd|sed|grep|jq|awk|cut|tr|tar|for"
    r"|chmod|touch|unzip|pip3?|pipx|apt|apt-get|tsc|tsup|rollup|rimraf|check-wheel-contents|sha256sum|which"
)


class Found(NamedTuple):
    deed: Deed
    command: shell.Command
    """The one that led to it, in the script that was asked about."""
    way: tuple[str, ...] = ()
    """The scripts that lie between the two."""


class Follower:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._scripts_read = tree, 0

    def follow(self, script: str, state: Shell, within: tuple[Script, ...] = ()) -> Iterator[Found]:
        outer: list[Shell] = []
        for command in shell.commands(script):
            words = shell.expanded(command.words, state.lasting | state.variables)
            if words[:1] in (["("], ["pushd"]):
                outer.append(state)
                state = state.child()
            if words[:1] in ([")"], ["popd"], ["("]):
                state = outer.pop() if outer and words != ["("] else state
            elif words and not _changes_the_state(words, command, state):
                for result in self._run(words, state.child()):
                    if isinstance(result, Script):
                        inner = self._enter(result, within)
                        named = (result.name,) if result.name else ()
                        yield from (Found(deed, command, (*named, *way)) for deed, _, way in inner)
                    elif not (isinstance(result, Gate) and command.may_fail):
                        yield Found(result, command)

    def _enter(self, script: Script, within: tuple[Script, ...]) -> Iterator[Found]:
        """Scripts may call one another in a circle, or each call many."""
        self._scripts_read += 1
        is_a_circle = any(
            (one.text, one.shell.folder) == (script.text, script.shell.folder) for one in within
        )
        if not is_a_circle and len(within) < _MOST_DEPTH and self._scripts_read < _MOST_SCRIPTS:
            yield from self.follow(script.text, script.shell.child(), (*within, script))

    def _run(self, words: list[str], state: Shell) -> Iterator[Deed | Script]:
        while words and (assigned := _ASSIGNMENT.fullmatch(words[0])):
            state.variables[assigned[1]], words = assigned[2], words[1:]
        if not words:
            return
        tree, program, rest = self._tree, _program(words[0]), words[1:]
        if launcher := _LAUNCHER.match(" ".join([program, *rest])):
            rest = rest[launcher[0].count(" ") :]
            own = list(recipes.AFTER_RUN[program](rest, state, tree)) if program in recipes.AFTER_RUN else []
            yield from own or self._launched(rest, state)
        elif program == "find" and "-exec" in rest:
            yield from self._run(rest[rest.index("-exec") + 1 :], state)
        elif program == "draftgate":
            given = shell.arguments(rest, "--out --tag --commit --signers --project")
            if given.plain[:1] in (["verify"], ["check"]) and not given.has("--only"):
                yield Gate(given.value("--out") or "".join(given.plain[1:2]))
            yield Work()
        elif [program, *rest[:2]] in (["gh", "release", "create"], ["gh", "release", "upload"]):
            yield Announcement(f"gh release {rest[1]}")
        elif program in _SHELLS or program in _INTERPRETERS:
            yield from self._interpreted(program, rest, state)
        elif program in python_tools.PROGRAMS and not ("/" in words[0] and self._file(words[0], state)):
            yield from python_tools.deeds(program, rest, state, tree)
        elif program in node_tools.PROGRAMS:
            yield from node_tools.deeds(program, rest, state, tree)
        elif program in recipes.RUNNERS:
            scripts = list(recipes.RUNNERS[program](rest, state, tree))
            yield from scripts if scripts else [Work()]
        elif "/" in words[0] or "." in words[0]:
            yield from self._program_file(words[0], rest, state)
        elif not _SERVES_AN_UPLOAD.fullmatch(program):
            yield Work()

    def _launched(self, words: list[str], state: Shell) -> Iterator[Deed | Script]:
        """Finds the command among a launcher's own options, whose values cannot be told by their form."""
        for at, (before, word) in enumerate(zip(["", *words], words, strict=False)):
            if before == "--directory":
                state = state.child(word)
            if word.startswith("-") or before in _NAMES_A_PACKAGE or re.fullmatch(r"[\d.]+[smh]?", word):
                continue
            may_be_a_value = before.startswith("-") and before != "--" and "=" not in before
            if not may_be_a_value or _program(word) in _KNOWN or word.endswith((".py", ".sh")):
                command = words[at:]
                yield Script(command[0] if len(command) == 1 else shlex.join(command), state)
                return

    def _interpreted(self, program: str, words: list[str], state: Shell) -> Iterator[Deed | Script]:
        for at, word in enumerate(words):
            rest = words[at + 1 :]
            if program == "python" and re.fullmatch(r"-[A-Za-z]*m", word) and rest:
                module = rest[0].replace(".", "/")
                own = self._tree.find(state.folder, f"{module}.py", f"{module}/__main__.py")
                is_own = own and rest[0] not in _KNOWN
                yield from self._run([f"/{own}" if is_own else rest[0], *rest[1:]], state)
            elif program in _SHELLS and re.fullmatch(r"-[a-z]*c|-Command", word) and rest:
                yield Script(rest[0], state)
            elif (program, word) == ("node", "--run"):
                yield from self._run(["npm", "run", *rest], state)
            elif program == "python" and posixpath.basename(word) == "setup.py":
                yield from python_tools.deeds(
                    "setup.py", rest, state.child(posixpath.dirname(word)), self._tree
                )
            elif self._file(word, state):
                yield from self._program_file(word, rest, state)
            else:
                continue
            return

    def _file(self, word: str, state: Shell) -> str:
        # What a script computes in front of a path is nearly always the way to its own folder, or to the top.
        tail = re.sub(r"^\$.*[)}]/|^\$\w+/", "", word)
        found = self._tree.find(state.folder, tail, f"{tail}.js")
        beside = posixpath.dirname(state.variables.get("0", ""))
        return found or (self._tree.find(beside, tail, f"/{tail}") if tail != word else "")

    def _program_file(self, word: str, words: list[str], state: Shell) -> Iterator[Deed | Script]:
        path = self._file(word, state)
        content = self._tree.text(path)
        first_line = content.partition("\n")[0] if content.startswith("#!") else ""
        if any(one in words for one in ("--dry-run", "--dry", "--dryRun")):
            content = ""
        if path.endswith(".py") or "python" in first_line:
            content = code.of_python(content, words[:1] if _has_function(content, words) else None)
        elif re.search(r"\.[cm]?[jt]s$", path) or re.search("node|zx|tsx|bun", first_line):
            if library := code.publishing_library(content):
                yield Upload("npm", library, state.folder, builds=True, members=["*"], is_a_guess=True)
            content = code.of_javascript(content)
        else:
            content = shell.reached_with(content, words)
        state.variables |= {str(at): word for at, word in enumerate([path, *words])}
        state.variables |= dict.fromkeys("@*", " ".join(words))
        yield Script(content, state, path) if content.strip() else Work()


def _has_function(source: str, words: list[str]) -> bool:
    """A program that has a function for its first argument is taken to call that one alone."""
    return bool(words) and f"\ndef {words[0].replace('-', '_')}(" in source


def _program(word: str) -> str:
    """Returns a program's name without its folder, its version and Windows' ending."""
    name = re.sub(r"(?<=.)(?:@|[=<>~]=|\[).*|\.(?:exe|cmd)$", "", word).replace(
        "@changesets/cli", "changeset"
    )
    # A variable in front of a name holds its folder, or nothing.
    name = re.sub(r"^\$\{\w+\}(?=\w)|^\$either_", "", name)
    name = re.sub(r"^(?:python[\d.]*|\$\{?\w*python\w*\}?)$", "python", name.rpartition("/")[2], flags=re.I)
    return _OTHER_NAMES.get(name, name)


def _changes_the_state(words: list[str], command: shell.Command, state: Shell) -> bool:
    """Notes a change of the folder, of a variable or of a tool's settings, and returns whether it was one."""
    program, *rest = words
    plain = [word for word in rest if not word.startswith("-")]
    if program in ("cd", "pushd"):
        state.folder = joined(state.folder, plain[0] if plain else "$BACK" if "$" in state.folder else "/")
    elif program == "export" or all(map(_ASSIGNMENT.fullmatch, words)):
        state.variables |= _assigned(words, command)
    elif program == "echo" and re.search(r"GITHUB_ENV|\.npmrc", command.output):
        state.lasting |= _assigned(rest, command)
    elif program in (*node_tools.MANAGERS, "poetry") and plain[:1] in (["config"], ["set"]):
        setting = "=".join(word for word in plain if word not in ("config", "set"))
        name, _, value = setting.partition("=")
        state.lasting[name.rpartition(":")[2]] = value
    else:
        return False
    return True


def _assigned(words: list[str], command: shell.Command) -> dict[str, str]:
    """A value that is set only under a condition, such as `--dry-run`, is not known."""
    pairs = filter(None, map(_ASSIGNMENT.fullmatch, words))
    return {
        pair[1]: f"$either_{pair[2]}".replace(" ", "_") if command.is_conditional else pair[2]
        for pair in pairs
    }
