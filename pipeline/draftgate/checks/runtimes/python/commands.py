"""The test command, as an end runs it."""

import itertools
from collections.abc import Sequence

from draftgate.ecosystems.protocol import Launch

_GOING_ON = ("--continue-on-collection-errors", "--maxfail=0")


def launching_on(launch: Launch) -> Launch:
    """Returns a way to start a session whose pytest goes on in the same way."""
    return lambda command, env: launch(command, {"PYTEST_ADDOPTS": " ".join(_GOING_ON), **env})


def going_on(command: list[str]) -> list[str]:
    """Returns a command that runs all the tests that it can, though some need a newer Python."""
    return [*command, *_GOING_ON] if is_pytest(command) else command


def selecting(command: list[str], tests: Sequence[str]) -> list[str]:
    """Returns a command for these tests alone, if the runner can be told so."""
    if not tests or not is_pytest(command) or not all(".py" in test for test in tests):
        return command
    files = {test.partition("::")[0] for test in tests}

    def holds_one(word: str) -> bool:
        return any(f"{file}/".startswith(f"{word.removeprefix('./').rstrip('/')}/") for file in files)

    # After a long option, a path may be that option's value.
    pairs = zip(["", *command], command, strict=False)
    return [
        *(
            word
            for before, word in pairs
            if (before.startswith("--") and "=" not in before) or not holds_one(word)
        ),
        *tests,
    ]


def is_pytest(command: list[str]) -> bool:
    is_module = ("-m", "pytest") in itertools.pairwise(command)
    return "--" not in command and (is_module or command[0] in ("pytest", "py.test"))
