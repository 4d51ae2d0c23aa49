"""A project's whole policy, read from a commit or from a folder."""

import datetime
import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from draftgate.errors import UsageError
from draftgate.filesystem.files import read_within
from draftgate.model import Finding
from draftgate.policy import exceptions, file_list, ledger
from draftgate.policy.exceptions import Cover, Exceptions, Waiver, load_exceptions
from draftgate.policy.file_list import ListedFile
from draftgate.policy.ledger import Requirement
from draftgate.policy.reading import MAX_FILE_BYTES, Mistake, locating, parse_toml
from draftgate.policy.settings import Settings
from draftgate.policy.validation import load_settings

POLICY_FILE = "release/policy.toml"
_TABLE = ("tool", "draftgate")
_TABLE_IN_A_REMEDY = re.compile(r"\[tool\.draftgate\.([\w.-]+)\]")

Reader = Callable[[str], bytes | None]


class Policy(NamedTuple):
    settings: Settings
    exceptions: Exceptions
    file_list: list[ListedFile] | None
    digest: str
    ledger: list[Requirement]
    is_in_pyproject: bool
    """It is true if the project has its settings in pyproject.toml, or would put them there."""
    notices: tuple[str, ...] = ()
    """These name the files that seem to hold settings, and were not read."""
    follow_ups: Callable[[Finding], Iterable[str]] = lambda _: ()
    """Gives the further steps that a finding's remedy takes in this project."""
    table: Mapping[str, Any] = MappingProxyType({})
    """The settings as they were written, which the `packages` inherit."""
    exception_files: Mapping[Cover | Waiver, str] = MappingProxyType({})
    """The file of each entry that one of the `packages` brought."""
    has_its_own_list: bool = False
    """Whether this is one of the `packages`, with a file list in its own folder."""

    def asks_for(self, found: Finding) -> bool:
        """Returns whether `levels` or an exception names it. Such a warning is told even if it is slight."""
        is_covered = self.exceptions.covering(found, datetime.date.today()) is not None
        return is_covered or found.code in self.settings.levels

    def placed(self, remedy: str) -> str:
        """Returns the remedy with each table named as it is in the file that has the project's settings."""
        if self.is_in_pyproject:
            return remedy
        remedy = remedy.replace("under [tool.draftgate]", f"at the top of {POLICY_FILE}")
        return _TABLE_IN_A_REMEDY.sub(rf"[\1] in {POLICY_FILE}", remedy)


def load_policy(read: Reader, inherited: Mapping[str, Any] = MappingProxyType({})) -> Policy:
    """Returns the policy. `read` gives a file of the project by its relative path, or None."""
    names = ("pyproject.toml", POLICY_FILE, exceptions.FILE, file_list.FILE)
    pyproject, policy_file, exceptions_file, listed = contents = [read(name) for name in names]

    settings, table = _settings(pyproject, policy_file, inherited)
    if settings.ledger:
        contents.append(read(settings.ledger.file))
    # A checkout on Windows may have other line ends, and is the same policy.
    alike = ((content or b"").replace(b"\r\n", b"\n") for content in contents)
    digest = hashlib.sha256(b"".join(hashlib.sha256(content).digest() for content in alike))
    return Policy(
        settings,
        load_exceptions(exceptions_file, settings) if exceptions_file else Exceptions(),
        None if listed is None else file_list.parse(listed),
        f"sha256:{digest.hexdigest()}",
        ledger.parse(contents[-1], settings.ledger.file, settings) if settings.ledger else [],
        is_in_pyproject=pyproject is not None and policy_file is None,
        table=table,
    )


def folder_reader(folder: Path) -> Reader:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.", "Name the project folder that holds the settings.")
    return lambda name: read_within(folder / name, most_bytes(name))


def most_bytes(name: str) -> int:
    """Returns the size past which a `Reader` refuses this file unread."""
    return MAX_FILE_BYTES if name.endswith(".toml") else file_list.MAX_BYTES


def _settings(
    pyproject: bytes | None, policy_file: bytes | None, inherited: Mapping[str, Any]
) -> tuple[Settings, dict[str, Any]]:
    table = None
    if pyproject:
        document = parse_toml(pyproject, "pyproject.toml")
        with locating("pyproject.toml", pyproject):
            table = _own_table(document)
    if policy_file is None:
        with locating("pyproject.toml [tool.draftgate]", pyproject or b"", _TABLE):
            whole = _laid_over(dict(inherited), {} if table is None else table)
            return load_settings(whole), whole
    if table is not None:
        raise UsageError(
            f"Settings are both in pyproject.toml [tool.draftgate] and in {POLICY_FILE}.",
            "Keep them in one of the two.",
        )
    with locating(POLICY_FILE, policy_file):
        whole = _laid_over(dict(inherited), parse_toml(policy_file, POLICY_FILE))
        return load_settings(whole), whole


def _laid_over(below: Any, above: Any) -> Any:
    """Tables are joined key by key. Any other value replaces the one below it."""
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _laid_over(below.get(key), value) for key, value in above.items()}


def _own_table(pyproject: dict[str, Any]) -> object:
    # Settings under a misspelt table would be silently left out.
    import difflib

    tables: list[tuple[str, ...]] = [(key,) for key in pyproject]
    tables += [
        (key, name)
        for key, below in pyproject.items()
        if key.lower() in ("tool", "tools") and isinstance(below, dict)
        for name in below
    ]
    for place in tables:
        if place != _TABLE and difflib.SequenceMatcher(None, place[-1].lower(), "draftgate").ratio() > 0.85:
            raise Mistake(place, f"unknown table [{'.'.join(place)}].", "Did you mean `[tool.draftgate]`?")
    return pyproject["tool"]["draftgate"] if _TABLE in tables else None
