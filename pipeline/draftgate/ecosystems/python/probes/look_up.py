"""Binds each command's signature, and reads each package's `__version__`. It calls nothing of theirs."""

from __future__ import annotations

import ast
import functools
import importlib
import inspect
import json
import os
import sys
import textwrap
import types
import warnings
from typing import Any


def command(target: str) -> dict[str, object]:
    module, _, attributes = target.partition(":")
    called: Any = functools.reduce(getattr, attributes.split("."), importlib.import_module(module))
    if type(called) is types.FunctionType:
        if inspect.iscoroutinefunction(called) or inspect.isasyncgenfunction(called):
            return {"never_runs": "a coroutine function"}
        if inspect.isgeneratorfunction(called):
            return {"never_runs": "a generator function"}
    wrappers = 0
    while not disguises_its_signature(called):
        signature = inspect.signature(called, follow_wrapped=False)
        try:
            signature.bind()
        except TypeError as error:
            return {"refusal": str(error), "wrappers": wrappers}
        if not only_forwards(called):
            break
        called, wrappers = called.__wrapped__, wrappers + 1
    return {}


def disguises_its_signature(called: Any) -> bool:
    """A stated signature, or a proxy's, is for readers. It need not be what a call takes."""
    return getattr(called, "__signature__", None) is not None or called.__class__ is not type(called)


def only_forwards(wrapper: Any) -> bool:
    """Returns whether a decorator gives the wrapped function its own arguments, and no others."""
    if type(wrapper) is not types.FunctionType or not hasattr(wrapper, "__wrapped__"):
        return False
    enclosed = inspect.getclosurevars(wrapper).nonlocals
    names = {name for name, value in enclosed.items() if value is wrapper.__wrapped__}
    nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(wrapper.__code__)))))
    calls = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names]
    passed = [node.value if isinstance(node, ast.Starred) else None for call in calls for node in call.args]
    passed += [None if keyword.arg else keyword.value for call in calls for keyword in call.keywords]
    parameters = inspect.getargs(wrapper.__code__)
    # Any other use of `kwargs` may add to it.
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id in parameters[1:]]
    return bool(calls) and set(passed) == set(uses)


def version(module: str, own: list[str]) -> dict[str, object]:
    attribute = "__version__"
    value = getattr(importlib.import_module(module), attribute)
    if isinstance(value, types.ModuleType):
        attribute, value = "__version__.__version__", value.__version__
    others = [loaded for name, loaded in list(sys.modules.items()) if name.partition(".")[0] not in own]
    plain = (vars(loaded) for loaded in others if type(loaded) is types.ModuleType)
    if value is not None and any(names.get("__version__") is value for names in plain):
        return {}
    if isinstance(value, (tuple, list)):
        return {"attribute": attribute, "parts": [part if type(part) is int else str(part) for part in value]}
    is_a_version = isinstance(value, str) or "version" in type(value).__name__.lower()
    return {"attribute": attribute, "text": str(value)} if is_a_version else {}


def main() -> None:
    warnings.simplefilter("ignore")
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    with open(sys.argv[2], "a", encoding="utf-8", buffering=1) as answers:
        del sys.argv[1:]
        for target in request["targets"]:
            try:
                result = command(target) if ":" in target else version(target, request["own"])
            except BaseException:
                # It has no version, or no signature, as many that are compiled have none.
                result = {}
            answers.write(json.dumps(result) + "\n")


if __name__ == "__main__":
    main()
    # Threads that an import started must not keep the probe alive.
    os._exit(0)
