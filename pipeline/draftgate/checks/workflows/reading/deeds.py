"""What a step does that bears on a release, and the state of the shell in which it does that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from draftgate.checks.workflows.reading.tree import joined

_HOST = re.compile(r"(?:\w+:)?//(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*)")
_ON_THE_RUNNER = re.compile(r"127\.[\d.]+|0\.0\.0\.0|\[::1\]|.+\.localhost|host\.docker\.internal|[\w-]+")
_TRIAL = re.compile(r"(?<![a-z])(?:test|staging|local|verdaccio)|pypitest")
_PUBLIC = re.compile(r"(?:.+\.)?(?:pypi|npmjs|yarnpkg)\.\w+|pypi\.python\.\w+|pypi|npmjs")


class Upload(NamedTuple):
    registry: str
    """It is `pypi` or `npm`."""
    tool: str
    folder: str
    files: Sequence[str] = ()
    destination: str = ""
    """An address or its name in the tool's settings. It is empty for the tool's default."""
    builds: bool = False
    """Whether the tool makes the archives itself, of the folder."""
    members: Sequence[str] = ()
    """The names or folders of a workspace's packages that it takes, or `*` for all."""
    tags: bool = False
    """Whether the tool also chooses the version and makes the tag."""
    is_a_guess: bool = False
    """Whether only a name tells of it, since the code is in another repository."""

    @property
    def is_a_trial(self) -> bool:
        """Returns whether it goes to a test index, or to a server that the job started."""
        where = self.destination.lower()
        if "$either" in where:
            return False
        host = _HOST.match(where)
        return bool(_TRIAL.search(host[1] if host else where) or (host and _ON_THE_RUNNER.fullmatch(host[1])))

    @property
    def is_public(self) -> bool:
        """Returns whether it goes to PyPI or to npm's own registry."""
        where = self.destination.lower()
        if "$either" in where:
            return bool(re.search("pypi|npmjs", where))
        host = _HOST.match(where)
        return not where or bool(_PUBLIC.fullmatch(host[1] if host else where))


class Build(NamedTuple):
    registry: str
    folder: str
    members: Sequence[str] = ()


class Gate(NamedTuple):
    """A command of draftgate that fails for a faulty release."""

    folder: str
    """Where the archives that it passed are, if it is told."""


class Announcement(NamedTuple):
    """The making of a release on the forge."""

    tool: str


class Work(NamedTuple):
    """Anything else that is worth running when nothing is uploaded, such as tests."""


Deed = Upload | Build | Gate | Announcement | Work


@dataclass
class Shell:
    folder: str = "."
    variables: dict[str, str] = field(default_factory=dict)
    lasting: dict[str, str] = field(default_factory=dict)
    """Variables and tools' settings that later steps of the job get too."""

    def child(self, folder: str = ".") -> "Shell":
        return replace(self, folder=joined(self.folder, folder), variables=dict(self.variables))

    def setting(self, *names: str) -> str:
        known = {name.upper(): value for name, value in (self.lasting | self.variables).items()}
        return next(filter(None, (known.get(name.upper()) for name in names)), "")


class Script(NamedTuple):
    """Commands of the repository that another command starts."""

    text: str
    shell: Shell
    name: str = ""
    """How a message names it."""
