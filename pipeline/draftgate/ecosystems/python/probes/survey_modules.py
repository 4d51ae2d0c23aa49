"""Imports modules, and describes what their names stand for. It calls nothing of the package's."""

from __future__ import annotations

import ast
import dis
import importlib
import inspect
import json
import os
import sys
import textwrap
import types
import warnings
from typing import Any, Iterator

# Python has no fallback for any of these, so a class that loses one loses a way to be used.
PROTOCOLS = {
    f"__{name}__"
    for name in (
        *("call", "len", "iter", "next", "getitem", "setitem", "delitem", "enter", "exit", "fspath"),
        *("aiter", "anext", "await", "aenter", "aexit", "add", "sub", "mul", "truediv"),
    )
}
TRANSPARENT_MODULES = ("functools", "contextlib", "typing", "typing_extensions", "warnings")


class Survey:
    """A class is described once, under a number, however many names lead to it."""

    def __init__(self, own_tops: list[str]) -> None:
        self.own_tops = own_tops
        self.seen: dict[int, type] = {}
        self.fresh: dict[int, dict[str, Any]] = {}

    def module(self, name: str, asked: list[str]) -> dict[str, Any]:
        module = importlib.import_module(name)
        listed = getattr(module, "__all__", None)
        exported = None if listed is None else [each for each in listed if isinstance(each, str)]
        public = [each for each in dir(module) if not each.startswith("_") or each == "__version__"]
        names = {}
        for each in dict.fromkeys([*public, *(exported or ()), *asked]):
            try:
                found = getattr(module, each)
            except Exception:
                continue
            names[each] = self.thing(found)
        return {"exported": exported, "names": names}

    def thing(self, found: Any) -> dict[str, Any]:
        kind = type(found)
        try:
            # isinstance would ask a proxy for its class, and so wake what stands behind it.
            if issubclass(kind, types.ModuleType):
                return {"kind": "module", "home": found.__name__}
            if issubclass(kind, type):
                return {"kind": "class", "home": home(found), "number": self.number(found)}
            if is_routine(kind):
                return {"kind": "function", "home": home(found), "call": call_of(found)}
            return {
                "kind": "callable" if callable(found) else "value",
                "home": home(kind),
                "number": self.number(kind) if self.is_own(kind) else 0,
                "call": call_of(found) if callable(found) and home(kind) == "functools" else None,
            }
        except Exception:
            return {"kind": "unknown"}

    def is_own(self, kind: type) -> bool:
        return home(kind).partition(".")[0] in self.own_tops

    def number(self, kind: type) -> int:
        if id(kind) not in self.seen:
            self.seen[id(kind)] = kind
            self.fresh[id(kind)] = self.described(kind)
        return id(kind)

    def described(self, kind: type) -> dict[str, Any]:
        body = dict(vars(kind))
        functions = [inspect.unwrap(each) for each in body.values() if type(each) is types.FunctionType]
        codes = [each.__code__ for each in functions if type(each) is types.FunctionType]
        steps = (step for code in codes for step in dis.get_instructions(code)) if self.is_own(kind) else ()
        stored = {step.argval for step in steps if step.opname == "STORE_ATTR"}
        try:
            stored.update(getattr(kind, "__annotations__", ()))
        except Exception:
            pass
        usable = {name for name in PROTOCOLS.intersection(body) if not only_raises(body[name])}
        public = (name for name in body if isinstance(name, str) and (name[:1] != "_" or name in usable))
        return {
            "name": kind.__qualname__,
            "home": home(kind),
            "bases": [self.number(base) for base in kind.__mro__[1:-1]],
            "members": {name: self.member(kind, name, body[name]) for name in public},
            "call": call_of(kind),
            "constructs": "__init__" in body or "__new__" in body,
            "stored": sorted(stored),
            "has_getattr": "__getattr__" in body or "__getattribute__" in body,
            "sets_any": any({"setattr", "__setattr__", "__dict__"} & set(code.co_names) for code in codes),
        }

    def member(self, kind: type, name: str, raw: Any) -> dict[str, Any]:
        if issubclass(type(raw), (staticmethod, classmethod)):
            return self.thing(getattr(kind, name, None)) if callable(raw.__func__) else {"kind": "property"}
        if issubclass(type(raw), type) or not hasattr(type(raw), "__get__"):
            return self.thing(raw)
        if not callable(raw):
            return {"kind": "property"}
        is_bound = type(raw) is types.ClassMethodDescriptorType
        return {"kind": "function" if is_bound else "method", "call": None if is_bound else call_of(raw)}


def only_raises(method: object) -> bool:
    """Returns whether it refuses every use, as a special method does that is there for type checkers."""
    for step in dis.get_instructions(method) if type(method) is types.FunctionType else ():
        if any(word in step.opname for word in ("RAISE", "RETURN", "JUMP", "FOR_ITER", "YIELD")):
            return step.opname == "RAISE_VARARGS"
    return False


def home(found: Any) -> str:
    name = getattr(found, "__module__", "")
    return name if isinstance(name, str) else ""


def is_routine(kind: type) -> bool:
    plain = (types.FunctionType, types.BuiltinFunctionType, types.MethodType)
    compiled = ("cython_function_or_method", "fused_cython_function", "_lru_cache_wrapper")
    return issubclass(kind, plain) or kind.__name__ in compiled


def call_of(target: Any) -> dict[str, Any] | None:
    try:
        parameters = inspect.signature(target).parameters.values()
        entries = [target]
        if isinstance(target, type):
            entries = [getattr(target, name) for name in ("__new__", "__init__")] + [type(target).__call__]
        layers = [layer for entry in entries for layer in layers_of(entry)]
        codes = [layer.__code__ for layer in layers if type(layer) is types.FunctionType]
        return {
            "parameters": [[each.name, each.kind.name, each.default is each.empty] for each in parameters],
            "is_disguised": any(map(disguises, layers))
            or isinstance(getattr(target, "__signature__", None), inspect.Signature),
            "warns": any("warn" in name or "deprecat" in name for code in codes for name in code.co_names),
        }
    except Exception:
        return None


def layers_of(entry: Any) -> Iterator[Any]:
    """Yields the wrappers that decorators have put around a function, and then the function."""
    for _ in range(50):
        entry = entry.__func__ if isinstance(entry, types.MethodType) else entry
        yield entry
        entry = getattr(entry, "__wrapped__", None)
        if entry is None:
            return


def disguises(layer: Any) -> bool:
    """Returns whether a wrapper may take other arguments than the function whose signature it shows."""
    if not hasattr(layer, "__wrapped__"):
        return False
    if type(layer) is not types.FunctionType:
        return home(type(layer)) not in TRANSPARENT_MODULES
    if layer.__globals__.get("__name__") in TRANSPARENT_MODULES:
        return False
    try:
        wrapper = ast.parse(textwrap.dedent(inspect.getsource(layer.__code__))).body[0]
    except Exception:
        return True
    return not (isinstance(wrapper, (ast.FunctionDef, ast.AsyncFunctionDef)) and hands_on(wrapper))


def hands_on(wrapper: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Returns whether a wrapper does nothing with `*args` and `**kwargs` but pass them on as they came."""
    taken = wrapper.args
    if not taken.vararg or not taken.kwarg or taken.kwonlyargs or taken.defaults:
        return False
    leading = len(taken.args) + len(getattr(taken, "posonlyargs", ()))
    nodes = list(ast.walk(wrapper))
    calls = [
        node
        for node in nodes
        if isinstance(node, ast.Call)
        and len(node.args) == leading + 1
        and isinstance(node.args[-1], ast.Starred)
        and getattr(node.args[-1].value, "id", "") == taken.vararg.arg
        and [(each.arg, getattr(each.value, "id", "")) for each in node.keywords] == [(None, taken.kwarg.arg)]
    ]
    uses = sum(
        isinstance(node, ast.Name) and node.id in (taken.vararg.arg, taken.kwarg.arg) for node in nodes
    )
    return uses == 2 * len(calls) > 0


def main() -> None:
    warnings.simplefilter("ignore")
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    with open(sys.argv[2], "a", encoding="utf-8", buffering=1) as answers:
        del sys.argv[1:]
        survey = Survey(request["own_tops"])
        for name, asked in request["items"]:
            try:
                answer = survey.module(name, asked)
            except BaseException as error:
                answer = {"error": f"{type(error).__name__}: {error}"}
            answers.write(json.dumps({**answer, "classes": survey.fresh}) + "\n")
            survey.fresh = {}


if __name__ == "__main__":
    main()
    # Threads that an import started must not keep the probe alive.
    os._exit(0)
