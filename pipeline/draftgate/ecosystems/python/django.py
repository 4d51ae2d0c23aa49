"""A Django application: where its `manage.py` is, and how it runs its tests."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from draftgate import layout
from draftgate.filesystem.files import read_text

MANAGE = "manage.py"
_IMPORTS_DJANGO = re.compile(r"(?m)^\s*(?:from|import) +(?:django|rest_framework)\b")


def home(project: Path, own_files: Sequence[str]) -> str | None:
    """Returns the folder of the project's own `manage.py`, if one lies nearer to the top than all others."""
    folders = [
        posixpath.dirname(path) or "."
        for path in own_files
        if posixpath.basename(path) == MANAGE
        and not layout.purpose(path)
        and "django" in read_text(project / path).lower()
    ]
    depth = min((len(Path(folder).parts) for folder in folders), default=0)
    nearest = [folder for folder in folders if len(Path(folder).parts) == depth]
    return nearest[0] if len(nearest) == 1 else None


def test_command(folder: str) -> list[str]:
    # Without `--noinput`, Django asks whether to replace a test database that an earlier run left.
    command = ["python", posixpath.normpath(f"{folder}/{MANAGE}"), "test", "--noinput"]
    # Django looks for tests below the current folder. With a slash, it takes no folder for a module.
    return command if folder == "." else [*command, f"{folder}/"]


def has_its_own_tests(folder: Path, own_files: Sequence[Path]) -> bool:
    """Returns whether the tests below the folder use Django, and nothing of pytest's."""
    below = [path for path in own_files if path.is_relative_to(folder) and path.suffix == ".py"]
    tests = [path for path in below if path.name.startswith("test") or path.parent.name == "tests"]
    source = "\n".join(map(read_text, tests))
    is_for_pytest = any(path.name == "conftest.py" for path in below) or re.search(
        r"(?m)^(?:(?:from|import) +pytest\b|(?:async )?def test_)", source
    )
    return not is_for_pytest and bool(_IMPORTS_DJANGO.search(source))
