"""Where a project lists the packages of its own commands, for the remedy when one is missing."""

import contextlib
from collections.abc import Iterator

from draftgate.errors import Blocked
from draftgate.products.subject import Subject
from draftgate.programs.process import ProgramMissing

TOOLS = "`tools` under [tool.draftgate]"


def advice(subject: Subject, setting: str = TOOLS) -> str:
    """Returns how to give a command a package. Only a Python project has settings for that."""
    if subject.ecosystem.language == "npm":
        return "Install any package that it lacks as one of the `devDependencies`, and commit that."
    return f"List all the packages that it needs in {setting}, since that replaces the default."


@contextlib.contextmanager
def advising(remedy: str) -> Iterator[None]:
    """Puts the remedy before the general one, if a program that the block starts is not found."""
    try:
        yield
    except ProgramMissing as error:
        raise Blocked(error.message, f"{remedy} {error.remedy}") from error
