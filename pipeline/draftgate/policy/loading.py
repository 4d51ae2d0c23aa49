"""A project's whole policy, read from a commit or from a folder."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from draftgate.errors import UsageError
from draftgate.policy import exceptions, file_list, ledger
from draftgate.policy.exceptions import Exceptions, load_exceptions
from draftgate.policy.file_list import ListedFile
from draftgate.policy.ledger import Requirement
from draftgate.policy.reading import parse_toml
from draftgate.policy.settings import Settings
from draftgate.policy.validation import load_settings

POLICY_FILE = "release/policy.toml"

Reader = Callable[[str], bytes | None]


class Policy(NamedTuple):
    settings: Settings
    exceptions: Exceptions
    file_list: list[ListedFile] | None
    digest: str
    ledger: list[Requirement]


def load_policy(read: Reader) -> Policy:
    """`read` gives a file of the project by its relative path, or None if there is none."""
    names = ("pyproject.toml", POLICY_FILE, exceptions.FILE, file_list.FILE)
    pyproject, policy_file, exceptions_file, listed = contents = [read(name) for name in names]

    tools = parse_toml(pyproject or b"", "pyproject.toml").get("tool", {})
    table = _own_table(tools) if isinstance(tools, dict) else None
    if policy_file is None:
        settings = load_settings({} if table is None else table, "pyproject.toml [tool.draftgate]", pyproject)
    elif table is None:
        settings = load_settings(parse_toml(policy_file, POLICY_FILE), POLICY_FILE, policy_file)
    else:
        raise UsageError(
            f"Settings are both in pyproject.toml [tool.draftgate] and in {POLICY_FILE}.",
            "Keep them in one of the two.",
        )
    if settings.ledger:
        contents.append(read(settings.ledger.file))
    digest = hashlib.sha256(b"".join(hashlib.sha256(content or b"").digest() for content in contents))
    return Policy(
        settings,
        load_exceptions(parse_toml(exceptions_file or b"", exceptions.FILE), exceptions_file),
        None if listed is None else file_list.parse(listed),
        f"sha256:{digest.hexdigest()}",
        ledger.parse(contents[-1], settings.ledger.file) if settings.ledger else [],
    )


def folder_reader(folder: Path) -> Reader:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.", "Name the project folder that holds the settings.")
    return lambda name: (folder / name).read_bytes() if (folder / name).is_file() else None


def _own_table(tools: dict[str, object]) -> object:
    # Settings under a misspelt table would be silently left out.
    import difflib

    for name in tools.keys() - {"draftgate"}:
        if difflib.SequenceMatcher(None, name.lower(), "draftgate").ratio() > 0.85:
            raise UsageError(
                f"pyproject.toml: unknown table [tool.{name}].", "Did you mean `[tool.draftgate]`?"
            )
    return tools.get("draftgate")
