"""Runs pairs of statements, one that prepares and one that tests, and says which of them failed."""

from __future__ import annotations

import json
import os
import signal
import sys
import warnings

PATIENCE_SECONDS = 60


def give_up(*_: object) -> None:
    raise TimeoutError("it took too long")


def attempt(setup: str, test: str) -> dict[str, object]:
    scope: dict[str, object] = {}
    for statement, is_setup in ((setup, True), (test, False)):
        # A constructor may wait for a server that is not there.
        if hasattr(signal, "alarm"):
            signal.signal(signal.SIGALRM, give_up)
            signal.alarm(PATIENCE_SECONDS)
        try:
            exec(statement, scope)
        except BaseException as error:
            return {"error": f"{type(error).__name__}: {error}", "in_setup": is_setup}
    return {}


def main() -> None:
    warnings.simplefilter("ignore")
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    with open(sys.argv[2], "a", encoding="utf-8", buffering=1) as answers:
        del sys.argv[1:]
        for setup, test in request["items"]:
            answers.write(json.dumps(attempt(setup, test)) + "\n")


if __name__ == "__main__":
    main()
    # Threads that an import started must not keep the probe alive.
    os._exit(0)
