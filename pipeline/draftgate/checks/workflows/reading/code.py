"""The commands that a Python or a JavaScript program starts, as far as its text spells them out."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator, Sequence

_STARTS_A_PROCESS = re.compile(r"(?i)_*(?:run|call|check_|system|popen|exec|spawn|sh$|shell|cmd|command)")
_STRING = r"""'[^'\n]*'|"[^"\n]*"|`[^`]*`"""
_JAVASCRIPT_CALL = re.compile(
    rf"""(?:\$|(?<![\w$])(?:exec|spawn|run|sh\b|x\b)\w*)\s*(?:(`[^`]*`)|\(\s*({_STRING})\s*(?:,\s*\[([^\]]*)\])?)"""
)


def of_python(source: str, functions: Sequence[str] | None = None) -> str:
    """Returns the commands of the whole program, or of these sessions or tasks and of what they call."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
    defined = {_name(node): node for node in module.body if isinstance(node, ast.FunctionDef)}
    defined |= {_key(node.name): node for node in defined.values()}
    chosen = [defined[key] for key in map(_key, functions or ()) if key in defined]
    waiting: list[ast.AST] = [module] if functions is None else [*chosen]
    lines = []
    for node in waiting:
        values = {
            ast.unparse(one.targets[0]): one.value for one in ast.walk(node) if isinstance(one, ast.Assign)
        }
        for call in (one for one in ast.walk(node) if isinstance(one, ast.Call)):
            called = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
            names = [called, *(_word(one) for one in call.args if called == "notify")]
            waiting += {defined[key] for key in map(_key, names) if key in defined} - set(waiting)
            if _STARTS_A_PROCESS.match(called):
                words = [word for one in call.args for word in _words(one, values)]
                words = words[1:] if words[1:] and words[0] == "$UNKNOWN" else words
                lines.append(words[0] if len(words) == 1 else shlex.join(words))
    return "\n".join(lines)


def _key(name: str) -> str:
    return re.sub(r"-\d.*|\(.*", "", name).replace("-", "_")


def _name(function: ast.FunctionDef) -> str:
    calls = (one for one in function.decorator_list if isinstance(one, ast.Call))
    named = (_word(one.value) for call in calls for one in call.keywords if one.arg == "name")
    return _key(next(named, function.name))


def _words(node: ast.expr, values: dict[str, ast.expr]) -> Iterator[str]:
    if isinstance(node, ast.Name) and node.id in values:
        yield from _words(values[node.id], {})
    elif isinstance(node, ast.Starred):
        yield from _words(node.value, values)
    elif isinstance(node, ast.List | ast.Tuple):
        yield from (word for one in node.elts for word in _words(one, values))
    elif isinstance(node, ast.BinOp):
        yield from (*_words(node.left, values), *_words(node.right, values))
    else:
        yield _word(node)


def _word(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_word, node.values))
    if isinstance(node, ast.FormattedValue):
        return _word(node.value)
    if isinstance(node, ast.Constant):
        return str(node.value)
    return "python" if getattr(node, "attr", "") == "executable" else "$UNKNOWN"


def publishing_library(source: str) -> str:
    """Returns the library for releases whose `publish` a JavaScript program imports and calls."""
    pattern = r"""\{[^{}]*\b(publish|releasePublish)\b[^{}]*\}\s*(?:from|= *require\()\s*["']([^"'.][^"']*)"""
    imports = re.findall(pattern, source)
    return next((name for one, name in imports if f"{one}(" in source and re.search("release|npm", name)), "")


def of_javascript(source: str) -> str:
    source = re.sub(r"(?ms)^\s*//[^\n]*|^\s*/\*.*?\*/", "", source)
    lines = []
    for template, program, listed in _JAVASCRIPT_CALL.findall(source):
        # What is added only under a condition, such as `--dry-run`, does not count.
        always = re.sub(r"\.\.\..*|[^,]*\?.*", "", listed)
        words = [template or program, *re.findall(_STRING, always)]
        lines.append(re.sub(r"\$\{[^}]*\}", "$UNKNOWN", " ".join(word[1:-1] for word in words)))
    return "\n".join(lines)
