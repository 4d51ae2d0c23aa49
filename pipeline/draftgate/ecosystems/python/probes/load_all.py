"""Imports modules and loads entry points, and says how each attempt ended."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import sys
import traceback
import warnings


def load(target: str, must_be_callable: bool) -> None:
    preferred, _, target = target.rpartition("|")
    if preferred and importlib.util.find_spec(preferred.partition(".")[0]):
        return
    module, _, attributes = target.partition(":")
    loaded: object = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        loaded = getattr(loaded, attribute)
    if must_be_callable and not callable(loaded):
        raise TypeError(target + " is not callable")


def describe(error: BaseException) -> dict[str, object]:
    missing: BaseException | None = error
    while missing and not (isinstance(missing, ImportError) and missing.name):
        missing = missing.__cause__ or missing.__context__
    frames = traceback.extract_tb((missing or error).__traceback__)
    places = [[frame.filename, frame.lineno, frame.line] for frame in frames]
    if isinstance(error, SyntaxError):
        places.append([error.filename, error.lineno, error.text or ""])
    name = (missing.name or "") if isinstance(missing, ModuleNotFoundError) else ""
    standard = getattr(sys, "stdlib_module_names", None)
    return {
        "error": "".join(traceback.format_exception_only(type(error), error)[-1:]).strip(),
        "is_builtin": type(error).__module__ == "builtins",
        "missing": name,
        "is_standard": standard and name.partition(".")[0] in standard,
        "rephrased": missing is not None and missing is not error,
        "places": places,
    }


def main() -> None:
    warnings.simplefilter("ignore")
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    with open(sys.argv[2], "a", encoding="utf-8", buffering=1) as answers:
        del sys.argv[1:]
        for target, must_be_callable in request["targets"]:
            try:
                load(target, must_be_callable)
                result: dict[str, object] = {}
            except BaseException as error:
                result = describe(error)
            answers.write(json.dumps({"target": target, **result}) + "\n")


if __name__ == "__main__":
    main()
    # Threads that an import started must not keep the probe alive.
    os._exit(0)
